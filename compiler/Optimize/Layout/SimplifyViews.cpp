//===- SimplifyViews.cpp - Merge views, and repeat as late as possible ----===//

#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"

namespace ingot {
#define GEN_PASS_DEF_SIMPLIFYVIEWS
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

static Value simplify(Rewriter &b, BroadcastOp op) {
  Expr input = b.wrap(op.getInput());
  Shape shape = b.wrap(op).getShape();
  if (input.getShape() != shape && skipBroadcast(input) == input)
    return nullptr;
  return b.broadcast(input, shape);
}

/// Reshapes what is repeated instead, if no group of axes is repeated in part.
static Value reshapeBeforeRepeating(Rewriter &b, ReshapeOp op, Expr source) {
  Shape own = source.getShape(), whole = b.wrap(op.getInput()).getShape();
  Shape result = b.wrap(op).getShape(), shape = result;
  for (const AxisGroup &group : groupAxes(b, op)) {
    if (llvm::all_of(group.from, [&](int64_t a) { return own[a] == whole[a]; }))
      continue;
    if (llvm::all_of(group.from, [&](int64_t a) { return own[a].is(1); })) {
      for (int64_t axis : group.to)
        shape[axis] = b.dim(1);
    } else if (group.from.size() == 1 && group.to.size() == 1) {
      shape[group.to[0]] = own[group.from[0]];
    } else {
      return nullptr;
    }
  }
  return b.broadcast(b.reshape(source, shape), result);
}

static Value simplify(Rewriter &b, ReshapeOp op) {
  Expr input = b.wrap(op.getInput());
  Shape shape = b.wrap(op).getShape();
  if (input.getShape() == shape || op.getInput().getDefiningOp<ReshapeOp>())
    return b.reshape(input, shape);
  if (auto repeated = op.getInput().getDefiningOp<BroadcastOp>())
    return reshapeBeforeRepeating(b, op, b.wrap(repeated.getInput()));
  return nullptr;
}

static Value simplify(Rewriter &b, TransposeOp op) {
  Expr input = b.wrap(op.getInput());
  if (isa_and_present<BroadcastOp, TransposeOp>(op.getInput().getDefiningOp()))
    return b.transpose(input, op.getPermutation());
  auto longAxes = llvm::filter_to_vector(
      op.getPermutation(), [&](int64_t a) { return !input.getSize(a).is(1); });
  if (!llvm::is_sorted(longAxes))
    return nullptr;
  return b.reshape(input, b.wrap(op).getShape());
}

static Value sliceBeforeRepeating(Rewriter &b, SliceOp op, Expr source) {
  Shape starts = op.getStarts(), result = b.wrap(op).getShape(), sizes = result;
  for (auto [start, size, own, whole] :
       llvm::zip(starts, sizes, source.getShape(),
                 b.wrap(op.getInput()).getShape())) {
    if (own.is(1)) {
      start = b.dim(0);
      size = own;
    } else if (own != whole) {
      if (!start.is(0) || size != whole)
        return nullptr;
      size = own;
    }
  }
  return b.broadcast(b.slice(source, starts, sizes, op.getSteps()), result);
}

/// Slices the one part that holds all of the slice, if there is one.
static Value sliceOnePart(Rewriter &b, SliceOp op, ConcatOp joined) {
  auto axis = static_cast<int64_t>(joined.getAxis());
  Shape starts = op.getStarts(), sizes = b.wrap(op).getShape();
  if (!op.getSteps()[axis].is(1))
    return nullptr;
  for (Value part : joined.getInputs()) {
    Dim length = b.wrap(part).getSize(axis);
    if (b.facts.proves(le(starts[axis] + sizes[axis], length)))
      return b.slice(b.wrap(part), starts, sizes, op.getSteps());
    starts[axis] = starts[axis] - length;
    if (!b.facts.proves(ge(starts[axis], 0)))
      break;
  }
  return nullptr;
}

static Value simplify(Rewriter &b, SliceOp op) {
  Expr input = b.wrap(op.getInput());
  Shape sizes = b.wrap(op).getShape();
  Operation *producer = op.getInput().getDefiningOp();
  if (auto repeated = dyn_cast_if_present<BroadcastOp>(producer))
    if (Value result = sliceBeforeRepeating(b, op, b.wrap(repeated.getInput())))
      return result;
  if (auto joined = dyn_cast_if_present<ConcatOp>(producer))
    if (Value result = sliceOnePart(b, op, joined))
      return result;
  return b.slice(input, op.getStarts(), sizes, op.getSteps());
}

static Value simplify(Rewriter &b, PadOp op) {
  bool keepsAll = b.wrap(op).getShape() == b.wrap(op.getInput()).getShape() &&
                  llvm::all_of(b.simplify(op.getBefore()),
                               [](Dim before) { return before.is(0); });
  return keepsAll ? op.getInput() : Value();
}

/// The builder computes once what all operands repeat, and skips identities.
static Value simplify(Rewriter &b, ElementwiseOp op) {
  bool allRepeat = llvm::all_of(op.getInputs(), [](Value input) {
    return skipBroadcast(input) != input;
  });
  bool hasSplat = llvm::any_of(op.getInputs(), [&](Value input) {
    return b.getSplat(input).has_value();
  });
  if (!allRepeat && !hasSplat)
    return nullptr;
  return b.rebuild(op, b.getOperands(op));
}

static Value simplifyView(Rewriter &b, Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case<BroadcastOp, ElementwiseOp, PadOp, ReshapeOp, SliceOp, TransposeOp>(
          [&](auto typed) { return simplify(b, typed); })
      .Default(Value());
}

namespace {

struct SimplifyViewsPass : ingot::impl::SimplifyViewsBase<SimplifyViewsPass> {
  void runOnOperation() override {
    rewriteGraph(getOperation(), Order::Forward, simplifyView);
  }
};

} // namespace
