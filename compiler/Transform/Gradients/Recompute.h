//===- Recompute.h - Building forward values a second time ------*- C++ -*-===//

#ifndef INGOT_COMPILER_TRANSFORM_GRADIENTS_RECOMPUTE_H
#define INGOT_COMPILER_TRANSFORM_GRADIENTS_RECOMPUTE_H

#include "compiler/Builder/GraphBuilder.h"
#include "mlir/IR/IRMapping.h"

namespace ingot {

/// Appends a copy of all of a block but its terminator, with symbols of its
/// own. `symbols` gives formulas for others.
SmallVector<Operation *> copyBlock(GraphBuilder &b, Block &block, IRMapping &values,
                                   DenseMap<Symbol, Dim> symbols);

/// Attention's scores grow with the square of the length. The backward pass
/// makes them anew, so that the forward pass stays one kernel and keeps none.
class Scores {
public:
  Scores(GraphBuilder &b, ArrayRef<Operation *> operations);

  /// Any other value is given as it is.
  Expr recall(Value value);

private:
  GraphBuilder &b;
  DenseSet<Value> scores;
  IRMapping copies;
};

} // namespace ingot

#endif // INGOT_COMPILER_TRANSFORM_GRADIENTS_RECOMPUTE_H
