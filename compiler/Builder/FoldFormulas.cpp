//===- FoldFormulas.cpp - Arithmetic on elements that are sizes -----------===//
//
// Exporters compute shapes in int64, int32 and float alike. A result stays a
// formula only if the number format gives exactly that value, so each step
// records the range within which it does.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/Number.h"

#include <cmath>

using namespace ingot;

namespace {

/// The exact value of a number; the denominator is positive.
struct Fraction {
  Dim top, bottom;
};

class FormulaFolder {
public:
  FormulaFolder(MLIRContext *context, DType result, const Facts &facts)
      : context(context), result(result), facts(facts),
        exactness(Cond::get(context, true)) {}

  std::optional<Number> fold(Fn fn, ArrayRef<Number> operands);

private:
  std::optional<Number> foldIntegers(Fn fn, Dim x, Dim y, DType type);
  std::optional<Number> foldFloats(Fn fn, const Number &a, const Number &b);
  std::optional<Number> compare(Fn fn, Dim x, Dim y);

  std::optional<Fraction> getFraction(const Number &number);
  std::optional<Number> makeInteger(Dim value);
  std::optional<Number> makeBool(Cond cond);
  std::optional<Number> makeFloat(Dim top, Dim bottom);
  std::optional<Number> make(Dim value) {
    return isFloat(result) ? makeFloat(value, constant(1)) : makeInteger(value);
  }
  /// Records that `value` must be within bounds. False if it never is.
  bool limit(Dim value, int64_t lower, int64_t upper);
  Dim constant(int64_t value) { return Dim::get(context, value); }

  MLIRContext *context;
  DType result;
  const Facts &facts;
  Cond exactness;
};

} // namespace

/// Whether a float holds the fraction without rounding.
static bool isExact(const Fraction &fraction) {
  return llvm::isPowerOf2_64(fraction.bottom.getConstant().value_or(0));
}

std::optional<Fraction> FormulaFolder::getFraction(const Number &number) {
  if (!number.isConstant())
    return Fraction{number.getNumerator(), number.getDenominator()};
  // A constant such as 0.7f has too many bits for its products to be exact.
  for (int64_t bottom = 1; bottom <= 1024; bottom *= 2) {
    double top = number.getReal() * static_cast<double>(bottom);
    if (top == std::trunc(top) && std::fabs(top) <= 0x1p24)
      return Fraction{constant(static_cast<int64_t>(top)), constant(bottom)};
  }
  return std::nullopt;
}

bool FormulaFolder::limit(Dim value, int64_t lower, int64_t upper) {
  exactness = facts.simplify(exactness & ge(value, lower) & le(value, upper));
  return !exactness.isFalse();
}

std::optional<Number> FormulaFolder::makeInteger(Dim value) {
  value = facts.simplify(value);
  if (value.overflows())
    return std::nullopt;
  // A size that passes through a narrower type may be meant to wrap.
  if (result == DType::I64 ||
      (result == DType::I32 &&
       limit(value, llvm::minIntN(32), llvm::maxIntN(32))))
    return Number::ofSize(result, value);
  return std::nullopt;
}

std::optional<Number> FormulaFolder::makeBool(Cond cond) {
  return Number::ofSize(DType::Bool,
                        select(facts.simplify(cond), constant(1), constant(0)));
}

std::optional<Number> FormulaFolder::makeFloat(Dim top, Dim bottom) {
  if (isNarrowFloat(result) || top.overflows() || bottom.overflows())
    return std::nullopt;
  int64_t largest = int64_t{1} << (result == DType::F32 ? 24 : 53);
  if (!limit(top, -largest, largest))
    return std::nullopt;
  Dim quotient = facts.simplify(floorDiv(top, bottom));
  if (facts.proves(eq(quotient * bottom, top)))
    return Number::ofSize(result, quotient);
  return Number::ofRatio(result, top, bottom);
}

std::optional<Number> FormulaFolder::compare(Fn fn, Dim x, Dim y) {
  if ((x - y).overflows())
    return std::nullopt;
  if (fn == Fn::Eq || fn == Fn::Ne)
    return makeBool(fn == Fn::Eq ? eq(x, y) : ne(x, y));
  return makeBool(fn == Fn::Lt ? lt(x, y) : le(x, y));
}

