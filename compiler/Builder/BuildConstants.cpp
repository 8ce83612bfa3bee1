//===- BuildConstants.cpp - Constants, and folding into them --------------===//

#include "compiler/Builder/Element.h"
#include "compiler/Builder/Evaluate.h"
#include "compiler/Builder/GraphBuilder.h"

using namespace ingot;

/// Tensors up to this size stand in the IR, and are folded as they are built.
/// It covers the shapes and paddings of any rank in use.
constexpr int64_t smallCount = 64;
/// The most elements that `getNumbers` gives.
constexpr int64_t listCount = 4096;
/// How many float operations in a row may work on sizes.
constexpr unsigned floatDepth = 12;

static bool hasAtMost(Value tensor, int64_t count) {
  graph::TensorType type = graph::getTensorType(tensor);
  return type.getStaticShape() &&
         type.getCount().getConstant().value_or(count + 1) <= count;
}

Expr GraphBuilder::constant(DType type, ArrayRef<int64_t> shape, BlobRef blob,
                            StringRef name) {
  auto *dialect = getContext()->getLoadedDialect<graph::GraphDialect>();
  if (blob->getSize() <= smallCount * getByteWidth(type)) {
    Bytes bytes = blob->read();
    dialect->smallNames.try_emplace(llvm::toStringRef(bytes.data), name);
    return constant(type, shape, decodeNumbers(bytes, type));
  }
  return wrap(
      create<graph::ConstantOp>(getTensorType(type, dims(shape)),
                                dialect->addBlob(name, std::move(blob))));
}

Expr GraphBuilder::constant(DType type, ArrayRef<int64_t> shape,
                            ArrayRef<Number> elements) {
  graph::TensorType tensorType = getTensorType(type, dims(shape));
  if (!llvm::all_of(elements, [](const Number &n) { return n.isConstant(); }))
    return wrap(create<graph::SizesOp>(
        tensorType, llvm::map_to_vector<4>(elements, [&](const Number &number) {
          return shorten(useSize(number));
        })));

  for (const Number &number : elements)
    if (number.getExactness())
      useSize(number);
  if (std::ssize(elements) > smallCount) {
    Bytes bytes = Bytes::create(
        elements.size() * getByteWidth(type), [&](MutableArrayRef<char> data) {
          for (auto [i, number] : llvm::enumerate(elements))
            graph::storeBits(data, type, static_cast<int64_t>(i),
                             number.getBits());
        });
    return constant(
        type, shape,
        std::make_shared<Blob>(bytes.data.size(), [=] { return bytes; }),
        "table");
  }
  auto attributes = llvm::map_to_vector(elements, [&](const Number &number) {
    return Attribute(number.getAttribute(getContext()));
  });
  return wrap(create<graph::ConstantOp>(
      tensorType, DenseElementsAttr::get(
                      RankedTensorType::get(shape, tensorType.getElementType()),
                      attributes)));
}

Expr GraphBuilder::sizes(ArrayRef<Dim> values) {
  return constant(DType::I64, {std::ssize(values)},
                  llvm::map_to_vector(values, [&](Dim value) {
                    return Number::ofSize(DType::I64, facts.simplify(value));
                  }));
}

Expr GraphBuilder::splat(Number value, ArrayRef<Dim> shape) {
  return broadcast(constant(value.getType(), {}, value), shape);
}

Expr GraphBuilder::splat(DType type, double value, ArrayRef<Dim> shape) {
  return splat(Number::ofReal(type, value), shape);
}

static DType getArithmeticType(Expr model) {
  return isNarrowFloat(model.getType()) ? DType::F32 : model.getType();
}

Expr GraphBuilder::like(Expr model, double value) {
  Number number = Number::ofReal(getArithmeticType(model), value);
  return graph::isTensor(model) ? splat(number) : scalar(number);
}

Expr GraphBuilder::like(Expr model, Dim value) {
  value = facts.simplify(value);
  return cast(graph::isTensor(model) ? splat(Number::ofSize(DType::I64, value))
                                     : scalar(value),
              getArithmeticType(model));
}

