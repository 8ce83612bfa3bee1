//===- Quantized.h - Recognising 8-bit operands -----------------*- C++ -*-===//

#ifndef INGOT_COMPILER_BUILDER_QUANTIZED_H
#define INGOT_COMPILER_BUILDER_QUANTIZED_H

#include "dialects/Graph/GraphOps.h"

namespace ingot {

/// An int32 tensor that is `values - zero`, for 8-bit values.
struct Centered {
  Value values;
  /// An int32 tensor of the same shape that was widened from the type of
  /// `values`, or is a constant in its range. Null for 0.
  Value zero;
  /// What computes the tensor from those two.
  SmallVector<Operation *, 2> operations;
};

std::optional<Centered> matchCentered(Value tensor);

/// Whether all elements of `tensor` are views of a single one.
bool isUniform(Value tensor);

/// The int8 constant that `tensor` widens to int32, or null.
graph::ConstantOp matchIntegerWeights(Value tensor);

} // namespace ingot

#endif // INGOT_COMPILER_BUILDER_QUANTIZED_H
