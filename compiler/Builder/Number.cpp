//===- Number.cpp - Elements known at compile time ------------------------===//

#include "compiler/Builder/Number.h"

#include "runtime_support/core/narrow_float.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

using namespace ingot;

static uint64_t encode(DType type, double value) {
  auto single = static_cast<float>(value);
  switch (type) {
  case DType::F64:
    return std::bit_cast<uint64_t>(value);
#define NARROW(NAME)                                                           \
  case DType::NAME:                                                            \
    return ingot_rt::Encode##NAME(single);
    NARROW(F16)
    NARROW(BF16)
    NARROW(F8E4M3FN)
    NARROW(F8E4M3FNUZ)
    NARROW(F8E5M2)
    NARROW(F8E5M2FNUZ)
    NARROW(F8E8M0)
    NARROW(F4E2M1)
#undef NARROW
  default:
    return std::bit_cast<uint32_t>(single);
  }
}

static double decode(DType type, uint64_t bits) {
  switch (type) {
  case DType::F64:
    return std::bit_cast<double>(bits);
#define NARROW(NAME, STORAGE)                                                  \
  case DType::NAME:                                                            \
    return ingot_rt::Decode##NAME(static_cast<STORAGE>(bits));
    NARROW(F16, int16_t)
    NARROW(BF16, int16_t)
    NARROW(F8E4M3FN, int8_t)
    NARROW(F8E4M3FNUZ, int8_t)
    NARROW(F8E5M2, int8_t)
    NARROW(F8E5M2FNUZ, int8_t)
    NARROW(F8E8M0, int8_t)
    NARROW(F4E2M1, int8_t)
#undef NARROW
  default:
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  }
}

/// Saturates at 32 or 64 bits. Narrower types wrap from int32, as they do in
/// other runtimes.
static uint64_t truncateToInteger(DType type, double value) {
  unsigned width = getBitWidth(type);
  llvm::APSInt result(std::max(width, 32U), width >= 32 && !isSigned(type));
  bool exact = false;
  APFloat(value).convertToInteger(result, APFloat::rmTowardZero, &exact);
  return result.getZExtValue();
}

Number Number::ofBits(DType type, uint64_t bits) {
  Number number;
  number.type = type;
  number.bits = bits & llvm::maskTrailingOnes<uint64_t>(getBitWidth(type));
  return number;
}

Number Number::ofInteger(DType type, int64_t value) {
  if (type == DType::F64)
    return ofReal(type, static_cast<double>(value));
  if (isFloat(type))
    return ofReal(type, static_cast<float>(value));
  return ofBits(type, type == DType::Bool ? value != 0 : value);
}

Number Number::ofReal(DType type, double value) {
  if (type == DType::Bool)
    return ofBits(type, value != 0);
  return ofBits(type, isFloat(type) ? encode(type, value)
                                    : truncateToInteger(type, value));
}

Number Number::ofSize(DType type, Dim value) {
  return ofRatio(type, value, Dim::get(value.getContext(), 1));
}

Number Number::ofRatio(DType type, Dim numerator, Dim denominator) {
  std::optional<int64_t> top = numerator.getConstant();
  std::optional<int64_t> bottom = denominator.getConstant();
  if (top && bottom == 1)
    return ofInteger(type, *top);
  if (top && bottom)
    return ofReal(type,
                  static_cast<double>(*top) / static_cast<double>(*bottom));
  Number number;
  number.type = type;
  number.numerator = numerator;
  number.denominator = denominator;
  return number;
}

Number Number::ofAttribute(TypedAttr value) {
  APInt bits = isa<FloatAttr>(value)
                   ? cast<FloatAttr>(value).getValue().bitcastToAPInt()
                   : cast<IntegerAttr>(value).getValue();
  return ofBits(getDTypeOfScalar(value.getType()).value_or(DType::I64),
                bits.getZExtValue());
}

Number Number::getIdentity(Fn fn, DType type) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  uint64_t signBit = isSigned(type) ? 1ULL << (getBitWidth(type) - 1) : 0;
  switch (fn) {
  case Fn::Mul:
    return ofInteger(type, 1);
  case Fn::And:
    return ofInteger(type, -1);
  case Fn::Min:
    return isFloat(type) ? ofReal(type, infinity) : ofBits(type, ~signBit);
  case Fn::Max:
    return isFloat(type) ? ofReal(type, -infinity) : ofBits(type, signBit);
  default:
    return ofInteger(type, 0);
  }
}

int64_t Number::getInteger() const {
  return isSigned(type) ? llvm::SignExtend64(bits, getBitWidth(type))
                        : static_cast<int64_t>(bits);
}

double Number::getReal() const {
  if (isFloat(type))
    return decode(type, bits);
  return isSigned(type) ? static_cast<double>(getInteger())
                        : static_cast<double>(bits);
}

TypedAttr Number::getAttribute(MLIRContext *context) const {
  Type scalar = getScalarType(context, type);
  APInt value(getBitWidth(type), bits);
  if (auto real = dyn_cast<FloatType>(scalar))
    return FloatAttr::get(scalar, APFloat(real.getFloatSemantics(), value));
  return IntegerAttr::get(scalar, value);
}

Dim Number::getSize(MLIRContext *context) const {
  if (isFloat(type) || (type == DType::U64 && getInteger() < 0))
    return {};
  return numerator ? numerator : Dim::get(context, getInteger());
}

