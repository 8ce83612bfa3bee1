//===- Evaluate.h - Computing small tensors at compile time -----*- C++ -*-===//

#ifndef INGOT_COMPILER_BUILDER_EVALUATE_H
#define INGOT_COMPILER_BUILDER_EVALUATE_H

#include "compiler/Builder/GraphBuilder.h"

namespace ingot {

using KnownTensors = DenseMap<Value, SmallVector<Number>>;

/// The elements of the one result of `op`, which has a static shape, given
/// those of each tensor that it reads. Empty if they are not all formulas, if
/// the operation would fail, or if that takes too long.
std::optional<SmallVector<Number>>
evaluateOperation(GraphBuilder &b, Operation *op, KnownTensors &known);

} // namespace ingot

#endif // INGOT_COMPILER_BUILDER_EVALUATE_H
