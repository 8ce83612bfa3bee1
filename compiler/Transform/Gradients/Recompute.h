//===- Recompute.h - Building forward values a second time ------*- C++ -*-===//

#ifndef INGOT_COMPILER_TRANSFORM_GRADIENTS_RECOMPUTE_H
#define INGOT_COMPILER_TRANSFORM_GRADIENTS_RECOMPUTE_H

#include "compiler/Builder/GraphBuilder.h"
#include "mlir/IR/IRMapping.h"

namespace ingot {

/// Appends a copy of all of a block but its terminator, with symbols of its
/// own. `symbols` gives formulas for others.
SmallVector<Operation *> copyBlock(GraphBuilder &b, Block &block,
                                   IRMapping &values,
                                   DenseMap<Symbol, Dim> symbols);

/// Appends a run of `op` that records each value that it reads from a cell or
/// carries in a loop. Gives an unused copy of `op` that adds the recorded value
/// to each of those: with them taken as 0, any part of it can run alone.
graph::UpdateOp buildReplay(GraphBuilder &b, graph::UpdateOp op);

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
