//===- Suits.cpp - What the tuned kernels can take ------------------------===//

#include "compiler/Select/Suits.h"

#include "dialects/Runtime/Runtime.h"
#include "runtime_support/kernels/vector/integer/integer_layout.h"

using namespace ingot;
using namespace ingot::graph;

bool ingot::isDepthwise(ConvOp op) {
  ArrayRef<Dim> weights = getShape(op.getWeights());
  auto groups = static_cast<int64_t>(op.getGroups());
  return groups > 1 && weights.back().is(groups) &&
         weights[weights.size() - 2].is(1);
}

bool ingot::suitsIntegerKernel(Operation *op) {
  if (!isa<ConvOp, MatMulOp>(op))
    return false;
  ArrayRef<Dim> weights = getShape(op->getOperand(1));
  int64_t depth =
      product(op->getContext(), weights.drop_back()).getConstant().value_or(0);
  if (depth < 1 || depth > ingot_rt::kMostIntegerDepth)
    return false;
  auto conv = dyn_cast<ConvOp>(op);
  if (!conv)
    return weights.size() == 2;
  return conv.getStrides().size() <= 2 &&
         (conv.getGroups() == 1 ||
          (isDepthwise(conv) && depth <= ingot_rt::kMostDepthwiseTaps));
}

bool ingot::isIntegerProduct(Operation *op) {
  if (!suitsIntegerKernel(op) || !matchIntegerWeights(op->getOperand(1)))
    return false;
  std::optional<Centered> input = matchCentered(op->getOperand(0));
  return input && (!input->zero || isUniform(input->zero));
}

bool ingot::suitsWeightFormats(Operation *op) {
  constexpr int64_t fewestWeights = 1024;
  if (!isa<ConvOp, MatMulOp>(op) || getDType(op->getResult(0)) != DType::F32)
    return false;
  graph::TensorType weights = getTensorType(op->getOperand(1));
  auto conv = dyn_cast<ConvOp>(op);
  return weights.getCount().getConstant().value_or(0) >= fewestWeights &&
         (conv ? conv.getGroups() == 1 && conv.getStrides().size() <= 2
               : weights.getRank() == 2);
}

bool ingot::canReadBfloat(Operation *op) {
  auto weights = suitsWeightFormats(op)
                     ? op->getOperand(1).getDefiningOp<ConstantOp>()
                     : nullptr;
  std::optional<WeightFormat> format =
      weights ? getWeightFormat(weights) : std::nullopt;
  if (!format || format->kind != WeightFormat::Kind::Pairs)
    return false;
  auto conv = dyn_cast<ConvOp>(op);
  ArrayRef<Dim> shape = getShape(weights);
  return !(conv && chooseWinogradTile(conv)) &&
         shape[shape.size() - 2].getConstantTerm() % 2 == 0;
}

Value ingot::matchRoundedInput(Operation *op) {
  ElementwiseOp widening = matchFunction(op->getOperand(0), Fn::Cast);
  Value input = widening ? widening.getOperand(0) : nullptr;
  return input && getDType(input) == DType::BF16 &&
                 matchFunction(input, Fn::Cast) && canReadBfloat(op)
             ? input
             : nullptr;
}

bool ingot::suitsFloatProduct(Operation *op) {
  return isLargeProduct(op) && getDType(op->getResult(0)) == DType::F32;
}

bool ingot::isLargeProduct(Operation *op) {
  // Up to this many multiplications, a loop with constant bounds is done before
  // a tuned kernel has set up.
  constexpr int64_t small = 2048;
  auto matmul = dyn_cast<MatMulOp>(op);
  // Sums this short take less time than their trip through a tile.
  constexpr int64_t shallow = 2;
  if (!matmul || getShape(matmul).back().is(1) ||
      getShape(matmul.getLhs()).back().getConstant().value_or(shallow + 1) <=
          shallow)
    return false;
  Dim work = matmul.getType().getCount() * getShape(matmul.getLhs()).back();
  return work.getConstant().value_or(small + 1) > small;
}

ConvOp ingot::matchTunedConv(Operation *op) {
  auto conv = dyn_cast<ConvOp>(op);
  if (!conv || isIntegerProduct(op))
    return conv;
  bool hasVectors = rt::targetHas(op, rt::Capability::Vectors);
  if (getDType(conv) != DType::F32 ||
      conv.getStrides().size() > (hasVectors ? 3 : 2) ||
      !conv.getWeights().getDefiningOp<ConstantOp>())
    return nullptr;
  bool takesLongSums = conv.getGroups() == 1 && hasVectors;
  return takesLongSums || !hasLongSums(conv.getWeights()) ? conv : nullptr;
}

bool ingot::hasLongSums(Value weights) {
  return product(weights.getContext(), getShape(weights).drop_back())
             .getConstantTerm() > ingot_rt::kLongestPlainSum;
}
