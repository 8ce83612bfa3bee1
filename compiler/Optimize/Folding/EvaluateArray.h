//===- EvaluateArray.h - Scalar code on whole constants ---------*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_FOLDING_EVALUATEARRAY_H
#define INGOT_COMPILER_OPTIMIZE_FOLDING_EVALUATEARRAY_H

#include "compiler/Builder/GraphBuilder.h"
#include "compiler/Optimize/Folding/LazyArray.h"

namespace ingot {

/// Runs the scalar code that defines `op`, given each tensor that it reads.
/// Gives a recipe, unless the code could fail or its cost depends on elements:
/// that runs now. Empty if it depends on the model's inputs, fails, or takes
/// more than `stepsLeft`, which it lowers.
std::optional<LazyArray>
evaluateArray(GraphBuilder &b, Operation *op,
              const DenseMap<Value, LazyArray> &tensors, int64_t &stepsLeft);

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_FOLDING_EVALUATEARRAY_H
