//===- BuildElementwise.cpp - Functions of elements -----------------------===//

#include "compiler/Builder/GraphBuilder.h"

using namespace ingot;

Expr ingot::widen(Expr input) {
  return isNarrowFloat(input.getType())
             ? input.getBuilder().cast(input, DType::F32)
             : input;
}

Expr GraphBuilder::createElementwise(Fn fn, DType type,
                                     ArrayRef<Expr> operands) {
  if (!graph::isTensor(operands[0])) {
    SmallVector<Number, 3> numbers;
    for (Expr operand : operands)
      if (std::optional<Number> number = getNumber(operand))
        numbers.push_back(*number);
    if (numbers.size() == operands.size()) {
      std::optional<Number> folded = foldNumbers(fn, type, numbers, facts);
      if (folded && !folded->getExactness() &&
          (folded->isConstant() || type == DType::I64 || type == DType::Bool))
        return scalar(*folded);
    }
    return wrap(
        create<graph::ElementwiseOp>(getScalarType(getContext(), type), fn,
                                     llvm::to_vector_of<Value>(operands)));
  }

  Shape shape = requireBroadcast(llvm::map_to_vector(
      operands, [](Expr operand) { return operand.getShape(); }));

  // Along an axis that every operand repeats, compute once and repeat that.
  SmallVector<Expr, 3> sources;
  Shape needed(shape.size(), dim(1));
  for (Expr operand : operands) {
    auto repeated = operand.getValue().getDefiningOp<graph::BroadcastOp>();
    Expr source = repeated ? wrap(repeated.getInput()) : operand;
    sources.push_back(source);
    for (auto [size, own, whole] : llvm::zip(
             llvm::reverse(needed), llvm::reverse(graph::getShape(source)),
             llvm::reverse(shape)))
      if (!facts.simplify(own).is(1))
        size = whole;
  }
  auto inputs = llvm::map_to_vector(
      sources, [&](Expr source) -> Value { return broadcast(source, needed); });
  return broadcast(finish(create<graph::ElementwiseOp>(
                       getTensorType(type, needed), fn, inputs)),
                   shape);
}

static bool takes(Fn fn, DType type) {
  if (type == DType::String)
    return fn == Fn::Eq || fn == Fn::Ne || fn == Fn::Select;
  if (isFloat(type))
    return fn != Fn::Not && (fn < Fn::And || fn > Fn::ShiftRight);
  return fn <= Fn::Not;
}

/// Whether `x fn constant` is `x` for every x, NaN and -0 included.
static bool isRightIdentity(Fn fn, const Number &constant) {
  DType type = constant.getType();
  switch (fn) {
  case Fn::Mul:
  case Fn::Div:
  case Fn::Pow:
    return constant.getReal() == 1;
  case Fn::Add:
    return !isFloat(type) && constant.getBits() == 0;
  case Fn::Sub:
  case Fn::Xor:
    return constant.getBits() == 0;
  case Fn::And:
  case Fn::Or:
  case Fn::Min:
  case Fn::Max:
    return constant.getBits() == Number::getIdentity(fn, type).getBits();
  default:
    return false;
  }
}

static bool commutes(Fn fn) {
  return llvm::is_contained(
      {Fn::Add, Fn::Mul, Fn::Min, Fn::Max, Fn::And, Fn::Or, Fn::Xor}, fn);
}

Expr GraphBuilder::apply(Fn fn, ArrayRef<Expr> given) {
  assert(given.size() == graph::getArity(fn) && "wrong number of operands");
  SmallVector<Expr, 3> operands(given);
  bool isSelect = fn == Fn::Select;
  if (!isSelect || operands[1].getType() != operands[2].getType())
    for (Expr &operand : operands)
      operand = widen(operand);

  DType type = operands.back().getType();
  if (operands[isSelect].getType() != type)
    fail("mixes the element types " + getName(operands[isSelect].getType()) +
         " and " + getName(type));
  if (isSelect && operands[0].getType() != DType::Bool)
    fail("needs a bool condition, not " + getName(operands[0].getType()));
  if (!takes(fn, type))
    fail("does not take the element type " + getName(type));

  auto atFullShape = [&](Expr result) {
    if (!graph::isTensor(result))
      return result;
    return broadcast(result,
                     requireBroadcast(llvm::map_to_vector(
                         operands, [](Expr x) { return x.getShape(); })));
  };
  std::optional<Number> first = getSplat(operands.front());
  std::optional<Number> last = getSplat(operands.back());
  if (isSelect && first)
    return atFullShape(operands[first->getBits() ? 1 : 2]);
  if (operands.size() == 2) {
    Expr x = operands[0];
    if (last && isRightIdentity(fn, *last))
      return atFullShape(x);
    if (first && commutes(fn) && isRightIdentity(fn, *first))
      return atFullShape(operands[1]);
    if (fn == Fn::Pow && last && last->getReal() == 2)
      return atFullShape(apply(Fn::Mul, {x, x}));
    if (fn == Fn::Pow && last && last->getReal() == 3)
      return atFullShape(apply(Fn::Mul, {apply(Fn::Mul, {x, x}), x}));
  }
  return createElementwise(fn, graph::isComparison(fn) ? DType::Bool : type,
                           operands);
}

Expr GraphBuilder::convert(Fn fn, Expr input, DType type) {
  if (fn == Fn::Narrow && !isNarrowFloat(type))
    fn = Fn::Cast;
  auto earlier = input.getValue().getDefiningOp<graph::ElementwiseOp>();
  if (input.getType() == type)
    return input;
  if (fn != Fn::Bitcast &&
      (type == DType::String || input.getType() == DType::String))
    fail("converts " + getName(input.getType()) + " to " + getName(type) +
         ", which is not supported");
  if (earlier && fn != Fn::Bitcast && earlier.getFn() == Fn::Cast) {
    Expr source = wrap(earlier.getInputs()[0]);
    if (source.getType() == DType::Bool && !isNarrowFloat(input.getType()))
      return cast(source, type);
  }
  if (fn == Fn::Bitcast && getBitWidth(input.getType()) != getBitWidth(type))
    fail("cannot reinterpret " + getName(input.getType()) + " as " +
         getName(type));
  return createElementwise(fn, type, {input});
}
