//===- TokenAxes.cpp - Where a tensor has its batch and tokens ------------===//

#include "compiler/Optimize/Padding/TokenAxes.h"

#include "compiler/Builder/Element.h"
#include "compiler/Optimize/Match.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace ingot;
using namespace ingot::graph;
using Kind = Factor::Kind;
using Axis = TokenLayout::Axis;

Axis TokenLayout::plainAxis(Dim size) {
  return size.is(1) ? Axis() : Axis{{Kind::Other, size}};
}

bool TokenLayout::isPlain(const Axis &axis) {
  return llvm::all_of(axis, [](Factor x) { return x.kind == Kind::Other; });
}

SmallVector<Factor> TokenLayout::getFactors() const {
  SmallVector<Factor> factors;
  for (const Axis &axis : axes)
    factors.append(axis);
  return factors;
}

int64_t TokenLayout::count(Kind kind) const {
  return llvm::count_if(getFactors(), [&](Factor x) { return x.kind == kind; });
}

bool TokenLayout::variesByToken(Value tensor) const {
  for (auto [axis, size] : llvm::zip(axes, getShape(skipBroadcast(tensor))))
    if (!size.is(1) &&
        llvm::any_of(axis, [](Factor x) { return x.kind == Kind::Token; }))
      return true;
  return false;
}

TokenAxes::TokenAxes(GraphBuilder &b, Block &entry, Dim batch, Dim length)
    : batch(batch), length(length), b(b) {
  for (Operation &op : entry) {
    classify(&op);
    if (op.getNumResults() != 1 || !isTensor(op.getResult(0)))
      continue;
    Result layout = follow(&op);
    if (layout && layout->count(Kind::Batch) == !batch.is(1) &&
        llvm::is_contained({1, 2}, layout->count(Kind::Token)))
      local.insert(&op);
    else
      layout = guess(op.getResult(0));
    if (layout)
      layouts[op.getResult(0)] = std::make_unique<TokenLayout>(*layout);
  }
}

const TokenLayout *TokenAxes::lookup(Value tensor) const {
  auto found = layouts.find(tensor);
  return found == layouts.end() ? nullptr : found->second.get();
}

void TokenAxes::classify(Operation *op) {
  llvm::SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  auto product = dyn_cast<MatMulOp>(op);
  if (isa<ConvOp, SoftmaxOp, dim::ForOp, scf::IfOp>(op) ||
      (product && !getShape(product.getLhs()).back().is(1)) ||
      !isMemoryEffectFree(op) ||
      !llvm::all_of(used, [&](Value value) { return isEarly(value); }) ||
      !llvm::all_of(getFreeSymbols(op), followsFromDimensions))
    return;
  early.insert_range(op->getResults());
  if (isa<InputOp>(op) ||
      llvm::any_of(used, [&](Value value) { return isFromInput(value); }))
    fromInput.insert_range(op->getResults());
}

TokenAxes::Result TokenAxes::guess(Value tensor) const {
  Shape shape = b.wrap(tensor).getShape();
  // The second axis of a matrix is as likely to be features of that size.
  if (shape.size() < (tensor.getDefiningOp<InputOp>() ? 2U : 3U))
    return std::nullopt;
  // So may any be, after an operation that is known to have lost the tokens.
  if (Operation *op = tensor.getDefiningOp();
      length.getConstant() && !isEarly(tensor) &&
      (isView(op) || isa<ElementwiseOp, MatMulOp, ReduceOp, SoftmaxOp>(op)))
    return std::nullopt;
  bool isBatchFirst = shape[0] == batch && shape[1] == length;
  if (!isBatchFirst && (shape[0] != length || shape[1] != batch))
    return std::nullopt;
  TokenLayout layout = {llvm::map_to_vector<4>(shape, TokenLayout::plainAxis)};
  layout.axes[isBatchFirst][0].kind = Kind::Token;
  if (!batch.is(1))
    layout.axes[!isBatchFirst][0].kind = Kind::Batch;
  return layout;
}

/// For operands that have the result's shape, but for one axis.
TokenAxes::Result TokenAxes::followAlike(Operation *op,
                                         std::optional<int64_t> freeAxis) {
  Result agreed, ofEarly;
  for (Value operand : op->getOperands()) {
    if (!lookup(operand))
      continue;
    TokenLayout layout = *lookup(operand);
    if (freeAxis) {
      if (!TokenLayout::isPlain(layout.axes[*freeAxis]))
        return std::nullopt;
      layout.axes[*freeAxis] =
          TokenLayout::plainAxis(b.wrap(op->getResult(0)).getSize(*freeAxis));
    }
    if (isEarly(operand))
      ofEarly = ofEarly ? ofEarly : layout;
    else if (agreed && agreed != layout)
      return std::nullopt;
    else
      agreed = layout;
  }
  return agreed ? agreed : ofEarly;
}

