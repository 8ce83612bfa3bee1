//===- Match.cpp - Questions that several passes ask of the graph ---------===//

#include "compiler/Optimize/Match.h"

#include "compiler/Builder/WeightFormat.h"
#include "dialects/ContainsOp.h"

using namespace ingot;
using namespace ingot::graph;

Operation *ingot::getSoleUser(Value value) {
  if (value.use_empty() || !llvm::all_equal(value.getUsers()))
    return nullptr;
  Operation *user = *value.user_begin();
  return user->getBlock() == value.getParentBlock() ? user : nullptr;
}

Value ingot::skipBroadcast(Value value) {
  auto op = value.getDefiningOp<BroadcastOp>();
  return op ? op.getInput() : value;
}

std::optional<double> ingot::getRealSplat(GraphBuilder &b, Value tensor) {
  std::optional<Number> number = b.getSplat(tensor);
  if (!number || !isFloat(number->getType()))
    return std::nullopt;
  return number->getReal();
}

ConstantOp ingot::matchColumnConstant(Value tensor) {
  auto constant = skipBroadcast(tensor).getDefiningOp<ConstantOp>();
  if (!constant || getShape(constant).empty() ||
      constant.getType().getCount() != getShape(constant).back())
    return nullptr;
  return constant;
}

ConstantOp ingot::getConstantWeights(Operation *op) {
  if (!isa_and_present<ConvOp, MatMulOp>(op))
    return nullptr;
  Value weights = op->getOperand(1);
  if (isa<MatMulOp>(op) && getShape(weights).size() != 2)
    return nullptr;
  auto constant = weights.getDefiningOp<ConstantOp>();
  return constant && !getWeightFormat(constant) ? constant : nullptr;
}

Sliding ingot::getSliding(GraphBuilder &b, ConvOp op) {
  Shape shape = b.wrap(op).getShape();
  return {llvm::to_vector(op.getStrides()), llvm::to_vector(op.getDilations()),
          b.simplify(op.getBefore()),
          Shape(shape.begin() + 1, shape.end() - 1)};
}

bool ingot::widensElements(Operation *root) {
  return containsOp<ElementwiseOp>(*root, [](ElementwiseOp op) {
    DType from = getDType(op.getInputs()[0]);
    return op.getFn() == Fn::Cast && from != DType::Bool &&
           getBitWidth(from) < 32;
  });
}

TransposeOp ingot::matchChannelsFirst(Value value) {
  auto op = value.getDefiningOp<TransposeOp>();
  if (!op)
    return nullptr;
  ArrayRef<int64_t> order = op.getPermutation();
  return order.size() >= 3 && order[0] == 0 &&
                 order[1] == std::ssize(order) - 1 &&
                 llvm::is_sorted(order.drop_front(2))
             ? op
             : nullptr;
}

bool ingot::readsChannelsFirst(ConvOp op) {
  auto view = op.getInput().getDefiningOp<TransposeOp>();
  return view && view.getPermutation().back() == 1 &&
         llvm::is_sorted(view.getPermutation().drop_back());
}

bool ingot::transposesRows(Value value) {
  auto view = value.getDefiningOp<TransposeOp>();
  return view && view.getPermutation().back() != view.getType().getRank() - 1;
}

static SmallVector<int64_t> getLongAxes(ArrayRef<Dim> shape) {
  return llvm::filter_to_vector(
      llvm::seq(std::ssize(shape)),
      [&](int64_t axis) { return !shape[axis].is(1); });
}

SmallVector<AxisGroup> ingot::groupAxes(GraphBuilder &b, ReshapeOp reshape) {
  Shape from = b.wrap(reshape.getInput()).getShape();
  Shape to = b.wrap(reshape).getShape();
  SmallVector<int64_t> fromAxes = getLongAxes(from), toAxes = getLongAxes(to);
  ArrayRef<int64_t> left = fromAxes, right = toAxes;

  auto findNextGroup = [&] {
    Dim leftCount = b.dim(1);
    for (size_t i = 0; i + 1 < left.size(); ++i) {
      leftCount = leftCount * from[left[i]];
      Dim rightCount = b.dim(1);
      for (size_t j = 0; j + 1 < right.size(); ++j) {
        rightCount = rightCount * to[right[j]];
        if (b.facts.simplify(leftCount - rightCount).is(0))
          return std::pair(i + 1, j + 1);
      }
    }
    return std::pair(left.size(), right.size());
  };
  SmallVector<AxisGroup> groups;
  while (!left.empty() || !right.empty()) {
    auto [i, j] = findNextGroup();
    groups.push_back({llvm::to_vector<2>(left.take_front(i)),
                      llvm::to_vector<2>(right.take_front(j))});
    left = left.drop_front(i);
    right = right.drop_front(j);
  }
  return groups;
}
