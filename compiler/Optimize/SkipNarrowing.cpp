//===- SkipNarrowing.cpp - Keep intermediates in float32 ------------------===//
//
// A model in half precision narrows each result, and the next operation widens
// it again. The builder drops such a pair when the two meet, so the narrowing
// moves down past all that only moves elements.
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"

namespace ingot {
#define GEN_PASS_DEF_SKIPNARROWING
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

static bool isNarrowed(Value value) {
  ElementwiseOp op = matchFunction(value, Fn::Narrow);
  return op && getDType(op.getOperand(0)) == DType::F32 &&
         getBitWidth(getDType(value)) == 16;
}

static Value narrowLater(Rewriter &b, Operation *op) {
  if (llvm::none_of(op->getOperands(), [](Value operand) {
        return isNarrowed(skipBroadcast(operand));
      }))
    return nullptr;
  Value result = op->getResult(0);
  if (matchFunction(result, Fn::Cast) && getDType(result) == DType::F32) {
    Expr input = b.wrap(skipBroadcast(op->getOperand(0)));
    return b.broadcast(b.cast(input, DType::F32), b.wrap(result).getShape());
  }
  if (!isa<ConcatOp, GatherOp, PadOp, ReshapeOp, SliceOp, TransposeOp>(op) &&
      !matchFunction(result, Fn::Select))
    return nullptr;

  IRMapping widened;
  for (Value operand : op->getOperands()) {
    if (getDType(operand) != getDType(result))
      continue;
    Expr source = b.cast(b.wrap(skipBroadcast(operand)), DType::F32);
    widened.map(operand,
                b.broadcast(source, b.wrap(operand).getShape()).getValue());
  }
  Value wide = b.clone(*op, widened)->getResult(0);
  wide.setType(b.getTensorType(DType::F32, getShape(result)));
  return b.convert(Fn::Narrow, b.wrap(wide), getDType(result));
}

namespace {

struct SkipNarrowingPass : ingot::impl::SkipNarrowingBase<SkipNarrowingPass> {
  void runOnOperation() override {
    rewriteGraph(getOperation(), Order::Forward, narrowLater);
  }
};

} // namespace