TokenAxes::Result TokenAxes::follow(ReshapeOp op) {
  SmallVector<Factor> rest, factors = lookup(op.getInput())->getFactors();
  for (Factor factor : llvm::reverse(factors)) {
    if (factor.kind == Kind::Other && !rest.empty() &&
        rest.back().kind == Kind::Other)
      rest.back().size = rest.back().size * factor.size;
    else
      rest.push_back(factor);
  }
  auto sample = [](Dim size) {
    return size.evaluate([](Symbol) { return 7; }).value_or(0);
  };
  TokenLayout layout;
  for (Dim size : b.wrap(op).getShape()) {
    Axis &axis = layout.axes.emplace_back();
    for (Dim taken = b.dim(1); !b.provesEqual(taken, size);
         taken = taken * axis.back().size) {
      if (rest.empty() || sample(taken) <= 0)
        return std::nullopt;
      int64_t whole = rest.back().size.getConstant().value_or(0);
      int64_t part = sample(size) / sample(taken);
      if (rest.back().kind == Kind::Other && part > 1 && part < whole &&
          whole % part == 0 && b.provesEqual(taken * part, size)) {
        axis.push_back({Kind::Other, b.dim(part)});
        rest.back().size = b.dim(whole / part);
      } else {
        axis.push_back(rest.pop_back_val());
      }
    }
  }
  return rest.empty() ? Result(layout) : std::nullopt;
}

TokenAxes::Result TokenAxes::follow(MatMulOp op) {
  const TokenLayout *lhs = lookup(op.getLhs()), *rhs = lookup(op.getRhs());
  Shape shape = b.wrap(op).getShape();
  size_t row = shape.size() - 2, column = row + 1;
  // An early operand is whole, so its layout need not suit.
  if (rhs && (rhs->axes.size() != shape.size() ||
              (lhs && isEarly(op.getRhs()) && !isEarly(op.getLhs()) &&
               !lhs->hasPairs()))) {
    if (!isEarly(op.getRhs()))
      return std::nullopt;
    rhs = nullptr;
  }
  if (!lhs && !rhs)
    return std::nullopt;
  TokenLayout layout = lhs ? *lhs : *rhs;
  layout.axes[row] = lhs ? lhs->axes[row] : TokenLayout::plainAxis(shape[row]);
  layout.axes[column] =
      rhs ? rhs->axes[column] : TokenLayout::plainAxis(shape[column]);
  if (lhs && rhs &&
      ArrayRef(lhs->axes).drop_back(2) != ArrayRef(rhs->axes).drop_back(2))
    return std::nullopt;
  if (lhs && lhs->hasPairs())
    return rhs && TokenLayout::isTokens(lhs->axes[column]) &&
                   TokenLayout::isTokens(rhs->axes[row])
               ? Result(layout)
               : std::nullopt;
  if ((lhs && !TokenLayout::isPlain(lhs->axes[column])) ||
      (rhs && (rhs->hasPairs() || !TokenLayout::isPlain(rhs->axes[row]))))
    return std::nullopt;
  return layout;
}

TokenAxes::Result TokenAxes::follow(GatherOp op) {
  const TokenLayout *indices = lookup(op.getIndices());
  if (!indices || !isEarly(op.getInput()))
    return std::nullopt;
  TokenLayout layout = {
      llvm::map_to_vector<4>(b.wrap(op).getShape(), TokenLayout::plainAxis)};
  llvm::copy(indices->axes, layout.axes.begin() + op.getAxis());
  return layout;
}

/// For an operation that changes some axes of its operand, and leaves the rest.
TokenAxes::Result TokenAxes::followAxes(Operation *op) {
  TokenLayout layout = *lookup(op->getOperand(0));
  Shape from = b.wrap(op->getOperand(0)).getShape();
  Shape to = b.wrap(op->getResult(0)).getShape();
  auto slice = dyn_cast<SliceOp>(op);
  for (auto [i, axis] : llvm::enumerate(layout.axes)) {
    if (from[i] == to[i] &&
        (!slice || (slice.getStarts()[i].is(0) && slice.getSteps()[i].is(1))))
      continue;
    if (!TokenLayout::isPlain(axis))
      return std::nullopt;
    axis = TokenLayout::plainAxis(to[i]);
  }
  return layout;
}

TokenAxes::Result TokenAxes::follow(Operation *op) {
  if (llvm::none_of(op->getOperands(), [&](Value x) { return lookup(x); }) ||
      !llvm::all_of(getFreeSymbols(op), followsFromDimensions))
    return std::nullopt;
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](ElementwiseOp) { return followAlike(op, std::nullopt); })
      .Case([&](ConcatOp concat) { return followAlike(op, concat.getAxis()); })
      .Case<GatherOp, MatMulOp, ReshapeOp>(
          [&](auto typed) { return follow(typed); })
      .Case<BroadcastOp, ReduceOp, SliceOp>(
          [&](Operation *) { return followAxes(op); })
      .Case([&](SoftmaxOp softmax) {
        const TokenLayout &layout = *lookup(softmax.getInput());
        return TokenLayout::isPlain(layout.axes.back()) ||
                       TokenLayout::isTokens(layout.axes.back())
                   ? Result(layout)
                   : std::nullopt;
      })
      .Case([&](TransposeOp transpose) {
        return TokenLayout{
            llvm::map_to_vector<4>(transpose.getPermutation(), [&](int64_t i) {
              return lookup(transpose.getInput())->axes[i];
            })};
      })
      .Default(Result());
}
