//===- Suits.h - What the tuned kernels can take ----------------*- C++ -*-===//

#ifndef INGOT_COMPILER_SELECT_SUITS_H
#define INGOT_COMPILER_SELECT_SUITS_H

#include "compiler/Builder/Quantized.h"
#include "compiler/Builder/WeightFormat.h"

namespace ingot {

/// Whether each channel is a group, with one filter.
bool isDepthwise(graph::ConvOp op);

/// Whether `op` is a product or a convolution whose shapes suit an integer
/// kernel.
bool suitsIntegerKernel(Operation *op);

/// Whether its operands have the form that such a kernel takes, too.
bool isIntegerProduct(Operation *op);

/// Whether `op` is a float32 product or convolution that has kernels for these
/// formats, with enough weights to be worth their code.
bool suitsWeightFormats(Operation *op);

/// The tile of Winograd's method for a float32 convolution of one group, or 0
/// to convolve directly.
int64_t chooseWinogradTile(graph::ConvOp op);

/// Whether `op` has weights in pairs, and could read an input of bfloat16 in
/// place.
bool canReadBfloat(Operation *op);
/// The input of such an operation as bfloat16, if it was just rounded to that.
Value matchRoundedInput(Operation *op);

/// Whether `op` is a product that is large enough for a tuned kernel.
bool isLargeProduct(Operation *op);
/// Whether it is of float32, too.
bool suitsFloatProduct(Operation *op);

/// `op`, if it is a convolution of float32 or of integers whose weights and
/// axes suit a tuned kernel. Otherwise null.
graph::ConvOp matchTunedConv(Operation *op);

/// Whether each sum over these constant weights is long. Only the dense and the
/// planar kernels for vectors then keep its digits, as a generated loop does.
bool hasLongSums(Value weights);

} // namespace ingot

#endif // INGOT_COMPILER_SELECT_SUITS_H
