//===- Quantized.cpp - Recognising 8-bit operands -------------------------===//

#include "compiler/Builder/Quantized.h"

using namespace ingot;
using namespace ingot::graph;

static Value skipViews(Value tensor) {
  while (isView(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

/// The 8-bit tensor that `tensor` widens to int32, or null.
static Value matchWidening(Value tensor) {
  auto op = tensor.getDefiningOp<ElementwiseOp>();
  if (!op || op.getFn() != Fn::Cast || getDType(tensor) != DType::I32)
    return nullptr;
  DType type = getDType(op.getInputs()[0]);
  return type == DType::U8 || type == DType::I8 ? op.getInputs()[0] : nullptr;
}

static bool fitsType(Value zero, DType type) {
  zero = skipViews(zero);
  if (Value narrow = matchWidening(zero))
    return getDType(narrow) == type;
  auto constant = zero.getDefiningOp<ConstantOp>();
  DenseElementsAttr elements = constant ? constant.getElements() : nullptr;
  return elements &&
         llvm::all_of(elements.getValues<int32_t>(), [&](int32_t value) {
           return type == DType::U8 ? llvm::isUInt<8>(value)
                                    : llvm::isInt<8>(value);
         });
}

std::optional<Centered> ingot::matchCentered(Value tensor) {
  Centered found;
  if (auto op = tensor.getDefiningOp<ElementwiseOp>();
      op && op.getFn() == Fn::Sub) {
    found.operations.push_back(op);
    found.zero = op.getInputs()[1];
    tensor = op.getInputs()[0];
  }
  found.values = matchWidening(tensor);
  if (!found.values ||
      (found.zero && !fitsType(found.zero, getDType(found.values))))
    return std::nullopt;
  found.operations.push_back(tensor.getDefiningOp());
  return found;
}

bool ingot::isUniform(Value tensor) {
  return getTensorType(skipViews(tensor)).getCount().is(1);
}

ConstantOp ingot::matchIntegerWeights(Value tensor) {
  Value narrow = matchWidening(tensor);
  return narrow && getDType(narrow) == DType::I8
             ? narrow.getDefiningOp<ConstantOp>()
             : nullptr;
}
