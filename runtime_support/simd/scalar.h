// The operations of simd.h on single values, with the same meaning. Both
// operands have the same type. Nothing here has undefined behaviour.

#ifndef INGOT_SIMD_SCALAR_H
#define INGOT_SIMD_SCALAR_H

#include "ingot_runtime/core/narrow_float.h"
#include "ingot_runtime/simd/config.h"

namespace ingot_rt::INGOT_ISA {

namespace detail {

template <size_t Bytes>
struct IntegersOfSize;
template <>
struct IntegersOfSize<1> {
  using Signed = int8_t;
  using Unsigned = uint8_t;
};
template <>
struct IntegersOfSize<2> {
  using Signed = int16_t;
  using Unsigned = uint16_t;
};
template <>
struct IntegersOfSize<4> {
  using Signed = int32_t;
  using Unsigned = uint32_t;
};
template <>
struct IntegersOfSize<8> {
  using Signed = int64_t;
  using Unsigned = uint64_t;
};

template <class T>
constexpr auto AsSigned(T a) {
  return static_cast<typename IntegersOfSize<sizeof(T)>::Signed>(a);
}
template <class T>
constexpr auto AsUnsigned(T a) {
  return static_cast<typename IntegersOfSize<sizeof(T)>::Unsigned>(a);
}

// An unsigned type that integer promotion leaves alone, so that it wraps.
template <class T>
constexpr auto Wrapping(T a) {
  return AsUnsigned(a) + 0U;
}

// T if it is an integer type or bool; no match otherwise.
template <class T>
using Integer = decltype(static_cast<T>(T() & T()));

// bool if T is a number; no match otherwise.
template <class T>
using Truth = decltype(T() < T());

} // namespace detail

// Any type.

template <class T>
constexpr T Select(bool condition, T a, T b) {
  return condition ? a : b;
}
template <class T>
constexpr detail::Truth<T> Eq(T a, T b) {
  return a == b;
}
template <class T>
constexpr detail::Truth<T> Ne(T a, T b) {
  return a != b;
}
template <class T>
constexpr detail::Truth<T> Lt(T a, T b) {
  return a < b;
}
template <class T>
constexpr detail::Truth<T> Le(T a, T b) {
  return a <= b;
}
template <class T>
constexpr detail::Truth<T> Gt(T a, T b) {
  return a > b;
}
template <class T>
constexpr detail::Truth<T> Ge(T a, T b) {
  return a >= b;
}

// Integers.

template <class T>
constexpr detail::Integer<T> Add(T a, T b) {
  return static_cast<T>(detail::Wrapping(a) + detail::Wrapping(b));
}
template <class T>
constexpr detail::Integer<T> Sub(T a, T b) {
  return static_cast<T>(detail::Wrapping(a) - detail::Wrapping(b));
}
template <class T>
constexpr detail::Integer<T> Mul(T a, T b) {
  return static_cast<T>(detail::Wrapping(a) * detail::Wrapping(b));
}
template <class T>
constexpr detail::Integer<T> MulAdd(T a, T b, T c) {
  return Add(Mul(a, b), c);
}
template <class T>
constexpr detail::Integer<T> Neg(T a) {
  return Sub(T(), a);
}
template <class T>
constexpr detail::Integer<T> Abs(T a) {
  return a < T() ? Neg(a) : a;
}
template <class T>
constexpr detail::Integer<T> Min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
constexpr detail::Integer<T> Max(T a, T b) {
  return b > a ? b : a;
}
template <class T>
constexpr detail::Integer<T> And(T a, T b) {
  return static_cast<T>(a & b);
}
template <class T>
constexpr detail::Integer<T> Or(T a, T b) {
  return static_cast<T>(a | b);
}
template <class T>
constexpr detail::Integer<T> Xor(T a, T b) {
  return static_cast<T>(a ^ b);
}
template <class T>
constexpr detail::Integer<T> Not(T a) {
  return static_cast<T>(~a);
}
constexpr bool Not(bool a) { return !a; }

template <class T>
constexpr detail::Truth<T> LtUnsigned(T a, T b) {
  return detail::AsUnsigned(a) < detail::AsUnsigned(b);
}
template <class T>
constexpr detail::Truth<T> LeUnsigned(T a, T b) {
  return detail::AsUnsigned(a) <= detail::AsUnsigned(b);
}
template <class T>
constexpr detail::Truth<T> GtUnsigned(T a, T b) {
  return detail::AsUnsigned(a) > detail::AsUnsigned(b);
}
template <class T>
constexpr detail::Truth<T> GeUnsigned(T a, T b) {
  return detail::AsUnsigned(a) >= detail::AsUnsigned(b);
}
template <class T>
constexpr detail::Integer<T> MinUnsigned(T a, T b) {
  return LtUnsigned(b, a) ? b : a;
}
template <class T>
constexpr detail::Integer<T> MaxUnsigned(T a, T b) {
  return GtUnsigned(b, a) ? b : a;
}

INGOT_INLINE int32_t Clamp(int32_t a, int32_t lowest, int32_t highest) {
#if defined(__ARM_FEATURE_SAT) && defined(__GNUC__)
  // GCC often misses these instructions.
  if (__builtin_constant_p(lowest) && lowest == -128 && highest == 127)
    return int32_t(__builtin_arm_ssat(a, 8));
  if (__builtin_constant_p(lowest) && lowest == 0 && highest == 255)
    return int32_t(__builtin_arm_usat(a, 8));
#endif
  return Min(Max(a, lowest), highest);
}

// Counts are unsigned; one of the width or more shifts every bit out.
template <class T>
constexpr detail::Integer<T> ShiftLeft(T a, T count) {
  return detail::AsUnsigned(count) < 8 * sizeof(T)
             ? static_cast<T>(detail::Wrapping(a) << count)
             : T();
}
template <class T>
constexpr detail::Integer<T> ShiftRight(T a, T count) {
  return static_cast<T>(detail::AsSigned(a) >>
                        MinUnsigned(count, static_cast<T>(8 * sizeof(T) - 1)));
}
template <class T>
constexpr detail::Integer<T> ShiftRightUnsigned(T a, T count) {
  return detail::AsUnsigned(count) < 8 * sizeof(T)
             ? static_cast<T>(detail::Wrapping(a) >> count)
             : T();
}

// Quotients truncate. A divisor of 0 gives 0.
template <class T>
constexpr detail::Integer<T> DivSigned(T a, T b) {
  if (detail::AsSigned(b) == -1)
    return Neg(a);
  return b == 0 ? T()
                : static_cast<T>(detail::AsSigned(a) / detail::AsSigned(b));
}
template <class T>
constexpr detail::Integer<T> RemSigned(T a, T b) {
  if (b == 0 || detail::AsSigned(b) == -1)
    return T();
  return static_cast<T>(detail::AsSigned(a) % detail::AsSigned(b));
}
template <class T>
constexpr detail::Integer<T> DivUnsigned(T a, T b) {
  return b == 0 ? T()
                : static_cast<T>(detail::Wrapping(a) / detail::Wrapping(b));
}
template <class T>
constexpr detail::Integer<T> RemUnsigned(T a, T b) {
  return b == 0 ? T()
                : static_cast<T>(detail::Wrapping(a) % detail::Wrapping(b));
}

// A negative exponent gives the truncated reciprocal, or 0 for a base of 0.
template <class T, class Exponent>
constexpr detail::Integer<T> PowInteger(T base, Exponent exponent) {
  if (exponent < Exponent() && Abs(base) != 1)
    return T();
  T result = 1;
  for (auto bits = detail::Wrapping(exponent); bits; bits >>= 1) {
    if (bits & 1)
      result = Mul(result, base);
    base = Mul(base, base);
  }
  return result;
}

// Floats.

INGOT_INLINE float Add(float a, float b) { return a + b; }
INGOT_INLINE float Sub(float a, float b) { return a - b; }
INGOT_INLINE float Mul(float a, float b) { return a * b; }
INGOT_INLINE float Div(float a, float b) { return a / b; }
INGOT_INLINE float Neg(float a) { return -a; }
INGOT_INLINE float Min(float a, float b) { return b < a || IsNan(b) ? b : a; }
INGOT_INLINE float Max(float a, float b) { return b > a || IsNan(b) ? b : a; }
INGOT_INLINE float Abs(float a) { return INGOT_C(fabsf)(a); }
INGOT_INLINE float Sqrt(float a) { return INGOT_C(sqrtf)(a); }
INGOT_INLINE float Floor(float a) { return INGOT_C(floorf)(a); }
INGOT_INLINE float Ceil(float a) { return INGOT_C(ceilf)(a); }
INGOT_INLINE float Trunc(float a) { return INGOT_C(truncf)(a); }
INGOT_INLINE float Round(float a) { return INGOT_C(rintf)(a); }
INGOT_INLINE float MulAdd(float a, float b, float c) {
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
  return INGOT_C(fmaf)(a, b, c);
#else
  return a * b + c;
#endif
}

// Doubles.

INGOT_INLINE double Add(double a, double b) { return a + b; }
INGOT_INLINE double Sub(double a, double b) { return a - b; }
INGOT_INLINE double Mul(double a, double b) { return a * b; }
INGOT_INLINE double Div(double a, double b) { return a / b; }
INGOT_INLINE double Neg(double a) { return -a; }
INGOT_INLINE double Min(double a, double b) {
  return b < a || IsNan(b) ? b : a;
}
INGOT_INLINE double Max(double a, double b) {
  return b > a || IsNan(b) ? b : a;
}
INGOT_INLINE double Abs(double a) { return INGOT_C(fabs)(a); }
INGOT_INLINE double Sqrt(double a) { return INGOT_C(sqrt)(a); }
INGOT_INLINE double Floor(double a) { return INGOT_C(floor)(a); }
INGOT_INLINE double Ceil(double a) { return INGOT_C(ceil)(a); }
INGOT_INLINE double Trunc(double a) { return INGOT_C(trunc)(a); }
INGOT_INLINE double Round(double a) { return INGOT_C(rint)(a); }
INGOT_INLINE double MulAdd(double a, double b, double c) { return a * b + c; }
INGOT_INLINE double Exp(double x) { return INGOT_C(exp)(x); }
INGOT_INLINE double ExpM1(double x) { return INGOT_C(expm1)(x); }
INGOT_INLINE double Log(double x) { return INGOT_C(log)(x); }
INGOT_INLINE double Log1p(double x) { return INGOT_C(log1p)(x); }
INGOT_INLINE double Tanh(double x) { return INGOT_C(tanh)(x); }
INGOT_INLINE double Erf(double x) { return INGOT_C(erf)(x); }
INGOT_INLINE double Sin(double x) { return INGOT_C(sin)(x); }
INGOT_INLINE double Cos(double x) { return INGOT_C(cos)(x); }
INGOT_INLINE double Tan(double x) { return INGOT_C(tan)(x); }
INGOT_INLINE double Asin(double x) { return INGOT_C(asin)(x); }
INGOT_INLINE double Acos(double x) { return INGOT_C(acos)(x); }
INGOT_INLINE double Atan(double x) { return INGOT_C(atan)(x); }
INGOT_INLINE double Sinh(double x) { return INGOT_C(sinh)(x); }
INGOT_INLINE double Cosh(double x) { return INGOT_C(cosh)(x); }
INGOT_INLINE double Asinh(double x) { return INGOT_C(asinh)(x); }
INGOT_INLINE double Acosh(double x) { return INGOT_C(acosh)(x); }
INGOT_INLINE double Atanh(double x) { return INGOT_C(atanh)(x); }
INGOT_INLINE double Pow(double x, double y) { return INGOT_C(pow)(x, y); }
INGOT_INLINE double Fmod(double x, double y) { return INGOT_C(fmod)(x, y); }
INGOT_INLINE double Sigmoid(double x) {
  const double e = Exp(-Abs(x));
  return (x < 0 ? e : 1) / (1 + e);
}
INGOT_INLINE double Gelu(double x) {
  return 0.5 * Max(x, -40.0) * INGOT_C(erfc)(-0.7071067811865476 * x);
}
INGOT_INLINE double GeluTanh(double x) {
  return Max(x, -40.0) *
         Sigmoid(1.5957691216057308 * x * (1 + 0.044715 * x * x));
}

// Conversions.

// Truncates and saturates; NaN gives 0.
template <class To, class Float>
INGOT_INLINE To FloatToInt(Float x) {
  constexpr bool kSigned = static_cast<To>(-1) < To();
  constexpr uint64_t kHighest = ~uint64_t() >> (64 - 8 * sizeof(To) + kSigned);
  constexpr To kLowest = static_cast<To>(~kHighest);
  // A power of two, which unlike the highest value is exact.
  constexpr Float kEnd = 2 * static_cast<Float>((kHighest >> 1) + 1);
  if (x >= kEnd)
    return static_cast<To>(kHighest);
  if (x <= static_cast<Float>(kLowest))
    return kLowest;
  return IsNan(x) ? To() : static_cast<To>(x);
}

INGOT_INLINE float ToFloat(int32_t x) { return static_cast<float>(x); }
INGOT_INLINE int32_t ToInt(float x) { return FloatToInt<int32_t>(x); }
INGOT_INLINE int32_t ToNarrowInt(float x) {
  return IsNan(x) ? 0 : static_cast<int32_t>(x);
}

INGOT_INLINE int32_t BitsOf(float x) { return __builtin_bit_cast(int32_t, x); }
INGOT_INLINE int64_t BitsOf(double x) { return __builtin_bit_cast(int64_t, x); }
INGOT_INLINE float FloatOfBits(int32_t bits) {
  return __builtin_bit_cast(float, bits);
}
INGOT_INLINE double FloatOfBits(int64_t bits) {
  return __builtin_bit_cast(double, bits);
}

using ingot_rt::DecodeBF16;
using ingot_rt::DecodeF16;
using ingot_rt::EncodeBF16;
using ingot_rt::EncodeF16;

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_SCALAR_H
