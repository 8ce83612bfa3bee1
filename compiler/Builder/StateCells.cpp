//===- StateCells.cpp - Reading and extending a state ---------------------===//

#include "compiler/Builder/StateCells.h"

using namespace ingot;
using namespace ingot::graph;

Expr ingot::readState(Expr cell, ArrayRef<Dim> shape, DType type) {
  GraphBuilder &b = cell.getBuilder();
  return b.cast(b.slice(b.snapshot(cell), Shape(shape.size(), b.dim(0)), shape,
                        Shape(shape.size(), b.dim(1))),
                type);
}

StateOp ingot::matchState(Value tensor) {
  if (ElementwiseOp cast = matchFunction(tensor, Fn::Cast);
      cast && getDType(cast.getOperand(0)) == DType::F16 &&
      getDType(tensor) == DType::F32)
    tensor = cast.getOperand(0);
  if (auto slice = tensor.getDefiningOp<SliceOp>();
      slice && llvm::all_of(slice.getStarts(), [](Dim x) { return x.is(0); }) &&
      llvm::all_of(slice.getSteps(), [](Dim x) { return x.is(1); }))
    tensor = slice.getInput();
  auto snapshot = tensor.getDefiningOp<SnapshotOp>();
  return snapshot ? snapshot.getCell().getDefiningOp<StateOp>() : nullptr;
}

void ingot::reserveState(GraphBuilder &b, Dim length) {
  b.call(rt::Function::ReserveState, {length});
}
