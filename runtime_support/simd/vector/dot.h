// Products of the narrow numbers that are packed in 32-bit lanes.

#ifndef INGOT_SIMD_VECTOR_DOT_H
#define INGOT_SIMD_VECTOR_DOT_H

#include "ingot_runtime/simd/vector/convert.h"

namespace ingot_rt::INGOT_ISA {

#if defined(__ARM_FEATURE_DOTPROD) && HWY_ARCH_ARM_A64
constexpr bool kHasDotQuads = true, kDotTakesSigned = true;
#elif defined(__AVX512VNNI__) ||                                               \
    (defined(__AVXVNNI__) && HWY_TARGET == HWY_AVX2)
constexpr bool kHasDotQuads = true, kDotTakesSigned = false;
#else
constexpr bool kHasDotQuads = false, kDotTakesSigned = false;
#endif

// Adds to each lane the products of its four bytes in `a` and in `b`, exactly.
// Those of `b` are signed, and those of `a` if kDotTakesSigned.
INGOT_INLINE VI DotQuads(VI a, VI b, VI sum) {
  // Highway uses these instructions only along with further extensions.
#if defined(__ARM_FEATURE_DOTPROD) && HWY_ARCH_ARM_A64
  return {
      hn::Vec<IntTag>(vdotq_s32(sum.raw.raw, vreinterpretq_s8_s32(a.raw.raw),
                                vreinterpretq_s8_s32(b.raw.raw)))};
#elif defined(__AVX512VNNI__)
  return {{_mm512_dpbusd_epi32(sum.raw.raw, a.raw.raw, b.raw.raw)}};
#elif defined(__AVXVNNI__) && HWY_TARGET == HWY_AVX2
  return {{_mm256_dpbusd_avx_epi32(sum.raw.raw, a.raw.raw, b.raw.raw)}};
#else
  return {hn::SumOfMulQuadAccumulate(
      IntTag(), hn::BitCast(hn::Repartition<uint8_t, IntTag>(), a.raw),
      hn::BitCast(hn::Repartition<int8_t, IntTag>(), b.raw), sum.raw)};
#endif
}

constexpr bool kHasSmallQuads =
    kIsX86 && HWY_TARGET <= HWY_SSSE3 && !kHasDotQuads;

// The same in two steps, which are quicker if kHasSmallQuads. The first adds to
// two 16-bit sums in each lane, which must not overflow.
INGOT_INLINE VI DotBytePairs(VI a, VI b, VI sums) {
  const hn::Repartition<int16_t, IntTag> halves;
  const auto pairs = hn::SatWidenMulPairwiseAdd(
      halves, hn::BitCast(hn::Repartition<uint8_t, IntTag>(), a.raw),
      hn::BitCast(hn::Repartition<int8_t, IntTag>(), b.raw));
  return {hn::BitCast(IntTag(), hn::Add(hn::BitCast(halves, sums.raw), pairs))};
}

INGOT_INLINE VI AddHalves(VI halves, VI sum) {
  const hn::Repartition<int16_t, IntTag> tag;
  return Add(sum,
             VI{hn::WidenMulPairwiseAdd(IntTag(), hn::BitCast(tag, halves.raw),
                                        hn::Set(tag, 1))});
}

// A lane of "pairs" holds two bfloat16, the first in its low half.

#ifdef __AVX512BF16__

INGOT_INLINE VF RoundToPairs(VF low, VF high) {
  return {{__builtin_bit_cast(__m512,
                              _mm512_cvtne2ps_pbh(high.raw.raw, low.raw.raw))}};
}

INGOT_INLINE VF DotPairs(VF a, VF b, VF sum) {
  return {
      {_mm512_dpbf16_ps(sum.raw.raw, __builtin_bit_cast(__m512bh, a.raw.raw),
                        __builtin_bit_cast(__m512bh, b.raw.raw))}};
}

#else

INGOT_INLINE VF RoundToPairs(VF low, VF high) {
  return FloatOfBits(Or(And(EncodeBF16(EvenLanes(low, high)), Splat(0xffff)),
                        ShiftLeftBy<16>(EncodeBF16(OddLanes(low, high)))));
}

#endif

// Element 0 or 1 of each pair.
INGOT_INLINE VF OfPair(VF pairs, int element) {
  return element == 0 ? DecodeBF16(BitsOf(pairs))
                      : FloatOfBits(And(BitsOf(pairs), Splat(~0xffff)));
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_VECTOR_DOT_H
