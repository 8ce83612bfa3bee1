//===- FoldScalars.cpp - Functions of constants ---------------------------===//
//
// Each is the runtime's own scalar function, so folding gives what running
// does.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/Number.h"
#include "runtime_support/simd/rare_math.h"

using namespace ingot;
namespace run = ingot_rt::folding;

#define UNARY(NAME)                                                            \
  case Fn::NAME:                                                               \
    return run::NAME(x);
#define BINARY(NAME)                                                           \
  case Fn::NAME:                                                               \
    return run::NAME(x, y);

/// The remainder with the sign of the divisor.
template <class T>
static T followDivisor(T rest, T divisor) {
  return rest != 0 && (rest < 0) != (divisor < 0) ? run::Add(rest, divisor)
                                                  : rest;
}

template <class T>
static T foldReals(Fn fn, T x, T y) {
  // clang-format off
  switch (fn) {
  BINARY(Add) BINARY(Sub) BINARY(Mul) BINARY(Div) BINARY(Pow) BINARY(Min)
  BINARY(Max) BINARY(Eq) BINARY(Ne) BINARY(Lt) BINARY(Le)
  UNARY(Neg) UNARY(Abs) UNARY(Sqrt) UNARY(Floor) UNARY(Ceil) UNARY(Round)
  UNARY(Trunc) UNARY(Exp) UNARY(ExpM1) UNARY(Log) UNARY(Log1p) UNARY(Tanh)
  UNARY(Erf) UNARY(Sigmoid) UNARY(Gelu) UNARY(GeluTanh) UNARY(Sin) UNARY(Cos)
  UNARY(Tan) UNARY(Asin) UNARY(Acos) UNARY(Atan) UNARY(Sinh) UNARY(Cosh)
  UNARY(Asinh) UNARY(Acosh) UNARY(Atanh)
  case Fn::Rem: return run::Fmod(x, y);
  case Fn::Mod: return followDivisor(run::Fmod(x, y), y);
  default: llvm_unreachable("not a function of floats");
  }
  // clang-format on
}

/// Takes extended operands, and leaves the result to be cut.
template <class T>
static T foldIntegers(Fn fn, T x, T y) {
  constexpr bool hasSign = std::is_signed_v<T>;
  // clang-format off
  switch (fn) {
  BINARY(Add) BINARY(Sub) BINARY(Mul) BINARY(Min) BINARY(Max) BINARY(And)
  BINARY(Or) BINARY(Xor) BINARY(Eq) BINARY(Ne) BINARY(Lt) BINARY(Le)
  BINARY(ShiftLeft) UNARY(Neg) UNARY(Abs) UNARY(Not)
  case Fn::ShiftRight: return hasSign ? run::ShiftRight(x, y) : run::ShiftRightUnsigned(x, y);
  case Fn::Div: return hasSign ? run::DivSigned(x, y) : run::DivUnsigned(x, y);
  case Fn::Rem: return hasSign ? run::RemSigned(x, y) : run::RemUnsigned(x, y);
  case Fn::Mod: return followDivisor(foldIntegers(Fn::Rem, x, y), y);
  case Fn::Pow: return run::PowInteger(x, y);
  default: llvm_unreachable("not a function of integers");
  }
  // clang-format on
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
    break;
  }
  if (x.getType() == DType::F64)
    return Number::ofReal(result, foldReals(fn, x.getReal(), y.getReal()));
  if (isFloat(x.getType()))
    return Number::ofReal(result,
                          foldReals<float>(fn, x.getReal(), y.getReal()));
  return Number::ofBits(result,
                        isSigned(x.getType())
                            ? foldIntegers(fn, x.getInteger(), y.getInteger())
                            : foldIntegers(fn, x.getBits(), y.getBits()));
}
