// Elementary functions of floats, right over the whole range: infinities, NaN,
// denormals and huge arguments. The common ones are inline; the others are in
// rare_math.h, so that generated code compiles quickly.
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

#include "ingot_runtime/simd/lanes.h"

namespace ingot_rt::INGOT_ISA {

namespace detail {

// c0 + c1 * x + c2 * x^2 + ...
template <class V, class... Floats>
INGOT_INLINE V Polynomial(V x, float c0, Floats... higher) {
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
template <class V>
INGOT_INLINE V AddToExponent(VF x, V rounded) {
  return FloatOfBits(Add(BitsOf(x), ShiftLeftBy<23>(BitsOf(rounded))));
}

// x * 2^n for an integer n within 250 of zero, and x near 1.
template <class V>
INGOT_INLINE V Scale(V x, V n) {
#if defined(__AVX512VL__) && INGOT_VECTORS
  return MulByPowerOfTwo(x, n);
#else
  const V half = MulAdd(n, Splat(0.5f), Splat(kRounder));
  const V rest = Add(Sub(n, Sub(half, Splat(kRounder))), Splat(kRounder));
  return Mul(Mul(x, AddToExponent(Splat(1.0f), half)),
             AddToExponent(Splat(1.0f), rest));
#endif
}

// e^x = 2^n * (1 + fraction)
template <class V>
struct ExpParts {
  V rounded; // n + the rounder
  V n;
  V fraction;
};

template <class V>
INGOT_INLINE ExpParts<V> SplitExp(V x, float rounder = kRounder) {
  const V rounded = MulAdd(x, Splat(kLog2E), Splat(rounder));
  const V n = Sub(rounded, Splat(rounder));
  const V r = MulAdd(n, Splat(-kLn2Low), MulAdd(n, Splat(-kLn2High), x));
  const V curve = Polynomial(r, 0.49999997f, 0.16666546f, 0.04166743f,
                             0.008366266f, 0.0013871021f);
  return {rounded, n, MulAdd(Mul(r, r), curve, r)};
}

// e^x - 1 for x within 87 of zero, or NaN.
template <class V>
INGOT_INLINE V ModerateExpM1(V x) {
  const ExpParts<V> parts = SplitExp(x);
  const V power = AddToExponent(Splat(1.0f), parts.rounded);
  return MulAdd(power, parts.fraction, Sub(power, Splat(1.0f)));
}

// scale * 2^x for x within a half of zero. The scale is a power of two.
template <class V>
INGOT_INLINE V Exp2Near0(V x, float scale = 1) {
  return Polynomial(x, scale, scale * 0.693147f, scale * 0.24022247f,
                    scale * 0.055507112f, scale * 0.009671296f,
                    scale * 0.0013269422f);
}

// 2^x to 3 ulp for x within 125 of zero, or NaN. Anything for other x.
template <class V>
INGOT_INLINE V ModerateExp2(V x) {
  // The low bits of the sum are then the exponent field of 2^n.
  const VF rounder = Splat(kRounder + 127);
  const V rounded = Add(x, rounder);
  const V n = Sub(rounded, rounder);
  const V mantissa = Exp2Near0(Sub(x, n));
#if defined(__AVX512VL__) && INGOT_VECTORS
  return Scale(mantissa, n);
#else
  return Mul(mantissa, FloatOfBits(ShiftLeftBy<23>(BitsOf(rounded))));
#endif
}

} // namespace detail

// `V` is VF, or a bundle of them.

template <class V>
INGOT_INLINE V Exp(V x) {
  // At these limits the result is already 0 and infinity.
  const V bounded = AtMost(AtLeast(x, Splat(-105.0f)), Splat(89.0f));
#if defined(__AVX512VL__) && INGOT_VECTORS
  const auto parts = detail::SplitExp(bounded);
  return detail::Scale(Add(parts.fraction, Splat(1.0f)), parts.n);
#else
  // The low bits are then the exponent fields of two factors of 2^n, added up.
  const auto parts = detail::SplitExp(bounded, detail::kRounder + 2 * 127);
  const auto both = BitsOf(parts.rounded), half = ShiftRightBy<1>(both);
  const V first = FloatOfBits(ShiftLeftBy<23>(half));
  return Mul(MulAdd(parts.fraction, first, first),
             FloatOfBits(ShiftLeftBy<23>(Sub(both, half))));
#endif
}

template <class V>
INGOT_INLINE V Sigmoid(V x) {
  // Both sides of the fraction are scaled, so that neither is denormal.
  const VF one = Splat(0x1p32f);
  const auto parts = detail::SplitExp(AtLeast(Neg(Abs(x)), Splat(-105.0f)));
  const V power = detail::AddToExponent(one, parts.rounded);
  const V e = MulAdd(power, parts.fraction, power);
  return Div(Select(Lt(x, Splat(0.0f)), e, one), Add(one, e));
}

template <class V>
INGOT_INLINE V Tanh(V x) {
  const V a = AtMost(Abs(x), Splat(10.0f));
  const V e = detail::ModerateExpM1(Add(a, a));
  return CopySign(Div(e, Add(e, Splat(2.0f))), x);
}

template <class V>
INGOT_INLINE V Erf(V x) {
  // erf a = 1 - e^-(a + a * p(a)), which keeps its relative accuracy near 0.
  const V a = AtMost(Abs(x), Splat(4.0f));
  const V p = detail::Polynomial(a, 0.12837917f, 0.6366195f, 0.10277711f,
                                 -0.019151602f, -0.00016112166f, 0.0016658934f,
                                 -0.0006312213f, 0.00011690874f, -9.14245e-06f);
  return CopySign(detail::ModerateExpM1(Neg(MulAdd(a, p, a))), x);
}

template <class V>
INGOT_INLINE V Gelu(V x) {
  // max(x, 0) - |x| * tail, where the polynomial is log2 of the normal
  // distribution's tail beyond |x|. Beyond 6 the tail is below 1e-9.
  const V a = Abs(x);
  const V tail = detail::ModerateExp2(detail::Polynomial(
      a, -1.0f, -1.1511062f, -0.4591954f, -0.052547175f, 0.007155487f,
      -0.00022210632f, -0.00014457492f, 2.9230996e-05f, -1.8672265e-06f));
  const V positive = AtLeast(x, Splat(0.0f));
  return Select(Lt(a, Splat(6.0f)), MulAdd(Neg(a), tail, positive), positive);
}

template <class V>
INGOT_INLINE V GeluTanh(V x) {
  // x / (1 + e^-2u), for the u whose tanh the definition takes.
  const V bounded = AtMost(AtLeast(x, Splat(-9.0f)), Splat(9.0f));
  const V slope =
      detail::Polynomial(Mul(bounded, bounded), -2.3022082f, -0.10294324f);
  const V e = detail::ModerateExp2(Mul(bounded, slope));
  return Select(Lt(x, Splat(-9.0f)), Splat(0.0f), Div(x, Add(e, Splat(1.0f))));
}

// A single value gives the same as a lane.

inline float Exp(float x) { return FirstLane(Exp(Splat(x))); }
inline float Sigmoid(float x) { return FirstLane(Sigmoid(Splat(x))); }
inline float Tanh(float x) { return FirstLane(Tanh(Splat(x))); }
inline float Erf(float x) { return FirstLane(Erf(Splat(x))); }
inline float Gelu(float x) { return FirstLane(Gelu(Splat(x))); }
inline float GeluTanh(float x) { return FirstLane(GeluTanh(Splat(x))); }

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_VECTOR_MATH_H
