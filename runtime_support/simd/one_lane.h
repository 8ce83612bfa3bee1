// Vectors of one lane: as much as the vector maths needs, for targets without
// vectors and for the compiler's own folding.

#ifndef INGOT_SIMD_ONE_LANE_H
#define INGOT_SIMD_ONE_LANE_H

#include "ingot_runtime/simd/scalar.h"

namespace ingot_rt::INGOT_ISA {

constexpr int kLanes = 1;
#ifdef __ARM_FEATURE_FMA
constexpr bool kHasFusedMulAdd = true;
#else
constexpr bool kHasFusedMulAdd = false;
#endif

struct VF {
  float raw;
};
struct VI {
  int32_t raw;
};
using Mask = bool;

INGOT_INLINE VF Splat(float x) { return {x}; }
INGOT_INLINE VI Splat(int32_t x) { return {x}; }
INGOT_INLINE Mask Splat(bool x) { return x; }
INGOT_INLINE float FirstLane(VF v) { return v.raw; }
INGOT_INLINE uint32_t MaskBits(Mask m) { return m; }
INGOT_INLINE VI BitsOf(VF v) { return {BitsOf(v.raw)}; }
INGOT_INLINE VF FloatOfBits(VI v) { return {FloatOfBits(v.raw)}; }

INGOT_INLINE Mask Eq(VF a, VF b) { return a.raw == b.raw; }
INGOT_INLINE Mask Lt(VF a, VF b) { return a.raw < b.raw; }
INGOT_INLINE Mask Gt(VF a, VF b) { return a.raw > b.raw; }

INGOT_INLINE VF Add(VF a, VF b) { return {a.raw + b.raw}; }
INGOT_INLINE VF Sub(VF a, VF b) { return {a.raw - b.raw}; }
INGOT_INLINE VF Mul(VF a, VF b) { return {a.raw * b.raw}; }
INGOT_INLINE VF Div(VF a, VF b) { return {a.raw / b.raw}; }
INGOT_INLINE VF MulAdd(VF a, VF b, VF c) {
  return {MulAdd(a.raw, b.raw, c.raw)};
}
INGOT_INLINE VF Neg(VF a) { return {-a.raw}; }
INGOT_INLINE VF Abs(VF a) { return {Abs(a.raw)}; }
INGOT_INLINE VF Sqrt(VF a) { return {Sqrt(a.raw)}; }
INGOT_INLINE VF Floor(VF a) { return {Floor(a.raw)}; }
INGOT_INLINE VF Round(VF a) { return {Round(a.raw)}; }
INGOT_INLINE VF CopySign(VF magnitude, VF sign) {
  return {INGOT_C(copysignf)(magnitude.raw, sign.raw)};
}
// These give `a` if either is NaN.
INGOT_INLINE VF AtMost(VF a, VF limit) { return Lt(limit, a) ? limit : a; }
INGOT_INLINE VF AtLeast(VF a, VF limit) { return Gt(limit, a) ? limit : a; }

INGOT_INLINE VI Add(VI a, VI b) { return {Add(a.raw, b.raw)}; }
INGOT_INLINE VI Sub(VI a, VI b) { return {Sub(a.raw, b.raw)}; }
INGOT_INLINE VI Xor(VI a, VI b) { return {a.raw ^ b.raw}; }
INGOT_INLINE VI Not(VI a) { return {~a.raw}; }
template <int Count>
INGOT_INLINE VI ShiftLeftBy(VI a) {
  return {ShiftLeft<int32_t>(a.raw, Count)};
}
template <int Count>
INGOT_INLINE VI ShiftRightBy(VI a) {
  return {a.raw >> Count};
}

INGOT_INLINE VF ToFloat(VI v) { return {ToFloat(v.raw)}; }
INGOT_INLINE VI ToInt(VF v) { return {ToInt(v.raw)}; }
INGOT_INLINE VF Load(const float *p) { return {*p}; }
INGOT_INLINE void Store(VF v, float *p) { *p = v.raw; }

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_ONE_LANE_H
