//===- SkipNarrowing.cpp - Keep intermediates in float32 ------------------===//
//
// A model in half precision narrows each result, and the next operation widens
// it again. A tensor has one value, so it skips that for all its readers or for
// none. It stays narrow where its bits can show: if its last bit can decide a
// result, or if a copy of its elements is an output or is rounded for good.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/Element.h"
#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Narrow/ExactTensors.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"
#include "mlir/IR/Iterators.h"

namespace ingot {
#define GEN_PASS_DEF_SKIPNARROWING
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

static bool isWidening(Operation *op) {
  auto function = dyn_cast<ElementwiseOp>(op);
  return function && function.getFn() == Fn::Cast &&
         getDType(function) == DType::F32;
}

/// Whether `op` would do the same to wider elements.
static bool onlyMoves(Operation *op) {
  auto function = dyn_cast<ElementwiseOp>(op);
  return isView(op) || isa<ConcatOp, GatherOp, PadOp>(op) ||
         (function && function.getFn() == Fn::Select);
}

/// Whether an element of a result may be an element that `op` reads, but for
/// its sign and its type.
static bool mayCopy(Operation *op) {
  auto picks = [](Fn fn) { return fn == Fn::Min || fn == Fn::Max; };
  return TypeSwitch<Operation *, bool>(op)
      .Case<ReduceOp, WindowOp>([&](auto each) { return picks(each.getFn()); })
      .Case([&](ElementwiseOp function) {
        return picks(function.getFn()) ||
               llvm::is_contained(
                   {Fn::Abs, Fn::Cast, Fn::Narrow, Fn::Neg, Fn::Select},
                   function.getFn());
      })
      .Default(!isa<ConvOp, MatMulOp, SoftmaxOp>(op));
}

/// The tensors that must hold the very values that the model gives them.
static DenseSet<Value> findShownTensors(Operation *root) {
  DenseSet<Value> shown = findExactTensors(root);
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (!isTensorWork(op))
      return;
    auto function = dyn_cast<ElementwiseOp>(op);
    bool rounds = function && function.getFn() == Fn::Cast &&
                  isNarrowFloat(getDType(function));
    bool passesOn =
        mayCopy(op) && llvm::any_of(op->getResults(), [&](Value result) {
          return shown.contains(result);
        });
    for (Value read : getTensorsRead(op)) {
      bool needsBits =
          isNarrowFloat(getDType(read)) && !isWidening(op) && !onlyMoves(op);
      if (isFloat(getDType(read)) &&
          (isa<OutputOp>(op) || rounds || passesOn || needsBits))
        shown.insert(read);
    }
  });
  return shown;
}

/// Replaces a narrowing by the float32 that it took, in one reader after the
/// other.
static Value narrowLater(Rewriter &b, Operation *op) {
  auto getNarrowing = [](Value operand) {
    return matchFunction(skipBroadcast(operand), Fn::Narrow);
  };
  if (llvm::none_of(op->getOperands(), getNarrowing) || isa<BroadcastOp>(op))
    return nullptr;
  auto getWide = [&](Value operand) -> Value {
    ElementwiseOp narrowing = getNarrowing(operand);
    return b.broadcast(narrowing ? b.wrap(narrowing.getOperand(0))
                                 : widen(b.wrap(skipBroadcast(operand))),
                       b.wrap(operand).getShape());
  };
  if (isWidening(op))
    return getWide(op->getOperand(0));
  if (!onlyMoves(op))
    return nullptr;

  Value result = op->getResult(0);
  IRMapping widened;
  for (Value operand : op->getOperands())
    if (getDType(operand) == getDType(result))
      widened.map(operand, getWide(operand));
  Value wide = b.clone(*op, widened)->getResult(0);
  wide.setType(b.getTensorType(DType::F32, getShape(result)));
  return b.convert(Fn::Narrow, b.wrap(wide), getDType(result));
}

namespace {

struct SkipNarrowingPass : ingot::impl::SkipNarrowingBase<SkipNarrowingPass> {
  void runOnOperation() override {
    DenseSet<Value> shown = findShownTensors(getOperation());
    getOperation().walk([&](ElementwiseOp op) {
      if (op.getFn() == Fn::Narrow &&
          (shown.contains(op) || !isTensor(op) ||
           getDType(op.getOperand(0)) != DType::F32 ||
           getBitWidth(getDType(op)) != 16))
        op.setFn(Fn::Cast);
    });
    rewriteGraph(getOperation(), Order::Forward, narrowLater);
  }
};

} // namespace
