//===- Layer.h - An 8-bit product with its requantisation -------*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_CHAINS_LAYER_H
#define INGOT_COMPILER_OPTIMIZE_CHAINS_LAYER_H

#include "compiler/Optimize/Narrow/Linear.h"
#include "runtime_support/kernels/scalar/chain_layout.h"

namespace ingot {

struct Layer {
  /// With the zero points and limits of the tensors as the graph has them, and
  /// without offsets.
  ingot_rt::scalar::ChainLayer form = {};
  int64_t outHeight = 1;
  /// How many images the tensors hold.
  Dim batch = {};
  Value input = {}, result = {};
  graph::ConstantOp weights = {};
  Columns biases = {0}, factors = {};
  /// All that it stands for, from the last back.
  SmallVector<Operation *> operations = {};

  int64_t getRowBytes() const {
    return int64_t{form.out_width} * form.out_channels;
  }
};

/// The layer that gives `result`, in the form that FoldRequantization leaves on
/// a microcontroller, if all its sizes but the batch are constants.
std::optional<Layer> matchLayer(Value result);

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_CHAINS_LAYER_H
