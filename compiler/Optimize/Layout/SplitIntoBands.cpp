//===- SplitIntoBands.cpp - Trading time for memory -----------------------===//
//
// Convolutions, pools and the work between them run in a loop over bands of
// their last result's rows. The rows that two bands need are computed twice.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/Axes.h"
#include "compiler/Builder/Quantized.h"
#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"
#include "dialects/Dim/Symbols.h"

namespace ingot {
#define GEN_PASS_DEF_SPLITINTOBANDS
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

/// Images have their channels last.
constexpr int64_t rowAxis = 1;

namespace {

/// For the rows from `a` to `z` of one tensor, those of another:
/// from `stride * a - above` to `stride * z + below`.
struct Reach {
  Reach through(Reach next) const {
    return {stride * next.stride, above * next.stride + next.above,
            below * next.stride + next.below};
  }
  int64_t countRows(int64_t rows) const {
    return stride * (rows - 1) + above + below + 1;
  }

  int64_t stride = 1, above = 0, below = 0;
};

/// The operations that only serve one tensor, up to those with small results.
class Bands {
public:
  Bands(Rewriter &b, Operation *root, int64_t elements);

  /// Null if no tensor is large.
  Value build();

private:
  struct Band {
    Expr tensor;
    Dim start;
  };

  int64_t countElements(Value tensor, int64_t rows) const;
  int64_t chooseHeight() const;
  Dim name(Dim size, Dim highest);
  Expr take(Value tensor, Dim start, Dim rows);
  Expr rebuild(Operation *op, Dim start, Dim rows);

