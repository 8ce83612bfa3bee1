//===- Quantized.h - Recognising quantised operands -------------*- C++ -*-===//

#ifndef INGOT_COMPILER_BUILDER_QUANTIZED_H
#define INGOT_COMPILER_BUILDER_QUANTIZED_H

#include "compiler/Builder/GraphBuilder.h"

namespace ingot {

/// An int32 tensor that is `values - zero`, for narrow integers.
struct Centered {
  Value values;
  /// An int32 tensor of the same shape that was widened from the type of
  /// `values`, or is a constant in its range. Null for 0.
  Value zero;
  /// What computes the tensor from those two.
  SmallVector<Operation *, 2> operations;
};

std::optional<Centered> matchCentered(Value tensor, unsigned mostBits = 8);

/// Views of `(values - zero) * scale`. A null scale stands for 1.
struct Dequantized {
  Centered centered;
  Value scale;
  /// From the outermost in.
  SmallVector<Operation *> views;
};

/// Takes a float32 or an int32 tensor.
std::optional<Dequantized> matchDequantized(Value tensor,
                                            unsigned mostBits = 8);

/// Builds `views`, which come from the outermost in, on another tensor.
Expr applyViews(GraphBuilder &b, Value tensor, ArrayRef<Operation *> views);

/// Whether all elements of `tensor` are known to be equal.
bool isUniform(Value tensor);
/// One of those, with rank 0.
Expr getUniformElement(GraphBuilder &b, Value tensor);

/// The narrow tensor that `tensor` widens to int32, or null.
Value matchWidening(Value tensor, unsigned mostBits = 8);

/// The int8 constant that `tensor` widens to int32, or null.
graph::ConstantOp matchIntegerWeights(Value tensor);

} // namespace ingot

#endif // INGOT_COMPILER_BUILDER_QUANTIZED_H
