//===- PaddingPlan.cpp - Which tensors need not all tokens ----------------===//

#include "compiler/Optimize/Padding/PaddingPlan.h"

#include "compiler/Builder/Element.h"
#include "compiler/Optimize/Match.h"

using namespace ingot;
using namespace ingot::graph;

PaddingPlan::PaddingPlan(const TokenAxes &axes, Block &entry) : axes(axes) {
  for (Operation &op : llvm::reverse(entry))
    visit(&op);
}

static bool isOverTokens(const TokenAxes &axes, Operation *op) {
  return isa<SoftmaxOp>(op) && axes.isLocal(op) &&
         TokenLayout::isTokens(axes.lookup(op->getResult(0))->axes.back());
}

bool PaddingPlan::isTokenwise(Value tensor) const {
  return !axes.isEarly(tensor) && axes.lookup(tensor) &&
         !axes.lookup(tensor)->hasPairs();
}

bool PaddingPlan::canPack(Operation *op) const {
  if (!axes.isLocal(op) || isOverTokens(axes, op))
    return false;
  const TokenLayout &layout = *axes.lookup(op->getResult(0));
  auto product = dyn_cast<MatMulOp>(op);
  if (!product || layout.hasPairs())
    return !layout.hasPairs();
  // Otherwise each row of the batch has a matrix of its own.
  return getShape(product.getRhs()).size() == 2
             ? !axes.lookup(product.getRhs())
             : TokenLayout{{layout.axes.begin(), layout.axes.end() - 2}}.count(
                   Factor::Kind::Token) == 1;
}

bool PaddingPlan::isMaskingStep(Operation *op) const {
  if (!axes.isLocal(op) || axes.isEarly(op->getResult(0)))
    return false;
  auto function = dyn_cast<ElementwiseOp>(op);
  if (!function)
    return isa<ReshapeOp>(op);
  auto isEarly = [&](unsigned i) { return axes.isEarly(op->getOperand(i)); };
  switch (function.getFn()) {
  case Fn::Cast:
  case Fn::Narrow:
    return isFloat(getDType(op->getOperand(0))) && isFloat(getDType(function));
  case Fn::Add:
  case Fn::Max:
  case Fn::Min:
  case Fn::Sub:
    return true;
  case Fn::Mul:
    return isEarly(0) || isEarly(1);
  case Fn::Div:
    return isEarly(1);
  case Fn::Select:
    return isEarly(0);
  default:
    return false;
  }
}

void PaddingPlan::findMasking(Value tensor, DenseSet<Operation *> &steps,
                              llvm::SetVector<Value> &values) const {
  Operation *op = tensor.getDefiningOp();
  if (axes.isEarly(tensor))
    values.insert(tensor);
  else if (isMaskingStep(op) && steps.insert(op).second)
    for (Value operand : op->getOperands())
      findMasking(operand, steps, values);
}

bool PaddingPlan::hidesKeys(SoftmaxOp op) const {
  DenseSet<Operation *> steps;
  llvm::SetVector<Value> values;
  findMasking(op.getInput(), steps, values);
  return isOverTokens(axes, op) && llvm::any_of(values, [](Value value) {
           return !getShape(skipBroadcast(value)).back().is(1);
         });
}

/// Whether `tensor` is 0 at dropped tokens, as the weights of attention are.
bool PaddingPlan::vanishes(Value tensor, bool keepsLastAxis) const {
  Operation *op = tensor.getDefiningOp();
  if (!axes.isLocal(op) ||
      (keepsLastAxis &&
       !TokenLayout::isTokens(axes.lookup(tensor)->axes.back())))
    return false;
  if (auto softmax = dyn_cast<SoftmaxOp>(op))
    return hidesKeys(softmax);
  auto follow = [&](unsigned i) {
    return vanishes(op->getOperand(i), keepsLastAxis);
  };
  if (isView(op))
    return !(keepsLastAxis && transposesRows(tensor)) && follow(0);
  auto function = dyn_cast<ElementwiseOp>(op);
  if (!function)
    return false;
  auto isZero = [&](unsigned i) {
    auto constant = skipViews(op->getOperand(i)).getDefiningOp<ConstantOp>();
    DenseElementsAttr elements = constant ? constant.getElements() : nullptr;
    return elements && llvm::all_of(elements.getRawData(),
                                    [](char byte) { return byte == 0; });
  };
  switch (function.getFn()) {
  case Fn::Cast:
  case Fn::Narrow:
    return follow(0);
  case Fn::Mul:
    return follow(0) || follow(1);
  case Fn::Select:
    return (isZero(1) && follow(2)) || (isZero(2) && follow(1));
  default:
    return false;
  }
}

void PaddingPlan::addDemand(Value mask, bool isInverted,
                            const TokenLayout &layout) {
  demands.push_back({nullptr, mask, isInverted, layout});
  masks.insert(mask);
  hasMask |= axes.isFromInput(mask);
}