  Rewriter &b;
  Operation *root;
  int64_t elements;
  /// From the root back.
  llvm::MapVector<Operation *, Reach> members;
  DenseMap<Value, Band> bands;
  DenseMap<Dim, Dim> names;
};

} // namespace

/// Empty unless the operation can be done for some rows.
static std::optional<Reach> getReach(Operation *op) {
  if (!isa<ConcatOp, ConvOp, ElementwiseOp, MatMulOp, WindowOp>(op) ||
      (isa<MatMulOp>(op) && getShape(op->getOperand(1)).size() != 2) ||
      !isTensor(op->getResult(0)) ||
      getShape(op->getResult(0)).size() <= rowAxis + 1 ||
      !getShape(op->getResult(0))[rowAxis].getConstant().has_value() ||
      !getShape(op->getOperand(0))[rowAxis].getConstant().has_value())
    return std::nullopt;
  auto slide = [](auto op, size_t axis, Dim taps) -> std::optional<Reach> {
    Dim before = op.getBefore()[axis];
    if (!before.getConstant().has_value() || !taps.getConstant().has_value() ||
        before.getConstantTerm() < 0)
      return std::nullopt;
    int64_t above = before.getConstantTerm();
    return Reach{op.getStrides()[axis], above,
                 (taps.getConstantTerm() - 1) * op.getDilations()[axis] -
                     above};
  };
  if (auto conv = dyn_cast<ConvOp>(op))
    return slide(conv, 0, getShape(conv.getWeights())[0]);
  if (auto window = dyn_cast<WindowOp>(op))
    return slide(window, rowAxis,
                 Dim::get(op->getContext(), window.getExtents()[rowAxis]));
  auto concat = dyn_cast<ConcatOp>(op);
  return concat && concat.getAxis() == rowAxis ? std::nullopt
                                               : std::optional(Reach());
}

/// Whether a window or a product reads it, so that it would be stored.
static bool isImage(Value tensor) {
  return !matchCentered(tensor) &&
         llvm::any_of(tensor.getUses(), [](OpOperand &use) {
           Operation *user = use.getOwner();
           return (isa<ConvOp, MatMulOp, WindowOp>(user) &&
                   use.getOperandNumber() == 0) ||
                  (user->getNumResults() == 1 &&
                   matchWidening(user->getResult(0)) &&
                   llvm::any_of(user->getUsers(), [](Operation *next) {
                     return isa<ConvOp, MatMulOp, WindowOp>(next) ||
                            llvm::any_of(
                                next->getUsers(),
                                llvm::IsaPred<ConvOp, MatMulOp, WindowOp>);
                   }));
         });
}

int64_t Bands::countElements(Value tensor, int64_t rows) const {
  Shape shape(getShape(tensor));
  shape[rowAxis] = min(shape[rowAxis], rows);
  return b.facts.getRange(product(b.getContext(), shape))
      .upper.value_or(INT64_MAX);
}

Bands::Bands(Rewriter &b, Operation *root, int64_t elements)
    : b(b), root(root), elements(elements) {
  members[root] = {};
  for (Operation *op = root->getPrevNode(); op; op = op->getPrevNode()) {
    if (op->use_empty() || !getReach(op) ||
        (isImage(op->getResult(0)) &&
         countElements(op->getResult(0), INT32_MAX) <= elements))
      continue;
    std::optional<Reach> all;
    bool isInner = llvm::all_of(op->getUses(), [&](OpOperand &use) {
      Operation *user = use.getOwner();
      if (!members.contains(user) ||
          (isa<ConvOp, MatMulOp>(user) && use.getOperandNumber() > 0))
        return false;
      Reach one = members[user].through(getReach(user).value_or(Reach()));
      Reach others = all.value_or(one);
      all = {one.stride, std::max(one.above, others.above),
             std::max(one.below, others.below)};
      return one.stride == others.stride;
    });
    if (isInner && all)
      members[op] = *all;
  }
}

/// 0 if bands would save nothing.
int64_t Bands::chooseHeight() const {
  auto findLargest = [&](int64_t rows) {
    int64_t largest = 0;
    for (auto [op, reach] : llvm::drop_begin(members))
      if (isImage(op->getResult(0)))
        largest = std::max(
            largest, countElements(op->getResult(0), reach.countRows(rows)));
    return largest;
  };
  int64_t height = getShape(root->getResult(0))[rowAxis].getConstantTerm(),
          rows = height;
  while (rows > 1 && findLargest(rows) > elements)
    rows = rows * 3 / 4;
  return findLargest(rows) < findLargest(height) ? rows : 0;
}

/// Names keep the formulas short, and tell the planner how large a band is.
Dim Bands::name(Dim size, Dim highest) {
  Dim &known = names[size];
  if (!known) {
    auto bind = b.create<dim::BindOp>(b.scalar(size), b.symbols.next("rows"),
                                      b.dim(0), highest);
    learnFrom(bind, b.facts);
    known = Dim::get(bind.getSymbol());
  }
  return known;
}

Expr Bands::take(Value tensor, Dim start, Dim rows) {
  auto found = bands.find(tensor);
  if (found == bands.end())
    return b.slice(b.wrap(tensor), rowAxis, start, rows);
  // The integer kernels look for the widening just before them.
  if (matchCentered(tensor))
    return rebuild(tensor.getDefiningOp(), start, rows);
  return b.slice(found->second.tensor, rowAxis, start - found->second.start,
                 rows);
}

Expr Bands::rebuild(Operation *op, Dim start, Dim rows) {
  Shape shape = withEntry(getShape(op->getResult(0)), rowAxis, rows);
  if (!isa<ConvOp, WindowOp>(op)) {
    // Not through the builder, which would fold what a kernel reads narrow.
    Operation *copy = op->clone();
    for (OpOperand &operand :
         copy->getOpOperands().drop_back(isa<MatMulOp>(op)))
      operand.set(take(operand.get(), start, rows));
    copy->getResult(0).setType(
        b.getTensorType(getDType(op->getResult(0)), shape));
    return b.wrap(b.insert(copy)->getResult(0));
  }
  Reach reach = getReach(op).value_or(Reach());
  Dim top = start * reach.stride - reach.above, first = max(top, 0);
  Dim wanted = (rows - 1) * reach.stride + reach.above + reach.below + 1;
  Dim height = getShape(op->getOperand(0))[rowAxis];
  Expr input =
      take(op->getOperand(0), first,
           name(max(min(top + wanted, height) - first, 0), max(wanted, 0)));
  Operation *copy = b.clone(*op);
  copy->setOperand(0, input);
  copy->getResult(0).setType(
      b.getTensorType(getDType(op->getResult(0)), shape));
  auto conv = dyn_cast<ConvOp>(op);
  Shape before(conv ? conv.getBefore() : cast<WindowOp>(op).getBefore());
  before[conv ? 0 : rowAxis] = first - top;
  copy->setAttr("before", getDimArray(b.getContext(), before));
  return b.wrap(copy->getResult(0));
}

Value Bands::build() {
  int64_t rows = chooseHeight();
  if (rows == 0)
    return nullptr;
  Expr whole = b.wrap(root->getResult(0));
  Expr cell = b.cell(whole.getType(), whole.getShape());
  auto buildBand = [&](Dim band, ArrayRef<Expr>) {
    for (auto [op, reach] : llvm::reverse(members)) {
      LocationScope location(b, op->getLoc());
      Dim top = band * (rows * reach.stride) - reach.above;
      Dim height = getShape(op->getResult(0))[rowAxis];
      int64_t most = std::min(reach.countRows(rows), height.getConstantTerm());
      Dim start = name(min(max(top, 0), height), height);
      Dim count = name(max(min(top + reach.countRows(rows), height) - start, 0),
                       b.dim(most));
      Expr part = rebuild(op, start, count);
      bands[op->getResult(0)] = {part, start};
    }
    Band last = bands[whole];
    b.assign(cell, last.tensor,
             withEntry(Shape(whole.getRank(), b.dim(0)), rowAxis, last.start));
    return GraphBuilder::Exprs();
  };
  b.loop(b.dim(0), ceilDiv(whole.getSize(rowAxis), rows), {}, buildBand);
  return b.snapshot(cell);
}

namespace {

struct SplitIntoBandsPass
    : ingot::impl::SplitIntoBandsBase<SplitIntoBandsPass> {
  using Base::Base;

  void runOnOperation() override {
    rewriteGraph(getOperation(), Order::Backward,
                 [&](Rewriter &b, Operation *op) -> Value {
                   // What its reader dequantises is better kept narrow.
                   Value result = op->getResult(0);
                   return getReach(op) && !matchDequantized(result) &&
                                  getBitWidth(getDType(result)) <= 32
                              ? Bands(b, op, elements).build()
                              : nullptr;
                 });
  }
};

} // namespace
