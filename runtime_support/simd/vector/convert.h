// Conversions between the element types of vectors.

#ifndef INGOT_SIMD_VECTOR_CONVERT_H
#define INGOT_SIMD_VECTOR_CONVERT_H

#include "ingot_runtime/simd/scalar.h"
#include "ingot_runtime/simd/vector/memory.h"
#include "ingot_runtime/simd/vector/simd.h"

namespace ingot_rt::INGOT_ISA {

INGOT_INLINE VF ToFloat(VI v) { return {hn::ConvertTo(FloatTag(), v.raw)}; }

// Truncates and saturates; NaN gives 0.
INGOT_INLINE VI ToInt(VF v) {
  return Select(Eq(v, v), VI{hn::ConvertTo(IntTag(), v.raw)}, Splat(0));
}

// For a value within the range of a narrower type. NaN gives 0 in the low bits.
INGOT_INLINE VI ToNarrowInt(VF v) {
  return {hn::ConvertInRangeTo(IntTag(), v.raw)};
}

INGOT_INLINE VF DecodeBF16(VI code) {
  return FloatOfBits(ShiftLeftBy<16>(code));
}

INGOT_INLINE VI EncodeBF16(VF x) {
  const VI bits = BitsOf(x);
  const VI odd = And(ShiftRightBy<16>(bits), Splat(1));
  const VI rounded = Add(Add(bits, Splat(0x7fff)), odd);
  return ShiftRightBy<16>(Select(Eq(x, x), rounded, Or(bits, Splat(0x400000))));
}

#if (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) || HWY_ARCH_ARM_A64

INGOT_INLINE VF LoadF16(const int16_t *p) {
  const auto halves = hn::LoadU(detail::TagOf<int16_t>(), p);
  return {hn::PromoteTo(FloatTag(),
                        hn::BitCast(detail::TagOf<hwy::float16_t>(), halves))};
}

INGOT_INLINE VF DecodeF16(VI code) {
  const auto halves = hn::BitCast(detail::TagOf<hwy::float16_t>(),
                                  detail::Narrow<int16_t>(code));
  return {hn::PromoteTo(FloatTag(), halves)};
}

INGOT_INLINE VI EncodeF16(VF x) {
  const auto halves = hn::DemoteTo(detail::TagOf<hwy::float16_t>(), x.raw);
  return detail::Widen<int16_t>(hn::BitCast(detail::TagOf<int16_t>(), halves));
}

#else // Highway's emulation does not keep infinity and NaN.

INGOT_INLINE VF DecodeF16(VI code) {
  const VI magnitude = And(code, Splat(0x7fff));
  const VI rebias =
      Select(Lt(magnitude, Splat(0x7c00)), Splat(112 << 23), Splat(224 << 23));
  const VF normal = FloatOfBits(Add(ShiftLeftBy<13>(magnitude), rebias));
  const VF denormal = Mul(ToFloat(magnitude), Splat(0x1p-24f));
  return CopySign(Select(Lt(magnitude, Splat(0x400)), denormal, normal),
                  FloatOfBits(ShiftLeftBy<16>(code)));
}

INGOT_INLINE VF LoadF16(const int16_t *p) { return DecodeF16(Load(p)); }

INGOT_INLINE VI EncodeF16(VF x) {
  const VF a = AtMost(Abs(x), Splat(65536.0f));
  const VI odd = And(ShiftRightBy<13>(BitsOf(a)), Splat(1));
  const VI normal =
      ShiftRightBy<13>(Add(Add(BitsOf(a), Splat(0xfff - (112 << 23))), odd));
  // One ulp of 0.5 is the smallest denormal of float16.
  const VI denormal = Sub(BitsOf(Add(a, Splat(0.5f))), BitsOf(Splat(0.5f)));
  const VI code = Select(Lt(a, Splat(0x1p-14f)), denormal, normal);
  return Or(Select(Eq(x, x), code, Splat(0x7e00)),
            And(ShiftRightBy<16>(BitsOf(x)), Splat(0x8000)));
}

#endif

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_VECTOR_CONVERT_H
