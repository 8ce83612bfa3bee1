#include "ingot_runtime/simd/rare_math.h"

namespace ingot_rt::INGOT_ISA {
namespace {

constexpr float kLn2 = 0.69314718f;

// `others`, with the lanes of `which` replaced by a scalar function's results.
template <class Function>
VF EachLane(Mask which, VF others, VF x, VF y, Function function) {
  float xs[kLanes];
  float ys[kLanes];
  float results[kLanes];
  Store(x, xs);
  Store(y, ys);
  Store(others, results);
  for (uint32_t bits = MaskBits(which); bits; bits &= bits - 1) {
    const int lane = LowestBit(bits);
    results[lane] = function(xs[lane], ys[lane]);
  }
  return Load(results);
}

VF EachLane(Mask which, VF others, VF x, float (*function)(float)) {
  return EachLane(which, others, x, x,
                  [=](float a, float) { return function(a); });
}

// sin(x - half_turns * pi), negated where bit 0 of `flip` is set.
VF ReducedSine(VF x, VF half_turns, VI flip) {
  VF r = MulAdd(half_turns, Splat(-3.14159274f), x);
  r = MulAdd(half_turns, Splat(8.74227766e-8f), r);
  r = MulAdd(half_turns, Splat(3.43024902e-15f), r);
  const VF square = Mul(r, r);
  const VF curve = detail::Polynomial(square, -0.16666658f, 0.00833303f,
                                      -0.00019806842f, 2.5994657e-06f);
  const VF sine = MulAdd(Mul(square, r), curve, r);
  return FloatOfBits(Xor(BitsOf(sine), ShiftLeftBy<31>(flip)));
}

// The lanes for which ReducedSine is not accurate enough.
Mask NeedsFullReduction(VF x) {
  return kHasFusedMulAdd ? Not(Lt(Abs(x), Splat(65536.0f))) : Splat(true);
}

// e^x / 2, also where e^x alone would overflow.
VF HalfExp(VF x) {
  const auto parts = detail::SplitExp(AtMost(x, Splat(90.0f)));
  return detail::Scale(Add(parts.fraction, Splat(1.0f)),
                       Sub(parts.n, Splat(1.0f)));
}

// From here on, x^2 + 1 and x^2 - 1 are x^2 to within rounding.
constexpr float kLarge = 8192.0f;

} // namespace

INGOT_SHARED VF ExpM1(VF x) {
  const VF moderate = detail::ModerateExpM1(AtLeast(x, Splat(-20.0f)));
  return CopySign(Select(Gt(x, Splat(20.0f)), Exp(x), moderate), x);
}

INGOT_SHARED VF Log(VF x) {
  // x = 2^n * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  const Mask denormal = Lt(x, Splat(0x1p-126f));
  const VI bits = BitsOf(Select(denormal, Mul(x, Splat(0x1p23f)), x));
  const VI exponent = ShiftRightBy<23>(Sub(bits, BitsOf(Splat(0.70710678f))));
  const VF f =
      Sub(FloatOfBits(Sub(bits, ShiftLeftBy<23>(exponent))), Splat(1.0f));
  const VF n =
      Sub(ToFloat(exponent), Select(denormal, Splat(23.0f), Splat(0.0f)));

  // log(1 + f) = 2 atanh s = 2s + s * rest, and 2s = f - s * f.
  const VF s = Div(f, Add(f, Splat(2.0f)));
  const VF square = Mul(s, s);
  const VF rest = Mul(square, detail::Polynomial(square, 0.66666776f,
                                                 0.39977583f, 0.29870808f));
  const VF small = MulAdd(s, Sub(rest, f), Mul(n, Splat(detail::kLn2Low)));
  VF result = MulAdd(n, Splat(detail::kLn2High), Add(f, small));

  result = Select(Lt(x, Splat(kInfinity)), result, x);
  result = Select(Eq(x, Splat(0.0f)), Splat(-kInfinity), result);
  return Select(Lt(x, Splat(0.0f)), Splat(kNan), result);
}

INGOT_SHARED VF Log1p(VF x) {
  // The logarithm of the rounded sum, plus the slope times what was lost.
  const VF sum = Add(x, Splat(1.0f));
  const VF lost = Div(Sub(x, Sub(sum, Splat(1.0f))), sum);
  const VF result = Add(Log(sum), Select(Eq(lost, lost), lost, Splat(0.0f)));
  return CopySign(result, x);
}

INGOT_SHARED VF Sin(VF x) {
  const VF half_turns = Round(Mul(x, Splat(0.31830989f)));
  const VF sine = ReducedSine(x, half_turns, ToInt(half_turns));
  return EachLane(NeedsFullReduction(x), Select(Eq(x, Splat(0.0f)), x, sine), x,
                  [](float a) { return INGOT_C(sinf)(a); });
}

INGOT_SHARED VF Cos(VF x) {
  const VF whole = Floor(Mul(x, Splat(0.31830989f)));
  const VF cosine = ReducedSine(x, Add(whole, Splat(0.5f)), Not(ToInt(whole)));
  return EachLane(NeedsFullReduction(x), cosine, x,
                  [](float a) { return INGOT_C(cosf)(a); });
}

INGOT_SHARED VF Sinh(VF x) {
  const VF a = Abs(x);
  const VF e = detail::ModerateExpM1(a);
  const VF moderate = Mul(Splat(0.5f), Add(e, Div(e, Add(e, Splat(1.0f)))));
  return CopySign(Select(Gt(a, Splat(20.0f)), HalfExp(a), moderate), x);
}

INGOT_SHARED VF Cosh(VF x) {
  const VF half = HalfExp(Abs(x));
  return Add(half, Div(Splat(0.25f), half));
}

INGOT_SHARED VF Asinh(VF x) {
  const VF one = Splat(1.0f);
  const VF a = Abs(x);
  const VF square = Mul(a, a);
  const Mask large = Gt(a, Splat(kLarge));
  const VF excess = Add(a, Div(square, Add(one, Sqrt(Add(square, one)))));
  return CopySign(Add(Log1p(Select(large, Sub(a, one), excess)),
                      Select(large, Splat(kLn2), Splat(0.0f))),
                  x);
}

INGOT_SHARED VF Acosh(VF x) {
  const VF t = Sub(x, Splat(1.0f));
  const Mask large = Gt(x, Splat(kLarge));
  const VF excess = Add(t, Sqrt(MulAdd(t, t, Add(t, t))));
  const VF result = Add(Log1p(Select(large, t, excess)),
                        Select(large, Splat(kLn2), Splat(0.0f)));
  return Select(Lt(t, Splat(0.0f)), Splat(kNan), result);
}

INGOT_SHARED VF Atanh(VF x) {
  const VF a = Abs(x);
  const VF twice = Log1p(Div(Add(a, a), Sub(Splat(1.0f), a)));
  return CopySign(Mul(Splat(0.5f), twice), x);
}

// These are rare in models, and left to the C library.

INGOT_SHARED VF Tan(VF x) { return EachLane(Splat(true), x, x, Tan); }
INGOT_SHARED VF Asin(VF x) { return EachLane(Splat(true), x, x, Asin); }
INGOT_SHARED VF Acos(VF x) { return EachLane(Splat(true), x, x, Acos); }
INGOT_SHARED VF Atan(VF x) { return EachLane(Splat(true), x, x, Atan); }

INGOT_SHARED VF Pow(VF x, VF y) {
  return EachLane(Splat(true), x, x, y,
                  [](float a, float b) { return Pow(a, b); });
}

INGOT_SHARED VF Fmod(VF x, VF y) {
  return EachLane(Splat(true), x, x, y,
                  [](float a, float b) { return Fmod(a, b); });
}

} // namespace ingot_rt::INGOT_ISA