/// Whether the whole result of `op` follows from sparse operands.
bool PaddingPlan::visitMasking(Operation *op) {
  if (auto slice = dyn_cast<SliceOp>(op);
      slice && isTokenwise(slice.getInput())) {
    const TokenLayout &layout = *axes.lookup(slice.getInput());
    const auto *axis = llvm::find_if(layout.axes, TokenLayout::isTokens);
    Dim size = axis == layout.axes.end()
                   ? axes.length
                   : getShape(slice)[axis - layout.axes.begin()];
    if (size == axes.length || !size.getConstant() ||
        !llvm::all_of(getFreeSymbols(op), followsFromDimensions))
      return false;
    demands.push_back({slice, nullptr, false, layout});
    return true;
  }

  // `factor` is 0 wherever `tensor` does not count.
  auto masksBy = [&](Value tensor, Value factor, const TokenLayout &layout) {
    if (!isTokenwise(tensor))
      return false;
    if (axes.isEarly(factor) && axes.isFromInput(factor) &&
        layout.variesByToken(factor)) {
      addDemand(factor, /*isInverted=*/false, layout);
      return true;
    }
    if (!isTokenwise(factor) || *axes.lookup(factor) != layout ||
        !vanishes(factor, /*keepsLastAxis=*/false))
      return false;
    whole.try_emplace(factor, op);
    return true;
  };
  if (auto product = dyn_cast<MatMulOp>(op)) {
    const TokenLayout *rhs = axes.lookup(product.getRhs());
    ArrayRef<Dim> lhs = getShape(product.getLhs());
    if (!rhs || rhs->axes.size() != lhs.size() ||
        !TokenLayout::isTokens(rhs->axes.end()[-2]) ||
        !TokenLayout::isPlain(rhs->axes.back()))
      return false;
    TokenLayout layout = *rhs;
    layout.axes.back() = std::exchange(layout.axes.end()[-2],
                                       TokenLayout::plainAxis(lhs.end()[-2]));
    return masksBy(product.getRhs(), product.getLhs(), layout);
  }
  auto function = dyn_cast<ElementwiseOp>(op);
  if (!function || !axes.isLocal(op))
    return false;
  const TokenLayout &layout = *axes.lookup(function);
  ValueRange operands = function.getInputs();
  if (function.getFn() == Fn::Mul)
    return masksBy(operands[0], operands[1], layout) ||
           masksBy(operands[1], operands[0], layout);
  if (function.getFn() != Fn::Select || !axes.isFromInput(operands[0]) ||
      !layout.variesByToken(operands[0]))
    return false;
  for (int side : {1, 2})
    if (isTokenwise(operands[side]) && axes.isEarly(operands[3 - side])) {
      addDemand(operands[0], /*isInverted=*/side == 2, layout);
      return true;
    }
  return false;
}

/// Whether the input of a softmax over tokens may be sparse.
bool PaddingPlan::visitSoftmax(SoftmaxOp op) {
  if (!hidesKeys(op))
    return false;
  DenseSet<Operation *> steps;
  llvm::SetVector<Value> values;
  findMasking(op.getInput(), steps, values);
  hasMask |= llvm::any_of(values, [&](Value x) { return axes.isFromInput(x); });
  bool hasPairs = axes.lookup(op)->hasPairs();
  softmaxes.push_back(op);
  masks.insert_range(values);
  if (hasPairs && whole.contains(op))
    return false;
  // For one query the softmax stays whole, and must get its mask so.
  if (hasPairs)
    byRow.insert(op);
  else
    staysDense.insert_range(steps);
  return true;
}

void PaddingPlan::visit(Operation *op) {
  Value result = op->getNumResults() == 1 ? op->getResult(0) : nullptr;
  if (result && axes.isEarly(result))
    return;
  auto product = dyn_cast<MatMulOp>(op);
  const TokenLayout *weights =
      product ? axes.lookup(product.getLhs()) : nullptr;
  bool blends = weights && weights->hasPairs();
  bool isSparse = axes.isLocal(op) && !whole.contains(result) &&
                  (!blends || vanishes(product.getLhs(), true));
  if (isOverTokens(axes, op) ? visitSoftmax(cast<SoftmaxOp>(op))
                             : !isSparse && visitMasking(op))
    return;

  if (isSparse && !isOverTokens(axes, op)) {
    auto isRebuilt = [&](Operation *user) {
      return isPacked(user) || isByRow(user);
    };
    if (axes.lookup(result)->hasPairs())
      byRow.insert(op);
    // A view is best taken of the unpacked tensor, if that is how it is read.
    else if ((blends || canPack(op)) && !staysDense.contains(op) &&
             (!isView(op) || llvm::any_of(op->getUsers(), isRebuilt)))
      packed.insert(op);
    packedProducts += product && isPacked(op);
    return;
  }
  Operation *cause = result ? whole.lookup(result) : nullptr;
  // A failure among the scores is not that of the product behind them.
  if (blends && !cause && axes.isLocal(op))
    cause = skipViews(product.getLhs()).getDefiningOp();
  cause = cause ? cause : op;
  if (product && axes.isLocal(op) && wholeProducts++ == 0)
    obstacle = cause;
  for (Value tensor : getTensorsRead(op))
    if (axes.lookup(tensor))
      whole.try_emplace(tensor, cause);
}
