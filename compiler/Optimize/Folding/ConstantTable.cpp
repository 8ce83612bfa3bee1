//===- ConstantTable.cpp - The tensors known at compile time --------------===//

#include "compiler/Optimize/Folding/ConstantTable.h"

#include "compiler/Builder/Element.h"
#include "compiler/Optimize/Folding/EvaluateArray.h"

using namespace ingot;
using namespace ingot::graph;

/// Any constant may have this many elements, and a larger one `mostGrowth`
/// times as many as it comes from. Unpacking 2-bit weights makes four of one.
constexpr int64_t freeCount = int64_t{1} << 16, mostGrowth = 4;
/// Bounds the recursion of a read, and the work that shared recipes repeat.
constexpr int64_t mostRecipes = 256;
/// A longer recipe is followed at once if its result has no more elements.
constexpr int64_t mostKeptCount = int64_t{1} << 18;
/// A larger tensor that is made by code of its own is cheaper to make than
/// store.
constexpr int64_t mostGeneratedCount = int64_t{1} << 14;
/// The most elements that share one scale of a quantised weight.
constexpr int64_t mostRepeats = 1024;

static bool readsInPlace(Operation *op) {
  return isa<BroadcastOp, ElementwiseOp, SliceOp, TransposeOp>(op);
}

/// Whether a dense copy is too large to make even for a while.
static bool isTooRepeated(const KnownTensor &tensor) {
  int64_t count = tensor.array.getCount();
  return count > freeCount && count / mostRepeats > tensor.sourceCount;
}

static std::optional<Sizes> getConstants(ArrayRef<Dim> dims) {
  Sizes values;
  for (Dim dim : dims) {
    std::optional<int64_t> value = dim.getConstant();
    if (!value)
      return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

/// Empty for a slice that is out of range, as in code that never runs.
static std::optional<LazyArray> view(Operation *op, const LazyArray &input,
                                     const Sizes &shape) {
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return input.transpose(transpose.getPermutation());
  auto slice = dyn_cast<SliceOp>(op);
  if (!slice)
    return isa<ReshapeOp>(op) ? input.reshape(shape) : input.broadcast(shape);
  std::optional<Sizes> starts = getConstants(slice.getStarts());
  std::optional<Sizes> steps = getConstants(slice.getSteps());
  if (!starts || !steps)
    return std::nullopt;
  for (auto [start, step, size, whole] :
       llvm::zip(*starts, *steps, shape, input.shape)) {
    if (start < 0 || start >= whole || step > whole || step < -whole)
      return std::nullopt;
    if (int64_t last = start + (size - 1) * step; last < 0 || last >= whole)
      return std::nullopt;
  }
  return input.slice(*starts, shape, *steps);
}

const KnownTensor *ConstantTable::lookup(Value tensor) const {
  auto found = known.find(tensor);
  return found == known.end() ? nullptr : &found->second;
}

void ConstantTable::add(GraphBuilder &b, Operation *op) {
  if (op->getNumResults() != 1 || !isTensor(op->getResult(0)))
    return;
  Value result = op->getResult(0);
  std::optional<Sizes> shape = getConstants(getShape(result));
  int64_t count = getTensorType(result).getCount().getConstant().value_or(0);
  if (!shape || count <= 0)
    return;

  if (auto constant = dyn_cast<ConstantOp>(op)) {
    auto name = dyn_cast<StringAttr>(constant.getValue());
    if (constant.hasData())
      known[result] = {
          LazyArray::ofDense(getDType(result), *shape, constant.getBlob()),
          name ? name.getValue() : "table", count};
    return;
  }

  KnownTensor tensor{.array = {}, .name = "table", .recipes = 1};
  int64_t largestSource = 0;
  DenseMap<Value, LazyArray> sources;
  for (Value read : getTensorsRead(op)) {
    const KnownTensor *source = lookup(read);
    if (!source || (!readsInPlace(op) && isTooRepeated(*source)))
      return;
    if (source->sourceCount > largestSource)
      tensor.name = source->name;
    largestSource = std::max(largestSource, source->sourceCount);
    tensor.sourceCount += source->sourceCount;
    tensor.repeats = isView(op) && source->repeats;
    tensor.recipes += source->recipes;
    sources[read] = readsInPlace(op) ? source->array : source->array.inRows();
  }
  // A view that repeats takes no room until something computes on it.
  tensor.repeats |= isa<BroadcastOp>(op);
  if (!tensor.repeats && count > freeCount &&
      count / mostGrowth > tensor.sourceCount)
    return;
  if (!tensor.repeats)
    tensor.sourceCount = std::min(tensor.sourceCount, count);

  auto inputs = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return sources.lookup(operand);
  });
  std::optional<LazyArray> array;
  if (isView(op))
    array = view(op, inputs[0], *shape);
  else if (auto function = dyn_cast<ElementwiseOp>(op))
    array = applyToArrays(function.getFn(), getDType(result), inputs);
  else if (op->getNumRegions() == 0 || count <= mostGeneratedCount)
    array = evaluateArray(b, op, sources, stepsLeft);
  if (!array)
    return;
  tensor.array = std::move(*array);
  if (tensor.recipes > mostRecipes) {
    if (count > mostKeptCount)
      return;
    tensor.array = tensor.array.evaluate();
    tensor.recipes = 0;
  }
  known[result] = std::move(tensor);
}
