//===- Quantized.cpp - Recognising quantised operands ---------------------===//

#include "compiler/Builder/Quantized.h"

using namespace ingot;
using namespace ingot::graph;

Value ingot::matchWidening(Value tensor, unsigned mostBits) {
  ElementwiseOp op = matchFunction(tensor, Fn::Cast);
  if (!op || getDType(tensor) != DType::I32)
    return nullptr;
  DType type = getDType(op.getInputs()[0]);
  return isInteger(type) && getBitWidth(type) <= mostBits ? op.getInputs()[0]
                                                          : nullptr;
}

static bool fitsType(Value zero, DType type) {
  zero = skipViews(zero);
  if (Value narrow = matchWidening(zero, getBitWidth(type)))
    return getDType(narrow) == type;
  auto constant = zero.getDefiningOp<ConstantOp>();
  if (!constant || !constant.hasData())
    return false;
  Bytes bytes = constant.getBlob()->read();
  return llvm::all_of(llvm::seq(std::ssize(bytes.data) / 4), [&](int64_t i) {
    auto value = static_cast<int32_t>(loadBits(bytes.data, DType::I32, i));
    return isSigned(type) ? llvm::isIntN(getBitWidth(type), value)
                          : llvm::isUIntN(getBitWidth(type), value);
  });
}

std::optional<Centered> ingot::matchCentered(Value tensor, unsigned mostBits) {
  Centered found;
  if (ElementwiseOp op = matchFunction(tensor, Fn::Sub)) {
    found.operations.push_back(op);
    found.zero = op.getInputs()[1];
    tensor = op.getInputs()[0];
  }
  found.values = matchWidening(tensor, mostBits);
  if (!found.values ||
      (found.zero && !fitsType(found.zero, getDType(found.values))))
    return std::nullopt;
  found.operations.push_back(tensor.getDefiningOp());
  return found;
}

bool ingot::isUniform(Value tensor) {
  tensor = skipViews(tensor);
  auto constant = tensor.getDefiningOp<ConstantOp>();
  DenseElementsAttr elements = constant ? constant.getElements() : nullptr;
  return getTensorType(tensor).getCount().is(1) ||
         (elements && !elements.empty() && elements.isSplat());
}

Expr ingot::getUniformElement(GraphBuilder &b, Value tensor) {
  Expr source = b.wrap(skipViews(tensor));
  return b.reshape(
      b.slice(b.reshape(source, {source.getCount()}), 0, b.dim(0), b.dim(1)),
      {});
}

ConstantOp ingot::matchIntegerWeights(Value tensor) {
  Value narrow = matchWidening(tensor);
  return narrow && getDType(narrow) == DType::I8
             ? narrow.getDefiningOp<ConstantOp>()
             : nullptr;
}

std::optional<Dequantized> ingot::matchDequantized(Value tensor,
                                                   unsigned mostBits) {
  Dequantized found;
  for (; isView(tensor.getDefiningOp());
       tensor = found.views.back()->getOperand(0))
    found.views.push_back(tensor.getDefiningOp());
  if (getDType(tensor) == DType::F32) {
    if (ElementwiseOp scaled = matchFunction(tensor, Fn::Mul)) {
      tensor = scaled.getInputs()[0];
      found.scale = scaled.getInputs()[1];
    }
    ElementwiseOp converted = matchFunction(tensor, Fn::Cast);
    if (!converted)
      return std::nullopt;
    tensor = converted.getInputs()[0];
  }
  std::optional<Centered> centered = matchCentered(tensor, mostBits);
  if (!centered)
    return std::nullopt;
  found.centered = *centered;
  return found;
}

Expr ingot::applyViews(GraphBuilder &b, Value tensor,
                       ArrayRef<Operation *> views) {
  Expr viewed = b.wrap(tensor);
  for (Operation *view : llvm::reverse(views)) {
    Shape shape = b.wrap(view->getResult(0)).getShape();
    if (auto slice = dyn_cast<SliceOp>(view))
      viewed = b.slice(viewed, slice.getStarts(), shape, slice.getSteps());
    else if (auto transpose = dyn_cast<TransposeOp>(view))
      viewed = b.transpose(viewed, transpose.getPermutation());
    else
      viewed = isa<ReshapeOp>(view) ? b.reshape(viewed, shape)
                                    : b.broadcast(viewed, shape);
  }
  return viewed;
}
