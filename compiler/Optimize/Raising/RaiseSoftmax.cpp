//===- RaiseSoftmax.cpp - Find softmax in its reductions ------------------===//

#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"

namespace ingot {
#define GEN_PASS_DEF_RAISESOFTMAX
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

/// The tensor whose rows `value` combines with `fn`, repeated along each row.
static Value matchRowReduction(Value value, Fn fn) {
  auto op = skipBroadcast(value).getDefiningOp<ReduceOp>();
  if (!op || op.getFn() != fn ||
      op.getAxes() != ArrayRef(op.getType().getRank() - 1))
    return nullptr;
  return op.getInput();
}

/// The tensor whose rows `op` divides by their sums.
static Value matchNormalization(GraphBuilder &b, ElementwiseOp op) {
  ValueRange inputs = op.getInputs();
  if (op.getFn() == Fn::Div)
    return matchRowReduction(inputs[1], Fn::Add) == inputs[0] ? inputs[0]
                                                              : Value();
  if (op.getFn() != Fn::Mul)
    return nullptr;
  for (unsigned side : {0, 1}) {
    ElementwiseOp inverse =
        matchFunction(skipBroadcast(inputs[1 - side]), Fn::Div);
    if (inverse && getRealSplat(b, inverse.getOperand(0)) == 1.0 &&
        matchRowReduction(inverse.getOperand(1), Fn::Add) == inputs[side])
      return inputs[side];
  }
  return nullptr;
}

/// A formula that does not subtract the largest element overflows where softmax
/// does not, and so is left alone.
static Value raiseQuotient(Rewriter &b, ElementwiseOp op) {
  Value powers = matchNormalization(b, op);
  ElementwiseOp exp = powers ? matchFunction(powers, Fn::Exp) : nullptr;
  ElementwiseOp shift =
      exp ? matchFunction(exp.getOperand(0), Fn::Sub) : nullptr;
  if (!shift ||
      matchRowReduction(shift.getOperand(1), Fn::Max) != shift.getOperand(0))
    return nullptr;
  Expr x = b.wrap(shift.getOperand(0));
  return b.softmax(x, x.getRank() - 1);
}

static bool keepsMatrices(ReshapeOp op) {
  ArrayRef<Dim> from = getShape(op.getInput()), to = getShape(op);
  return from.size() >= 2 && from.take_back(2) == to.take_back(2);
}

/// Looks through a reshape of the batch that nothing else reads.
static Value skipBatchReshape(Value value) {
  auto reshape = value.getDefiningOp<ReshapeOp>();
  return reshape && value.hasOneUse() && keepsMatrices(reshape)
             ? reshape.getInput()
             : value;
}

/// Moves a factor for whole rows of a softmax, such as a mask of heads, behind
/// the product that reads it. It would keep attention from being found.
static Value deferRowFactor(Rewriter &b, MatMulOp op) {
  ElementwiseOp scaled = matchFunction(skipBatchReshape(op.getLhs()), Fn::Mul);
  if (!scaled || !scaled->hasOneUse())
    return nullptr;
  for (unsigned side : {0, 1}) {
    Value weights = scaled.getOperand(side);
    Expr factor = b.wrap(skipBroadcast(scaled.getOperand(1 - side)));
    if (!skipBatchReshape(weights).getDefiningOp<SoftmaxOp>() ||
        !factor.getSize(-1).is(1))
      continue;
    Expr sums =
        b.matmul(b.reshape(b.wrap(weights), b.wrap(op.getLhs()).getShape()),
                 b.wrap(op.getRhs()));
    Shape shape = b.wrap(weights).getShape();
    shape.back() = sums.getSize(-1);
    return b.reshape(b.reshape(sums, shape) * factor, sums.getShape());
  }
  return nullptr;
}

namespace {

struct RaiseSoftmaxPass : ingot::impl::RaiseSoftmaxBase<RaiseSoftmaxPass> {
  void runOnOperation() override {
    rewriteGraph(getOperation(), Order::Forward,
                 [](Rewriter &b, Operation *op) -> Value {
                   if (auto product = dyn_cast<MatMulOp>(op))
                     return deferRowFactor(b, product);
                   auto function = dyn_cast<ElementwiseOp>(op);
                   return function ? raiseQuotient(b, function) : nullptr;
                 });
  }
};

} // namespace