Expr GraphBuilder::iota(DType type, ArrayRef<Dim> shape, int64_t axis) {
  Shape line(shape.size(), dim(1));
  line[axis] = shape[axis];
  return broadcast(
      generate(line,
               [&](Index index) { return cast(scalar(index[axis]), type); }),
      shape);
}

std::optional<Number> GraphBuilder::getNumber(Value scalar) {
  if (auto op = scalar.getDefiningOp<graph::ScalarOp>())
    return Number::ofAttribute(op.getValue());
  if (auto op = scalar.getDefiningOp<dim::ValueOp>())
    return Number::ofSize(DType::I64, op.getFormula());
  if (auto op = scalar.getDefiningOp<dim::TestOp>())
    return Number::ofSize(DType::Bool,
                          select(op.getCondition(), dim(1), dim(0)));
  return std::nullopt;
}

std::optional<SmallVector<Number>> GraphBuilder::getNumbers(Value tensor) {
  return getNumbers(tensor, floatDepth);
}

std::optional<SmallVector<Number>> GraphBuilder::getNumbers(Value tensor,
                                                            unsigned depth) {
  Operation *op = tensor.getDefiningOp();
  if (!op || !graph::isTensor(tensor) || !hasAtMost(tensor, listCount))
    return std::nullopt;
  DType type = graph::getDType(tensor);
  if (graph::getTensorType(tensor).getCount().is(0))
    return SmallVector<Number>();
  if (auto constant = dyn_cast<graph::ConstantOp>(op)) {
    if (!constant.hasData())
      return std::nullopt;
    return decodeNumbers(constant.getBlob()->read(), type);
  }
  if (auto sizes = dyn_cast<graph::SizesOp>(op))
    return llvm::map_to_vector(sizes.getValues(), [&](Dim value) {
      return Number::ofSize(type, facts.simplify(value));
    });
  // Small integer tensors that can be known were folded when they were built.
  if (depth > 0 && (isFloat(type) || !hasAtMost(tensor, smallCount)))
    return evaluate(op, depth - 1);
  return std::nullopt;
}

std::optional<Number> GraphBuilder::getSplat(Value value) {
  if (!graph::isTensor(value)) {
    std::optional<Number> number = getNumber(value);
    return number && number->isConstant() ? number : std::nullopt;
  }
  auto constant = graph::skipViews(value).getDefiningOp<graph::ConstantOp>();
  DenseElementsAttr elements = constant ? constant.getElements() : nullptr;
  if (!elements || !elements.isSplat() || elements.empty())
    return std::nullopt;
  return Number::ofAttribute(
      llvm::cast<TypedAttr>(elements.getSplatValue<Attribute>()));
}

std::optional<SmallVector<Number>> GraphBuilder::evaluate(Operation *op,
                                                          unsigned depth) {
  if (!hasElements(op) && !isa<graph::UpdateOp>(op))
    return std::nullopt;
  KnownTensors known;
  for (Value tensor : getTensorsRead(op)) {
    std::optional<SmallVector<Number>> numbers = getNumbers(tensor, depth);
    if (!numbers)
      return std::nullopt;
    known[tensor] = std::move(*numbers);
  }
  return evaluateOperation(*this, op, known);
}

Expr GraphBuilder::finish(Operation *op) {
  Expr result = wrap(op->getResult(0));
  if (op->getNumResults() != 1 || !hasAtMost(result, smallCount))
    return result;
  DType type = result.getType();
  // A repeated float is more use to the optimiser than its copies.
  if (isFloat(type) && isa<graph::BroadcastOp>(op))
    return result;

  std::optional<SmallVector<Number>> numbers = result.getCount().is(0)
                                                   ? SmallVector<Number>()
                                                   : evaluate(op, floatDepth);
  if (!numbers ||
      (isFloat(type) && !llvm::all_of(*numbers, [](const Number &number) {
         return number.isConstant();
       })))
    return result;
  auto shape = llvm::map_to_vector(
      graph::getShape(result), [](Dim size) { return size.getConstantTerm(); });
  op->erase();
  return constant(type, shape, *numbers);
}
