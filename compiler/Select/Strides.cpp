//===- Strides.cpp - Views as strides -------------------------------------===//

#include "compiler/Select/Strides.h"

#include "compiler/Builder/Element.h"
#include "compiler/Builder/Indexing.h"
#include "compiler/Schedule/Loops/Loops.h"

using namespace ingot;

namespace {

/// Finds the strides of operands for one way to number the batch.
class StrideFinder {
public:
  StrideFinder(GraphBuilder &b, ArrayRef<Dim> batch, IsStored isStored)
      : b(b), scope(b.facts), batch(batch), isStored(isStored) {
    for (Dim size : batch)
      batchIndex.push_back(declare(size));
  }

  /// Empty if the offset is not linear; `finer` may then be a batch to try.
  std::optional<StridedMatrices> find(Value operand);

  Shape finer;
  /// Whether to look through the widening of a float16 cache.
  bool takesHalves = false;

private:
  Dim declare(Dim size) {
    if (size.is(1))
      return b.dim(0);
    Symbol symbol = b.declareIndex(size);
    indices.insert(symbol);
    return Dim::get(symbol);
  }
  Dim takeStride(Dim &offset, Dim index);

  GraphBuilder &b;
  Facts::Scope scope;
  Shape batch, batchIndex;
  IsStored isStored;
  SymbolSet indices;
};

} // namespace

Dim StrideFinder::takeStride(Dim &offset, Dim index) {
  if (index.is(0))
    return index;
  Dim stride = offset.getStride(index.getSymbol());
  if (!stride ||
      llvm::any_of(indices, [&](Symbol s) { return stride.uses(s); }))
    return {};
  offset = offset - stride * index;
  return stride;
}

static bool widensCache(Value value) {
  graph::ElementwiseOp cast = graph::matchFunction(value, Fn::Cast);
  return cast && graph::getDType(cast.getOperand(0)) == DType::F16 &&
         isa<graph::ConcatOp, graph::SnapshotOp>(
             graph::skipViews(cast.getOperand(0)).getDefiningOp());
}

std::optional<StridedMatrices> StrideFinder::find(Value operand) {
  MLIRContext *context = b.getContext();
  Shape shape = b.wrap(operand).getShape();
  ArrayRef<Dim> leading = ArrayRef(shape).drop_back(2);
  Shape index = reshapeIndex(batchIndex, batch, leading, context, b.facts);
  Dim row = declare(shape[leading.size()]), column = declare(shape.back());
  index.append({row, column});

  Value base = operand;
  for (; !isStored(base); base = base.getDefiningOp()->getOperand(0)) {
    if (graph::isView(base.getDefiningOp()))
      index = getViewedIndex(b, base.getDefiningOp(), index);
    else if (!takesHalves || !widensCache(base))
      break;
  }
  Dim offset =
      b.facts.simplify(linearize(context, index, b.wrap(base).getShape()));

  StridedMatrices found{base, {}, {}, {}, {}};
  for (auto [axis, position] : llvm::enumerate(batchIndex)) {
    found.batchStrides.push_back(takeStride(offset, position));
    if (found.batchStrides.back())
      continue;
    if (Dim inner =
            findSplit(offset, position.getSymbol(), batch[axis], b.facts,
                      [&](Symbol s) { return !indices.contains(s); })) {
      finer = batch;
      finer[axis] = b.facts.simplify(floorDiv(batch[axis], inner));
      finer.insert(finer.begin() + axis + 1, inner);
    }
    return std::nullopt;
  }
  found.rowStride = takeStride(offset, row);
  found.columnStride = column.is(0) ? b.dim(1) : takeStride(offset, column);
  found.offset = offset;
  if (!found.rowStride || !found.columnStride)
    return std::nullopt;
  return found;
}

