//===- ScalarWeights.h - Weights for a microcontroller ----------*- C++ -*-===//
//-*-===//

#ifndef INGOT_COMPILER_SELECT_SCALARWEIGHTS_H
#define INGOT_COMPILER_SELECT_SCALARWEIGHTS_H

#include "compiler/Builder/WeightFormat.h"

namespace ingot {

/// Each takes a constant as a matrix whose columns are its last axis. The
/// layouts are in the runtime's `kernels/scalar/layout.h`.

BlobRef packFloatColumns(graph::ConstantOp weights);

/// The runtime's `FloatFormat`.
int getScalarFormat(const WeightFormat &format);
BlobRef packNarrowColumns(graph::ConstantOp weights,
                          const WeightFormat &format);

/// 4 if all of some int8 weights fit in that many, and otherwise 8.
int findIntegerBits(graph::ConstantOp weights);
std::vector<int32_t> sumColumns(graph::ConstantOp weights);
std::vector<char> packIntegerColumns(graph::ConstantOp weights, int bits);
/// Those two, and the slack.
BlobRef packIntegerMatrix(graph::ConstantOp weights, int bits);

} // namespace ingot

#endif // INGOT_COMPILER_SELECT_SCALARWEIGHTS_H
