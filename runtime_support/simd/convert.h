// Conversions between element types, for vectors and for single values.

#ifndef INGOT_SIMD_CONVERT_H
#define INGOT_SIMD_CONVERT_H

#include "core/narrow_float.h"
#include "simd/memory.h"
#include "simd/simd.h"

namespace ingot_rt::INGOT_ISA {

INGOT_INLINE VF ToFloat(VI v) { return {hn::ConvertTo(FloatTag(), v.raw)}; }

// Truncates and saturates; NaN gives 0.
INGOT_INLINE VI ToInt(VF v) {
  return Select(Eq(v, v), VI{hn::ConvertTo(IntTag(), v.raw)}, Splat(0));
}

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
  return __builtin_isnan(x) ? To() : static_cast<To>(x);
}

INGOT_INLINE float ToFloat(int32_t x) { return static_cast<float>(x); }
INGOT_INLINE int32_t ToInt(float x) { return FloatToInt<int32_t>(x); }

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

#endif // INGOT_SIMD_CONVERT_H
