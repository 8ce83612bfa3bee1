// Elementary functions of floats, right over the whole range: infinities, NaN,
// denormals and huge arguments. The common ones are inline; the others are in
// vector_math.cpp, so that generated code compiles quickly.
//
// The greatest errors, which test/runtime/vector_math_test.cpp holds them to:
//   Exp, Log, Pow, Fmod, Tan, Asin, Acos, Atan     2 ulp
//   the other functions, but for the Gelus         4 ulp
//   Gelu, GeluTanh                                 2 ulp of the argument
// The Gelus' defining formulas cancel below zero, and are no closer than that.
//
// Coefficients are minimax fits, each rounded to float before fitting the rest.

#ifndef INGOT_SIMD_VECTOR_MATH_H
#define INGOT_SIMD_VECTOR_MATH_H

#include "simd/simd.h"

namespace ingot_rt::INGOT_ISA {

namespace detail {

// c0 + c1 * x + c2 * x^2 + ...
template <class... Floats>
INGOT_INLINE VF Polynomial(VF x, float c0, Floats... higher) {
  if constexpr (sizeof...(higher) == 0)
    return Splat(c0);
  else
    return MulAdd(Polynomial(x, higher...), x, Splat(c0));
}

constexpr float kLog2E = 1.44269504f;
// ln 2 in two parts, of which the first has few enough bits to multiply
// exactly.
constexpr float kLn2High = 0.693359375f;
constexpr float kLn2Low = -2.12194440e-4f;

// Adding this rounds a float below 2^22 to an integer, which lands in the low
// bits of the sum.
constexpr float kRounder = 0x1.8p23f;

// x * 2^n for n = rounded - kRounder, if both x and the result are normal.
INGOT_INLINE VF AddToExponent(VF x, VF rounded) {
  return FloatOfBits(Add(BitsOf(x), ShiftLeftBy<23>(BitsOf(rounded))));
}

// x * 2^n for an integer n within 250 of zero, and x near 1.
INGOT_INLINE VF Scale(VF x, VF n) {
#if defined(__AVX512VL__) && INGOT_HOSTED
  return {hn::MulByFloorPow2(x.raw, n.raw)};
#else
  const VF half = MulAdd(n, Splat(0.5f), Splat(kRounder));
  const VF rest = Add(Sub(n, Sub(half, Splat(kRounder))), Splat(kRounder));
  return Mul(Mul(x, AddToExponent(Splat(1.0f), half)),
             AddToExponent(Splat(1.0f), rest));
#endif
}

// e^x = 2^n * (1 + fraction)
struct ExpParts {
  VF rounded; // n + kRounder
  VF n;
  VF fraction;
};

INGOT_INLINE ExpParts SplitExp(VF x) {
  const VF rounded = MulAdd(x, Splat(kLog2E), Splat(kRounder));
  const VF n = Sub(rounded, Splat(kRounder));
  const VF r = MulAdd(n, Splat(-kLn2Low), MulAdd(n, Splat(-kLn2High), x));
  const VF curve = Polynomial(r, 0.49999997f, 0.16666546f, 0.04166743f,
                              0.008366266f, 0.0013871021f);
  return {rounded, n, MulAdd(Mul(r, r), curve, r)};
}

// e^x - 1 for x within 87 of zero, or NaN.
INGOT_INLINE VF ModerateExpM1(VF x) {
  const ExpParts parts = SplitExp(x);
  const VF power = AddToExponent(Splat(1.0f), parts.rounded);
  return MulAdd(power, parts.fraction, Sub(power, Splat(1.0f)));
}

// 2^x to 3 ulp for x within 125 of zero, or NaN. Anything for other x.
INGOT_INLINE VF ModerateExp2(VF x) {
  const VF rounded = Add(x, Splat(kRounder));
  const VF n = Sub(rounded, Splat(kRounder));
  const VF mantissa = Polynomial(Sub(x, n), 1.0f, 0.693147f, 0.24022247f,
                                 0.055507112f, 0.009671296f, 0.0013269422f);
#if defined(__AVX512VL__) && INGOT_HOSTED
  return Scale(mantissa, n);
#else
  return Mul(mantissa, AddToExponent(Splat(1.0f), rounded));
#endif
}

} // namespace detail

INGOT_INLINE VF Exp(VF x) {
  // At these limits the result is already 0 and infinity.
  const auto parts =
      detail::SplitExp(AtMost(AtLeast(x, Splat(-105.0f)), Splat(89.0f)));
  return detail::Scale(Add(parts.fraction, Splat(1.0f)), parts.n);
}

INGOT_INLINE VF Sigmoid(VF x) {
  // Both sides of the fraction are scaled, so that neither is denormal.
  const VF one = Splat(0x1p32f);
  const auto parts = detail::SplitExp(AtLeast(Neg(Abs(x)), Splat(-105.0f)));
  const VF power = detail::AddToExponent(one, parts.rounded);
  const VF e = MulAdd(power, parts.fraction, power);
  return Div(Select(Lt(x, Splat(0.0f)), e, one), Add(one, e));
}

INGOT_INLINE VF Tanh(VF x) {
  const VF a = AtMost(Abs(x), Splat(10.0f));
  const VF e = detail::ModerateExpM1(Add(a, a));
  return CopySign(Div(e, Add(e, Splat(2.0f))), x);
}

INGOT_INLINE VF Erf(VF x) {
  // erf a = 1 - e^-(a + a * p(a)), which keeps its relative accuracy near 0.
  const VF a = AtMost(Abs(x), Splat(4.0f));
  const VF p = detail::Polynomial(
      a, 0.12837917f, 0.6366195f, 0.10277711f, -0.019151602f, -0.00016112166f,
      0.0016658934f, -0.0006312213f, 0.00011690874f, -9.14245e-06f);
  return CopySign(detail::ModerateExpM1(Neg(MulAdd(a, p, a))), x);
}

INGOT_INLINE VF Gelu(VF x) {
  // max(x, 0) - |x| * tail, where the polynomial is log2 of the normal
  // distribution's tail beyond |x|. Beyond 6 the tail is below 1e-9.
  const VF a = Abs(x);
  const VF tail = detail::ModerateExp2(detail::Polynomial(
      a, -1.0f, -1.1511062f, -0.4591954f, -0.052547175f, 0.007155487f,
      -0.00022210632f, -0.00014457492f, 2.9230996e-05f, -1.8672265e-06f));
  const VF positive = AtLeast(x, Splat(0.0f));
  return Select(Lt(a, Splat(6.0f)), MulAdd(Neg(a), tail, positive), positive);
}

INGOT_INLINE VF GeluTanh(VF x) {
  // x / (1 + e^-2u), for the u whose tanh the definition takes.
  const VF bounded = AtMost(AtLeast(x, Splat(-9.0f)), Splat(9.0f));
  const VF slope =
      detail::Polynomial(Mul(bounded, bounded), -2.3022082f, -0.10294324f);
  const VF e = detail::ModerateExp2(Mul(bounded, slope));
  return Select(Lt(x, Splat(-9.0f)), Splat(0.0f), Div(x, Add(e, Splat(1.0f))));
}

VF ExpM1(VF x);
VF Log(VF x);
VF Log1p(VF x);
VF Sin(VF x);
VF Cos(VF x);
VF Tan(VF x);
VF Asin(VF x);
VF Acos(VF x);
VF Atan(VF x);
VF Sinh(VF x);
VF Cosh(VF x);
VF Asinh(VF x);
VF Acosh(VF x);
VF Atanh(VF x);
VF Pow(VF x, VF y);
VF Fmod(VF x, VF y);

// A single value gives the same as a lane.

inline float Exp(float x) { return FirstLane(Exp(Splat(x))); }
inline float Sigmoid(float x) { return FirstLane(Sigmoid(Splat(x))); }
inline float Tanh(float x) { return FirstLane(Tanh(Splat(x))); }
inline float Erf(float x) { return FirstLane(Erf(Splat(x))); }
inline float Gelu(float x) { return FirstLane(Gelu(Splat(x))); }
inline float GeluTanh(float x) { return FirstLane(GeluTanh(Splat(x))); }
inline float ExpM1(float x) { return FirstLane(ExpM1(Splat(x))); }
inline float Log(float x) { return FirstLane(Log(Splat(x))); }
inline float Log1p(float x) { return FirstLane(Log1p(Splat(x))); }
inline float Sin(float x) { return FirstLane(Sin(Splat(x))); }
inline float Cos(float x) { return FirstLane(Cos(Splat(x))); }
inline float Sinh(float x) { return FirstLane(Sinh(Splat(x))); }
inline float Cosh(float x) { return FirstLane(Cosh(Splat(x))); }
inline float Asinh(float x) { return FirstLane(Asinh(Splat(x))); }
inline float Acosh(float x) { return FirstLane(Acosh(Splat(x))); }
inline float Atanh(float x) { return FirstLane(Atanh(Splat(x))); }
inline float Tan(float x) { return INGOT_C(tanf)(x); }
inline float Asin(float x) { return INGOT_C(asinf)(x); }
inline float Acos(float x) { return INGOT_C(acosf)(x); }
inline float Atan(float x) { return INGOT_C(atanf)(x); }
inline float Pow(float x, float y) { return INGOT_C(powf)(x, y); }
inline float Fmod(float x, float y) { return INGOT_C(fmodf)(x, y); }

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_VECTOR_MATH_H
