//===- SplitReductions.cpp - Reductions and windows in two steps ----------===//
//
// With lanes along the last axis, a reduction over the rows would walk down the
// whole tensor once for each vector of columns, on one thread. Combining bands
// first reads it in order, and gives each thread bands of its own.
//
// A window that slides along one axis at a time has fewer taps in all.
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/Match.h"
#include "compiler/Schedule/Passes.h"

namespace ingot {
#define GEN_PASS_DEF_SPLITREDUCTIONS
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

/// A processor's prefetcher follows about this many rows at once.
constexpr int64_t bandRows = 32;
constexpr int64_t fewestRows = 8 * bandRows, fewestColumns = 4;

/// Whether the rows of `value` may not be what lies in order in memory.
static bool isTransposed(Value value, unsigned depth) {
  Operation *op = value.getDefiningOp();
  return transposesRows(value) ||
         (depth > 0 && isa_and_present<ElementwiseOp, ReshapeOp, SliceOp>(op) &&
          llvm::any_of(op->getOperands(), [&](Value operand) {
            return isTransposed(operand, depth - 1);
          }));
}

static Expr split(GraphBuilder &b, ReduceOp op) {
  Expr x = b.wrap(op.getInput());
  Shape shape = x.getShape();
  if (op.getAxes().empty())
    return {};
  auto [first, last] = std::ranges::minmax(op.getAxes());
  if (last - first + 1 != std::ssize(op.getAxes()))
    return {};
  Shape outer(ArrayRef(shape).take_front(first)),
      inner(ArrayRef(shape).drop_front(last + 1));
  Dim rows =
      product(b.getContext(), ArrayRef(shape).slice(first, last - first + 1));
  if (rows.getConstant().value_or(fewestRows) < fewestRows ||
      !rows.usesOnly(followsFromDimensions) ||
      product(b.getContext(), inner).getConstant().value_or(fewestColumns) <
          fewestColumns ||
      isTransposed(x, /*depth=*/4))
    return {};

  auto around = [&](ArrayRef<Dim> middle) {
    return llvm::to_vector(llvm::concat<const Dim>(outer, middle, inner));
  };
  Dim bands = ceilDiv(rows, bandRows), height = min(rows, bandRows);
  x = b.reshape(x, around(rows));
  Shape before(x.getRank(), b.dim(0)), after = before;
  after[first] = bands * height - rows;
  x = b.pad(x, b.splat(Number::getIdentity(op.getFn(), x.getType())), before,
            after);
  x = b.reduce(op.getFn(), b.reshape(x, around({bands, height})), first + 1);
  return b.reshape(b.reduce(op.getFn(), x, first), b.wrap(op).getShape());
}

/// Slides along the last of its axes only after all others, if the window is
/// large, or its taps along that axis would take masks and strides. Padding
/// between the two steps leaves the second no tests.
static Expr split(GraphBuilder &b, WindowOp op) {
  constexpr int64_t largeWindow = 25, smallWindow = 4;
  SmallVector<int64_t> extents(op.getExtents());
  int64_t taps = 1, axis = 0;
  for (auto [i, extent] : llvm::enumerate(extents)) {
    taps = std::min(taps * extent, int64_t{INT32_MAX});
    axis = extent > 1 ? static_cast<int64_t>(i) : axis;
  }
  bool isInnermost = axis + 1 == std::ssize(extents);
  if (taps == extents[axis] ||
      taps < (isInnermost ? smallWindow + 1 : largeWindow))
    return {};
  Fn fn = op.getFn();
  Expr x = b.wrap(op.getInput());
  Sliding first = {llvm::to_vector(op.getStrides()),
                   llvm::to_vector(op.getDilations()), op.getBefore(),
                   b.wrap(op).getShape()};
  SmallVector<int64_t> ones(extents.size(), 1), last = ones;
  Shape before(ones.size(), b.dim(0)), after = before;
  Sliding second = {ones, ones, before, first.positions};
  std::swap(extents[axis], last[axis]);
  std::swap(first.strides[axis], second.strides[axis]);
  std::swap(first.dilations[axis], second.dilations[axis]);
  std::swap(first.before[axis], before[axis]);
  first.positions[axis] = x.getSize(axis);
  after[axis] = max((second.positions[axis] - 1) * second.strides[axis] +
                        (last[axis] - 1) * second.dilations[axis] + 1,
                    0) -
                before[axis] - x.getSize(axis);
  Expr rows = b.window(fn, x, extents, first);
  return b.window(
      fn,
      b.pad(rows, b.splat(Number::getIdentity(fn, x.getType())), before, after),
      last, second);
}

namespace {

struct SplitReductionsPass
    : ingot::impl::SplitReductionsBase<SplitReductionsPass> {
  void runOnOperation() override {
    Block *entry = kernel::getEntry(getOperation());
    if (!entry || !rt::targetHas(getOperation(), rt::Capability::Vectors))
      return;
    GraphBuilder b(*entry);
    b.refusesImpossible = false;
    entry->walk([&](Operation *op) {
      if (!isa<ReduceOp, WindowOp>(op))
        return;
      b.setInsertionPoint(op);
      b.setLoc(op->getLoc());
      auto reduction = dyn_cast<ReduceOp>(op);
      if (Expr result =
              reduction ? split(b, reduction) : split(b, cast<WindowOp>(op))) {
        op->getResult(0).replaceAllUsesWith(result);
        op->erase();
      }
    });
  }
};

} // namespace
