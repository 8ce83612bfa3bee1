//===- Reads.cpp - How an operation reads its operands --------------------===//

#include "compiler/Schedule/Fuse/Reads.h"

using namespace ingot;
using namespace ingot::graph;

/// The number of leading axes, up to `rank`, for which `keeps` holds.
static unsigned countLeading(size_t rank, function_ref<bool(unsigned)> keeps) {
  unsigned axis = 0;
  while (axis < rank && keeps(axis))
    ++axis;
  return axis;
}

static SmallVector<Read> describeGenerate(GenerateOp op) {
  ArrayRef<Dim> shape = op.getType().getShape();
  auto symbols = llvm::to_vector(op.getSymbols().getAsRange<Symbol>());
  // A shorter row is read as quickly element by element.
  constexpr int64_t shortRow = 4;
  DenseSet<Symbol> bound;
  op.walk([&](dim::BindOp bind) { bound.insert(bind.getSymbol()); });
  SmallVector<Read> reads;
  op.walk([&](ReadOp read) {
    if (!isTensor(read.getSource()))
      return;
    Shape index = read.getIndices();
    auto own = [&](size_t axis) {
      return shape[axis].is(1) ? shape[axis] - 1 : Dim::get(symbols[axis]);
    };
    bool usesEveryAxis =
        llvm::all_of(llvm::seq(shape.size()), [&](size_t axis) {
          return shape[axis].is(1) || llvm::is_contained(index, own(axis));
        });
    auto loop = read->getParentOfType<dim::ForOp>();
    reads.push_back(
        {read.getSource(),
         countLeading(std::min(index.size(), shape.size()),
                      [&](unsigned i) { return index[i] == own(i); }),
         !usesEveryAxis || (loop && op->isAncestor(loop)),
         !index.empty() && !shape.empty() &&
             shape.back().getConstant().value_or(shortRow) >= shortRow &&
             index.back().uses(symbols.back()) &&
             llvm::any_of(index, [&](Dim at) {
               return !at.usesOnly(
                   [&](Symbol s) { return !bound.contains(s); });
             })});
  });
  return reads;
}

/// Whether an axis of the first operand passes straight through.
static bool keepsAxis(Operation *op, unsigned axis) {
  if (getShape(op->getOperand(0))[axis] != getShape(op->getResult(0))[axis])
    return false;
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return transpose.getPermutation()[axis] == axis;
  if (auto slice = dyn_cast<SliceOp>(op))
    return slice.getStarts()[axis].is(0) && slice.getSteps()[axis].is(1);
  if (auto pad = dyn_cast<PadOp>(op))
    return pad.getBefore()[axis].is(0);
  // A load that straddles two fresh stores waits for both, so a window along
  // the last axis reads a plane that is complete.
  if (auto window = dyn_cast<WindowOp>(op);
      window && axis + 2 == window.getExtents().size() &&
      window.getExtents().back() > 1)
    return false;
  if (auto window = dyn_cast<WindowOp>(op))
    return window.getExtents()[axis] == 1 && window.getStrides()[axis] == 1 &&
           window.getBefore()[axis].is(0);
  if (auto gather = dyn_cast<GatherOp>(op))
    return axis < gather.getAxis();
  if (auto concat = dyn_cast<ConcatOp>(op))
    return axis < concat.getAxis();
  if (isa<MatMulOp>(op))
    return axis + 1 < getShape(op->getResult(0)).size();
  return !isa<ConvOp>(op) || axis == 0;
}

SmallVector<Read> ingot::describeReads(Operation *op) {
  if (auto generate = dyn_cast<GenerateOp>(op))
    return describeGenerate(generate);
  if (op->getNumOperands() == 0)
    return {};

  ArrayRef<Dim> shape = getShape(op->getResult(0));
  size_t rank = std::min(shape.size(), getShape(op->getOperand(0)).size());
  unsigned rows =
      countLeading(rank, [&](unsigned axis) { return keepsAxis(op, axis); });
  if (isa<ConcatOp, ElementwiseOp>(op))
    return llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return Read{operand, rows, false};
    });

  SmallVector<Read> reads = {
      {op->getOperand(0), rows,
       isa<BroadcastOp, ConvOp, GatherOp, MatMulOp, WindowOp>(op)}};
  if (auto gather = dyn_cast<GatherOp>(op)) {
    ArrayRef<Dim> indices = getShape(gather.getIndices());
    reads.push_back(
        {gather.getIndices(),
         gather.getAxis() == 0 ? static_cast<unsigned>(indices.size()) : 0,
         indices.size() != shape.size()});
  } else if (op->getNumOperands() == 2) {
    reads.push_back({op->getOperand(1), 0, true});
  }
  return reads;
}
