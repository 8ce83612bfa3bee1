//===- StateCells.h - Reading and extending a state -------------*- C++ -*-===//

#ifndef INGOT_COMPILER_BUILDER_STATECELLS_H
#define INGOT_COMPILER_BUILDER_STATECELLS_H

#include "compiler/Builder/GraphBuilder.h"

namespace ingot {

/// The first `shape` elements of a state's cell, as `type`.
Expr readState(Expr cell, ArrayRef<Dim> shape, DType type);

/// The state that `readState` gave `tensor` from, or null.
graph::StateOp matchState(Value tensor);

/// Fails the run unless each length of the state has this much room.
void reserveState(GraphBuilder &b, Dim length);

} // namespace ingot

#endif // INGOT_COMPILER_BUILDER_STATECELLS_H