/// Drops axes of size 1, and joins neighbours that are contiguous in all
/// operands.
static void mergeBatch(GraphBuilder &b, Shape &batch,
                       MutableArrayRef<StridedMatrices> operands) {
  for (size_t axis = batch.size(); axis-- > 0;) {
    bool joins = axis + 1 < batch.size() &&
                 llvm::all_of(operands, [&](const StridedMatrices &operand) {
                   return b.provesEqual(operand.batchStrides[axis],
                                        operand.batchStrides[axis + 1] *
                                            batch[axis + 1]);
                 });
    if (!joins && !batch[axis].is(1))
      continue;
    if (joins)
      batch[axis + 1] = batch[axis] * batch[axis + 1];
    batch.erase(batch.begin() + axis);
    for (StridedMatrices &operand : operands)
      operand.batchStrides.erase(operand.batchStrides.begin() + axis);
  }
}

/// The strides of a tensor that is stored as it is.
static StridedMatrices getDenseStrides(GraphBuilder &b, Value operand,
                                       ArrayRef<Dim> batch) {
  Expr tensor = b.wrap(operand);
  StridedMatrices dense{operand, b.dim(0), Shape(batch), tensor.getSize(-1),
                        b.dim(1)};
  Dim stride = tensor.getSize(-2) * tensor.getSize(-1);
  for (size_t axis = batch.size(); axis-- > 0; stride = stride * batch[axis])
    dense.batchStrides[axis] = stride;
  return dense;
}

static Shape getBatch(GraphBuilder &b, Value operand) {
  Shape batch = b.wrap(operand).getShape();
  batch.pop_back_n(2);
  return batch;
}

void ingot::findBatchedStrides(GraphBuilder &b, TunedCall &call,
                               ArrayRef<Value> operands, IsStored isStored,
                               bool takesHalves) {
  constexpr size_t mostAxes = 8;
  Shape batch = getBatch(b, operands.front());
  while (call.operands.size() < operands.size()) {
    Value operand = operands[call.operands.size()];
    if (graph::getShape(operand).size() == 2) {
      // One matrix for the whole batch.
      call.operands.push_back(StrideFinder(b, {}, isStored)
                                  .find(operand)
                                  .value_or(getDenseStrides(b, operand, {})));
      call.operands.back().batchStrides.assign(batch.size(), b.dim(0));
      continue;
    }
    StrideFinder finder(b, batch, isStored);
    finder.takesHalves = takesHalves && !call.operands.empty();
    std::optional<StridedMatrices> found = finder.find(operand);
    if (!found && !finder.finer.empty() && batch.size() < mostAxes) {
      batch = finder.finer;
      call.operands.clear();
      continue;
    }
    call.operands.push_back(found ? *found
                                  : getDenseStrides(b, operand, batch));
  }
  mergeBatch(b, batch, call.operands);

  // Storing operands densely lets more axes merge.
  for (size_t i = 0; batch.size() > TunedCall::batchRank; ++i) {
    if (graph::getShape(operands[i]).size() > 2)
      call.operands[i] = getDenseStrides(b, operands[i], batch);
    mergeBatch(b, batch, call.operands);
  }
  while (batch.size() < TunedCall::batchRank) {
    batch.insert(batch.begin(), b.dim(1));
    for (StridedMatrices &operand : call.operands)
      operand.batchStrides.insert(operand.batchStrides.begin(), b.dim(0));
  }
  call.batch = batch;
}

StridedMatrices ingot::findAxisStrides(GraphBuilder &b, Value operand,
                                       IsStored isStored) {
  Shape batch = getBatch(b, operand);
  return StrideFinder(b, batch, isStored)
      .find(operand)
      .value_or(getDenseStrides(b, operand, batch));
}

StridedMatrices ingot::findRowStride(GraphBuilder &b, Value operand,
                                     IsStored isStored) {
  Shape rows = getBatch(b, operand);
  std::optional<StridedMatrices> found =
      StrideFinder(b, rows, isStored).find(operand);
  if (found && found->columnStride.is(1)) {
    rows.push_back(b.wrap(operand).getSize(-2));
    found->batchStrides.push_back(found->rowStride);
    mergeBatch(b, rows, *found);
    if (rows.size() == 1)
      found->rowStride = found->batchStrides.pop_back_val();
    if (rows.size() <= 1)
      return *found;
  }
  return getDenseStrides(b, operand, {});
}