void Number::addExactness(Cond cond) {
  if (cond && !cond.isTrue())
    exactness = exactness ? exactness & cond : cond;
}

static double foldReals(Fn fn, double x, double y) {
  switch (fn) {
    // clang-format off
  case Fn::Add: return x + y;
  case Fn::Sub: return x - y;
  case Fn::Mul: return x * y;
  case Fn::Div: return x / y;
  case Fn::Rem: return std::fmod(x, y);
  case Fn::Pow: return std::pow(x, y);
  case Fn::Min: return std::isnan(x) || x < y ? x : y;
  case Fn::Max: return std::isnan(x) || x > y ? x : y;
  case Fn::Eq: return x == y;
  case Fn::Ne: return x != y;
  case Fn::Lt: return x < y;
  case Fn::Le: return x <= y;
  case Fn::Neg: return -x;
  case Fn::Abs: return std::fabs(x);
  case Fn::Sqrt: return std::sqrt(x);
  case Fn::Floor: return std::floor(x);
  case Fn::Ceil: return std::ceil(x);
  case Fn::Round: return std::nearbyint(x);
  case Fn::Trunc: return std::trunc(x);
  case Fn::Exp: return std::exp(x);
  case Fn::ExpM1: return std::expm1(x);
  case Fn::Log: return std::log(x);
  case Fn::Log1p: return std::log1p(x);
  case Fn::Tanh: return std::tanh(x);
  case Fn::Erf: return std::erf(x);
  case Fn::Sigmoid: return 1 / (1 + std::exp(-x));
  case Fn::Gelu: return x / 2 * std::erfc(-x / std::numbers::sqrt2);
  case Fn::Sin: return std::sin(x);
  case Fn::Cos: return std::cos(x);
  case Fn::Tan: return std::tan(x);
  case Fn::Asin: return std::asin(x);
  case Fn::Acos: return std::acos(x);
  case Fn::Atan: return std::atan(x);
  case Fn::Sinh: return std::sinh(x);
  case Fn::Cosh: return std::cosh(x);
  case Fn::Asinh: return std::asinh(x);
  case Fn::Acosh: return std::acosh(x);
  case Fn::Atanh: return std::atanh(x);
    // clang-format on
  case Fn::GeluTanh: {
    double inner = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
    return x / 2 * (1 + std::tanh(inner));
  }
  case Fn::Mod: {
    double rest = std::fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
  }
  default:
    llvm_unreachable("not a function of floats");
  }
}

static uint64_t raise(uint64_t base, uint64_t exponent) {
  uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base)
    if (exponent & 1)
      result *= base;
  return result;
}

/// Works modulo 2^64 on extended operands.
static uint64_t foldIntegers(Fn fn, DType type, int64_t x, int64_t y) {
  auto a = static_cast<uint64_t>(x), b = static_cast<uint64_t>(y);
  bool hasSign = isSigned(type);
  bool less = hasSign ? x < y : a < b;
  bool shiftsOut = b >= getBitWidth(type);
  switch (fn) {
    // clang-format off
  case Fn::Add: return a + b;
  case Fn::Sub: return a - b;
  case Fn::Mul: return a * b;
  case Fn::Min: return less ? a : b;
  case Fn::Max: return less ? b : a;
  case Fn::And: return a & b;
  case Fn::Or: return a | b;
  case Fn::Xor: return a ^ b;
  case Fn::Eq: return a == b;
  case Fn::Ne: return a != b;
  case Fn::Lt: return less;
  case Fn::Le: return less || a == b;
  case Fn::Neg: return -a;
  case Fn::Abs: return hasSign && x < 0 ? -a : a;
  case Fn::Not: return ~a;
  case Fn::ShiftLeft: return shiftsOut ? 0 : a << b;
    // clang-format on
  case Fn::ShiftRight:
    if (hasSign)
      return x >> (shiftsOut ? 63 : b);
    return shiftsOut ? 0 : a >> b;
  case Fn::Div:
    if (b == 0 || !hasSign)
      return b == 0 ? 0 : a / b;
    return y == -1 ? -a : x / y;
  case Fn::Rem:
  case Fn::Mod:
    if (b == 0 || !hasSign)
      return b == 0 ? 0 : a % b;
    if (y == -1)
      return 0;
    return fn == Fn::Mod && x % y != 0 && (x < 0) != (y < 0) ? x % y + y
                                                             : x % y;
  case Fn::Pow:
    return hasSign && y < 0 && x != 1 && x != -1 ? 0 : raise(a, b);
  default:
    llvm_unreachable("not a function of integers");
  }
}

Number ingot::foldConstants(Fn fn, DType result, ArrayRef<Number> operands) {
  const Number &x = operands.front(), &y = operands.back();
  switch (fn) {
  case Fn::Select:
    return x.getBits() ? operands[1] : y;
  case Fn::Bitcast:
    return Number::ofBits(result, x.getBits());
  case Fn::Cast:
  case Fn::Narrow:
    if (isFloat(x.getType()) || (isFloat(result) && !isSigned(x.getType())))
      return Number::ofReal(result, x.getReal());
    return Number::ofInteger(result, x.getInteger());
  default:
    if (isFloat(x.getType()))
      return Number::ofReal(result, foldReals(fn, x.getReal(), y.getReal()));
    return Number::ofBits(
        result, foldIntegers(fn, x.getType(), x.getInteger(), y.getInteger()));
  }
}
