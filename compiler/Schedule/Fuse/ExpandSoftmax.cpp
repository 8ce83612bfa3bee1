//===- ExpandSoftmax.cpp - Softmax as reductions --------------------------===//

#include "compiler/Builder/Expr.h"
#include "compiler/Schedule/Passes.h"
#include "compiler/Select/TunedCall.h"

#include <limits>

namespace ingot {
#define GEN_PASS_DEF_EXPANDSOFTMAX
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;

static Expr expand(GraphBuilder &b, graph::SoftmaxOp op) {
  Expr x = b.wrap(op.getInput());
  int64_t last = x.getRank() - 1;
  Expr largest = b.reduce(Fn::Max, x, last);
  if (op.getZeroEmptyRows())
    largest = select(eq(largest, -std::numeric_limits<double>::infinity()), 0.0,
                     largest);
  Expr powers = apply(Fn::Exp, x - largest);
  Expr sum = b.reduce(Fn::Add, powers, last);
  return powers * (op.getZeroEmptyRows() ? select(eq(sum, 0.0), 0.0, 1.0 / sum)
                                         : 1.0 / sum);
}

namespace {

struct ExpandSoftmaxPass : ingot::impl::ExpandSoftmaxBase<ExpandSoftmaxPass> {
  using Base::Base;

  void runOnOperation() override {
    Block *entry = kernel::getEntry(getOperation());
    if (!entry)
      return;
    GraphBuilder b(*entry);
    DenseSet<Operation *> kept;
    if (tuned)
      findAttention(b, *entry, kept);
    entry->walk([&](graph::SoftmaxOp op) {
      if (kept.contains(op))
        return;
      b.setInsertionPoint(op);
      b.setLoc(op.getLoc());
      op.replaceAllUsesWith(expand(b, op).getValue());
      op.erase();
    });
  }
};

} // namespace