std::optional<Number> FormulaFolder::foldIntegers(Fn fn, Dim x, Dim y,
                                                  DType type) {
  if (graph::isComparison(fn))
    return compare(fn, x, y);
  if (fn == Fn::Cast)
    return result == DType::Bool ? makeBool(ne(x, 0)) : make(x);
  if (type == DType::Bool) {
    if (fn == Fn::And || fn == Fn::Min)
      return makeBool(ne(x, 0) & ne(y, 0));
    if (fn == Fn::Or || fn == Fn::Max)
      return makeBool(ne(x, 0) | ne(y, 0));
    if (fn == Fn::Xor || fn == Fn::Not)
      return makeBool(fn == Fn::Not ? eq(x, 0) : ne(x, y));
    return std::nullopt;
  }
  auto unlessByZero = [&](Dim rest) {
    return makeInteger(select(facts.simplify(eq(y, 0)), constant(0), rest));
  };
  switch (fn) {
    // clang-format off
  case Fn::Add: return makeInteger(x + y);
  case Fn::Sub: return makeInteger(x - y);
  case Fn::Mul: return makeInteger(x * y);
  case Fn::Div: return makeInteger(truncDiv(x, y));
  case Fn::Rem: return unlessByZero(x - y * truncDiv(x, y));
  case Fn::Mod: return unlessByZero(mod(x, y));
  case Fn::Min: return makeInteger(min(x, y));
  case Fn::Max: return makeInteger(max(x, y));
  case Fn::Neg: return makeInteger(-x);
  case Fn::Abs: return makeInteger(max(x, -x));
  default: return std::nullopt;
    // clang-format on
  }
}

std::optional<Number> FormulaFolder::foldFloats(Fn fn, const Number &a,
                                                const Number &b) {
  std::optional<Fraction> x = getFraction(a), y = getFraction(b);
  if (!x || !y)
    return std::nullopt;

  // Rounding a quotient of exact integers never carries it across an integer.
  if (fn == Fn::Floor)
    return make(floorDiv(x->top, x->bottom));
  if (fn == Fn::Ceil)
    return make(ceilDiv(x->top, x->bottom));
  if (fn == Fn::Trunc || (fn == Fn::Cast && isInteger(result)))
    return make(truncDiv(x->top, x->bottom));
  if (!isExact(*x) || !isExact(*y))
    return std::nullopt;

  Dim bottom = max(x->bottom, y->bottom);
  Dim left = x->top * floorDiv(bottom, x->bottom);
  Dim right = y->top * floorDiv(bottom, y->bottom);
  if (graph::isComparison(fn))
    return compare(fn, left, right);
  switch (fn) {
    // clang-format off
  case Fn::Add: return makeFloat(left + right, bottom);
  case Fn::Sub: return makeFloat(left - right, bottom);
  case Fn::Mul: return makeFloat(x->top * y->top, x->bottom * y->bottom);
  case Fn::Min: return makeFloat(min(left, right), bottom);
  case Fn::Max: return makeFloat(max(left, right), bottom);
    // clang-format on
  case Fn::Div:
    if (!facts.proves(ge(right, 0)))
      return std::nullopt;
    exactness = facts.simplify(exactness & gt(right, 0));
    return exactness.isFalse() ? std::nullopt : makeFloat(left, right);
  case Fn::Cast:
    return result == DType::Bool ? makeBool(ne(left, 0))
                                 : makeFloat(left, bottom);
  default:
    return std::nullopt;
  }
}

std::optional<Number> FormulaFolder::fold(Fn fn, ArrayRef<Number> operands) {
  const Number &a = operands.front(), &b = operands.back();
  Dim x = a.getSize(context), y = b.getSize(context);
  std::optional<Number> folded;
  if (fn == Fn::Select) {
    Dim chosen = operands[1].getSize(context);
    if (a.isConstant())
      folded = a.getBits() ? operands[1] : b;
    else if (chosen && y)
      folded =
          Number::ofSize(result, facts.simplify(select(ne(x, 0), chosen, y)));
  } else if (isFloat(a.getType())) {
    folded = foldFloats(fn, a, b);
  } else if (x && y) {
    folded = foldIntegers(fn, x, y, a.getType());
  }
  if (!folded)
    return std::nullopt;
  folded->addExactness(exactness);
  return folded;
}

std::optional<Number> ingot::foldNumbers(Fn fn, DType result,
                                         ArrayRef<Number> operands,
                                         const Facts &facts) {
  const Number *formula = llvm::find_if_not(
      operands, [](const Number &number) { return number.isConstant(); });
  std::optional<Number> folded =
      formula == operands.end()
          ? foldConstants(fn, result, operands)
          : FormulaFolder(formula->getNumerator().getContext(), result, facts)
                .fold(fn, operands);
  if (folded)
    for (const Number &operand : operands)
      folded->addExactness(operand.getExactness());
  return folded;
}
