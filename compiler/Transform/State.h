//===- State.h - Keeping tensors from one run to the next -------*- C++ -*-===//

#ifndef INGOT_COMPILER_TRANSFORM_STATE_H
#define INGOT_COMPILER_TRANSFORM_STATE_H

#include "compiler/Builder/GraphBuilder.h"
#include "dialects/Graph/Signature.h"

namespace ingot {

/// Builds what stands around a model's graph for its state.
class StateBuilder {
public:
  /// Builds the reads. With `halvesCaches`, float32 tensors that have a length
  /// are stored as float16.
  StateBuilder(GraphBuilder &b, Signature &signature, bool halvesCaches);

  ArrayRef<Expr> getInputs() const { return inputs; }

  /// Whether the graph shows that a dimension is, or is not, a length after
  /// all. The signature then says so, and the graph must be built anew.
  bool revisesLengths(ArrayRef<Expr> outputs);

  /// Makes the outputs the next state. Nothing that can fail may follow.
  void update(ArrayRef<Expr> outputs);

private:
  /// Arranges for `value` to be computed in its cell, and gives when it is.
  Cond place(size_t index, Value value, bool isOnlyReader);
  bool appendInPlace(size_t index, Value value);
  Cond placeInBranches(size_t index, Value value, bool isOnlyReader);

  GraphBuilder &b;
  Signature &signature;
  StateSignature &state;
  SmallVector<Expr> cells, inputs;
};

} // namespace ingot

#endif // INGOT_COMPILER_TRANSFORM_STATE_H
