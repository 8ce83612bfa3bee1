//===- HoistSlices.cpp - Compute only the part that is read ---------------===//
//
// When all readers of a tensor take the same slice of an axis, and its producer
// treats the positions along that axis alike, the slice moves to the producer's
// operands. Going from consumers to producers, one pass carries it through a
// whole layer, across residual connections too.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/WeightFormat.h"
#include "compiler/Optimize/Layout/Selection.h"
#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"

namespace ingot {
#define GEN_PASS_DEF_HOISTSLICES
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

/// Whether a run is known before any operation, and lies within its axis
/// whichever conditions have been checked by then.
static bool isValidEverywhere(GraphBuilder &b, const Run &run, Dim whole) {
  SymbolSet symbols;
  for (Dim dim : {run.start, run.size, run.step})
    dim.collectSymbols(symbols);
  if (!llvm::all_of(symbols, followsFromDimensions) ||
      !b.facts.proves(ge(run.step, 0) & ge(run.size, 0)))
    return false;
  Facts::Scope scope(b.facts);
  return b.facts.assume(gt(run.size, 0)) &&
         b.facts.proves(ge(run.start, 0) &
                        lt(run.start + (run.size - 1) * run.step, whole));
}

/// What all readers of `tensor` agree to leave out. Empty if that is nothing.
static std::optional<Selection> findDemand(GraphBuilder &b, Value tensor) {
  if (tensor.use_empty() ||
      !llvm::all_of(tensor.getUsers(), llvm::IsaPred<SliceOp>))
    return std::nullopt;
  Selection all = selectAll(b.wrap(tensor));
  Selection common = getSelection(b, cast<SliceOp>(*tensor.user_begin()));
  for (Operation *user : tensor.getUsers())
    for (auto [run, own, whole] :
         llvm::zip(common, getSelection(b, cast<SliceOp>(user)), all)) {
      if (own != whole && !isValidEverywhere(b, own, whole.size))
        return std::nullopt;
      if (run != own)
        run = whole;
    }
  return common == all ? std::nullopt : std::optional(common);
}

namespace {

/// Builds the demanded part of a result. Each method widens `demand` to what it
/// has built, or gives null.
struct PartBuilder {
  Rewriter &b;
  Selection &demand;
  const Selection &all;

  /// Slices `operand` as the result, but for the given axes, which stay whole.
  Expr sliceExcept(Value operand, ArrayRef<int64_t> axes) {
    Selection part = demand, whole = selectAll(b.wrap(operand));
    for (int64_t axis : axes)
      part[axis] = whole[axis];
    return buildSlice(b.wrap(operand), part);
  }

  Expr buildAcross(Operation *op, ArrayRef<int64_t> axes) {
    for (int64_t axis : axes)
      demand[axis] = all[axis];
    return b.rebuild(op,
                     llvm::map_to_vector(op->getOperands(), [&](Value operand) {
                       return sliceExcept(operand, axes);
                     }));
  }

  Expr build(ElementwiseOp op) { return buildAcross(op, {}); }
  Expr build(ReduceOp op) { return buildAcross(op, op.getAxes()); }
  Expr build(SoftmaxOp op) { return buildAcross(op, std::ssize(all) - 1); }
  Expr build(ConcatOp op) {
    return buildAcross(op, static_cast<int64_t>(op.getAxis()));
  }

  Shape getSizes() const {
    return llvm::map_to_vector<4>(demand,
                                  [](const Run &run) { return run.size; });
  }

  Expr build(BroadcastOp op) {
    Expr input = b.wrap(op.getInput());
    SmallVector<int64_t> repeated;
    for (auto [axis, size] : llvm::enumerate(input.getShape())) {
      if (size == all[axis].size)
        continue;
      repeated.push_back(static_cast<int64_t>(axis));
      if (!size.is(1))
        demand[axis] = all[axis];
    }
    return b.broadcast(sliceExcept(input, repeated), getSizes());
  }

  Expr build(TransposeOp op) {
    Selection part = demand;
    for (auto [axis, run] : llvm::zip(op.getPermutation(), demand))
      part[axis] = run;
    return b.rebuild(op, buildSlice(b.wrap(op.getInput()), part));
  }

  Expr build(ReshapeOp op) {
    Expr input = b.wrap(op.getInput());
    Selection part = selectAll(input);
    for (const AxisGroup &group : groupAxes(b, op)) {
      Selection runs;
      Shape outer, inner;
      for (int64_t axis : group.to) {
        runs.push_back(demand[axis]);
        outer.push_back(all[axis].size);
      }
      for (int64_t axis : group.from)
        inner.push_back(part[axis].size);
      if (llvm::all_of(group.to,
                       [&](int64_t a) { return demand[a] == all[a]; }))
        continue;
      std::optional<Selection> moved = reshapeSelection(b, runs, outer, inner);
      if (!moved)
        return {};
      for (auto [axis, run] : llvm::zip(group.from, *moved))
        part[axis] = run;
    }
    // An axis of size 1 has nothing to save.
    for (auto [run, whole] : llvm::zip(demand, all))
      if (whole.size.is(1))
        run = whole;
    return b.reshape(buildSlice(input, part), getSizes());
  }

  Expr build(MatMulOp op) {
    int64_t column = std::ssize(all) - 1;
    Expr rhs = b.wrap(op.getRhs());
    // Narrow weights would become float32, shared ones would be stored twice,
    // and a part that is not constant could not be packed.
    const Run &columns = demand[column];
    auto weights = op.getRhs().getDefiningOp<ConstantOp>();
    bool isFixed = columns.start.getConstant() && columns.size.getConstant() &&
                   columns.step.getConstant();
    if ((weights && getWeightFormat(weights)) ||
        (getConstantWeights(op) && !(weights->hasOneUse() && isFixed)))
      demand[column] = all[column];
    Expr lhs = sliceExcept(op.getLhs(), column);
    return b.matmul(lhs,
                    rhs.getRank() == 2
                        ? buildSlice(rhs, {Run::ofAll(rhs.getSize(0)), columns})
                        : sliceExcept(rhs, column - 1));
  }
};

} // namespace

static Value hoist(Rewriter &b, Operation *op) {
  Value result = op->getResult(0);
  std::optional<Selection> demand = findDemand(b, result);
  if (!demand)
    return nullptr;
  Selection all = selectAll(b.wrap(result));
  PartBuilder builder{b, *demand, all};
  Expr part = TypeSwitch<Operation *, Expr>(op)
                  .Case<BroadcastOp, ConcatOp, ElementwiseOp, MatMulOp,
                        ReduceOp, ReshapeOp, SoftmaxOp, TransposeOp>(
                      [&](auto typed) { return builder.build(typed); })
                  .Default(Expr());
  if (!part || *demand == all)
    return nullptr;

  for (Operation *user : result.getUsers()) {
    Selection rest = getSelection(b, cast<SliceOp>(user));
    for (auto [run, done, whole] : llvm::zip(rest, *demand, all))
      if (done != whole)
        run = Run::ofAll(done.size);
    b.replace(user->getResult(0), buildSlice(part, rest));
  }
  return nullptr;
}

namespace {

struct HoistSlicesPass : ingot::impl::HoistSlicesBase<HoistSlicesPass> {
  void runOnOperation() override {
    rewriteGraph(getOperation(), Order::Backward, hoist);
  }
};

} // namespace
