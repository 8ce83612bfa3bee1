//===- Differentiate.h - The backward pass of a graph -----------*- C++ -*-===//

#ifndef INGOT_COMPILER_TRANSFORM_GRADIENTS_DIFFERENTIATE_H
#define INGOT_COMPILER_TRANSFORM_GRADIENTS_DIFFERENTIATE_H

#include "compiler/Builder/GraphBuilder.h"

namespace ingot {

/// Appends the backward pass of the builder's block, starting with the gradient
/// `seed` of `result`. Calls `take(index, gradient)` for each of `weights` as
/// soon as its gradient is whole, with null if `result` does not depend on it.
/// Fails at a node that has no gradient.
void differentiate(Expr result, Expr seed, ArrayRef<Expr> weights,
                   function_ref<void(size_t, Expr)> take);

/// The same elements, in a value that nothing folds or takes for `tensor`.
Expr copyOpaquely(Expr tensor);

} // namespace ingot

#endif // INGOT_COMPILER_TRANSFORM_GRADIENTS_DIFFERENTIATE_H
