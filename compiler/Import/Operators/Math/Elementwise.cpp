//===- Elementwise.cpp - Arithmetic, logic and comparisons ----------------===//

#include "compiler/Import/Operators/Support.h"

#include <cmath>

using namespace ingot;

/// Before opset 7 the second operand broadcasts only on request, and `axis`
/// says where its shape starts in that of the first.
static Expr getSecondOperand(Node &n) {
  Expr x = n.input(0), y = n.input(1);
  if (n.getOpset() >= 7)
    return y;
  n.ignore("broadcast");
  if (!n.has("axis"))
    return y;
  Shape shape = y.getShape();
  int64_t rank = x.getRank() - n.getAxis(x.getRank());
  if (y.getRank() < rank)
    shape.resize(rank, n.getBuilder().dim(1));
  return n.getBuilder().reshape(y, shape);
}

static Expr combineInputs(Node &n, Fn fn) {
  Expr result = n.input(0);
  for (Expr input : n.inputs(1))
    result = apply(fn, result, input);
  return result;
}

static Expr importPow(Node &n, GraphBuilder &b) {
  Expr base = widen(n.input(0)), exponent = getSecondOperand(n);
  DType type = base.getType();
  DType work =
      !isFloat(type) && isFloat(exponent.getType()) ? DType::F64 : type;
  return b.cast(apply(Fn::Pow, b.cast(base, work), b.cast(exponent, work)),
                type);
}

static Expr importMod(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), y = n.input(1);
  if (n.getFlag("fmod"))
    return apply(Fn::Rem, x, y);
  Expr rest = apply(Fn::Mod, x, y);
  if (!isFloat(x.getType()))
    return rest;
  // Even a zero has the sign of the divisor.
  return select(eq(rest, 0.0), select(lt(y, 0.0), b.like(rest, -0.0), 0.0),
                rest);
}

static Expr importIsInf(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  bool negative = n.getFlag("detect_negative"),
       positive = n.getFlag("detect_positive");
  if (negative && positive)
    return eq(apply(Fn::Abs, x), HUGE_VAL);
  if (negative || positive)
    return eq(x, positive ? HUGE_VAL : -HUGE_VAL);
  return b.splat(DType::Bool, 0, x.getShape());
}

static Expr importSign(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  if (!isFloat(x.getType()) && !isSigned(x.getType()))
    return min(x, 1.0);
  // A zero or a NaN passes, but not its gradient.
  Expr rest = isFloat(x.getType()) ? apply(Fn::Trunc, x) : x;
  return select(gt(x, 0.0), 1.0, select(lt(x, 0.0), -1.0, rest));
}

static Expr importErf(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  if (isFloat(x.getType()))
    return apply(Fn::Erf, x);
  return b.cast(apply(Fn::Erf, b.cast(x, DType::F64)), x.getType());
}

using Named = std::pair<StringLiteral, Fn>;

constexpr Named unaryFunctions[] = {
    {"Abs", Fn::Abs},     {"Acos", Fn::Acos},      {"Acosh", Fn::Acosh},
    {"Asin", Fn::Asin},   {"Asinh", Fn::Asinh},    {"Atan", Fn::Atan},
    {"Atanh", Fn::Atanh}, {"BitwiseNot", Fn::Not}, {"Ceil", Fn::Ceil},
    {"Cos", Fn::Cos},     {"Cosh", Fn::Cosh},      {"Exp", Fn::Exp},
    {"Floor", Fn::Floor}, {"Log", Fn::Log},        {"Neg", Fn::Neg},
    {"Not", Fn::Not},     {"Round", Fn::Round},    {"Sigmoid", Fn::Sigmoid},
    {"Sin", Fn::Sin},     {"Sinh", Fn::Sinh},      {"Sqrt", Fn::Sqrt},
    {"Tan", Fn::Tan},     {"Tanh", Fn::Tanh},      {"Expm1", Fn::ExpM1},
    {"Log1p", Fn::Log1p}};

constexpr Named binaryFunctions[] = {
    {"Add", Fn::Add},      {"And", Fn::And},        {"BitwiseAnd", Fn::And},
    {"BitwiseOr", Fn::Or}, {"BitwiseXor", Fn::Xor}, {"Div", Fn::Div},
    {"Equal", Fn::Eq},     {"Less", Fn::Lt},        {"LessOrEqual", Fn::Le},
    {"Mul", Fn::Mul},      {"Or", Fn::Or},          {"Sub", Fn::Sub},
    {"Xor", Fn::Xor}};

constexpr Named variadicFunctions[] = {
    {"Max", Fn::Max}, {"Min", Fn::Min}, {"Sum", Fn::Add}};

namespace ingot {
void addElementwiseOperators(OperatorTable &table) {
  for (auto [name, fn] : unaryFunctions)
    table.add(name,
              [fn](Node &n, GraphBuilder &) { return apply(fn, n.input(0)); });
  for (auto [name, fn] : binaryFunctions)
    table.add(name, [fn](Node &n, GraphBuilder &) {
      return apply(fn, n.input(0), getSecondOperand(n));
    });
  for (auto [name, fn] : variadicFunctions)
    table.add(name,
              [fn](Node &n, GraphBuilder &) { return combineInputs(n, fn); });

  table.add("BitShift", [](Node &n, GraphBuilder &) {
    if (!n.has("direction"))
      n.fail("lacks the attribute 'direction'");
    bool left = n.getChoice("direction", {"LEFT", "RIGHT"}) == "LEFT";
    return apply(left ? Fn::ShiftLeft : Fn::ShiftRight, n.input(0), n.input(1));
  });
  table.add("Erf", importErf);
  table.add("Greater", [](Node &n, GraphBuilder &) {
    return gt(n.input(0), getSecondOperand(n));
  });
  table.add("GreaterOrEqual",
            [](Node &n, GraphBuilder &) { return ge(n.input(0), n.input(1)); });
  table.add("IsInf", importIsInf);
  table.add("IsNaN", [](Node &n, GraphBuilder &) {
    Expr x = widen(n.input(0));
    return ne(x, x);
  });
  table.add("Mean", [](Node &n, GraphBuilder &) {
    return combineInputs(n, Fn::Add) / static_cast<double>(n.getNumInputs());
  });
  table.add("Mod", importMod)
      .note("An integer divisor of 0 gives 0, as in Div.");
  table.add("Pow", importPow);
  table.add("Reciprocal",
            [](Node &n, GraphBuilder &) { return 1.0 / n.input(0); });
  table.add("Sign", importSign);
  table.add("Where", [](Node &n, GraphBuilder &) {
    return select(n.input(0), n.input(1), n.input(2));
  });
}
} // namespace ingot
