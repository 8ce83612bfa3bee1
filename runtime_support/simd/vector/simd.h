// The vectors that all kernels compute with, and their primitive operations.
// This is the only file that includes Highway, and only this folder names it.
//
// Vectors are wrapped so that argument-dependent lookup never reaches Highway's
// operations of the same names, which treat NaN and shift counts differently.

#ifndef INGOT_SIMD_VECTOR_SIMD_H
#define INGOT_SIMD_VECTOR_SIMD_H

#include "ingot_runtime/simd/config.h"

// Highway's code, too, has a namespace for each instruction set.
#define INGOT_PASTE_EXPANDED(a, b) a##b
#define INGOT_PASTE(a, b) INGOT_PASTE_EXPANDED(a, b)
#define hwy INGOT_PASTE(ingot_hwy_, INGOT_ISA)

#ifndef HWY_NO_LIBCXX
#define HWY_NO_LIBCXX
#endif
#ifndef HWY_DISABLE_PCLMUL_AES
#define HWY_DISABLE_PCLMUL_AES
#endif
#ifndef HWY_COMPILE_ONLY_STATIC
#define HWY_COMPILE_ONLY_STATIC
#endif
// Highway's assertions, which -O0 and sanitizers turn on, call its library.
#ifndef HWY_IS_DEBUG_BUILD
#define HWY_IS_DEBUG_BUILD 0
#endif
// Where there are no vectors of a fixed size, Highway's are arrays of 16 bytes.
// On RISC-V with its vector extension, the compiler vectorises their loops.
#define HWY_BROKEN_EMU128 0
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS HWY_RVV
#endif
#include <hwy/highway.h>

// Highway silently falls back to an older target when one feature is missing.
#if defined(__AVX512VL__) && defined(__AVX512BW__) && defined(__AVX512DQ__)
static_assert(HWY_TARGET <= HWY_AVX3, "Highway chose an older target");
#elif defined(__AVX2__) && defined(__FMA__) && defined(__BMI2__)
static_assert(HWY_TARGET == HWY_AVX2, "Highway chose an older target");
#elif defined(__x86_64__)
static_assert(HWY_TARGET <= HWY_SSE2, "Highway chose no vector target");
#endif
static_assert(!HWY_HAVE_SCALABLE, "vectors must have a fixed size");

namespace ingot_rt::INGOT_ISA {

namespace hn = hwy::HWY_NAMESPACE;
using FloatTag = hn::CappedTag<float, 16>;
using IntTag = hn::RebindToSigned<FloatTag>;
using UnsignedTag = hn::RebindToUnsigned<FloatTag>;

constexpr int64_t kLanes = hn::MaxLanes(FloatTag());
constexpr bool kIsX86 = HWY_ARCH_X86;
constexpr bool kIsAvx512 = kIsX86 && HWY_TARGET <= HWY_AVX3;
constexpr bool kHasFusedMulAdd = HWY_NATIVE_FMA;
constexpr int kVectorRegisters = kIsAvx512 || HWY_ARCH_ARM_A64 ? 32 : 16;

struct VF {
  hn::Vec<FloatTag> raw;
};

// Also holds narrower data, whose upper bits are then unspecified.
struct VI {
  hn::Vec<IntTag> raw;
};

struct Mask {
  hn::Mask<FloatTag> raw;
};

namespace detail {
INGOT_INLINE Mask FromIntMask(hn::Mask<IntTag> m) {
  return {hn::RebindMask(FloatTag(), m)};
}
INGOT_INLINE hn::Mask<IntTag> IntMask(Mask m) {
  return hn::RebindMask(IntTag(), m.raw);
}
INGOT_INLINE hn::Vec<UnsignedTag> Unsigned(VI v) {
  return hn::BitCast(UnsignedTag(), v.raw);
}
INGOT_INLINE VI Signed(hn::Vec<UnsignedTag> v) {
  return {hn::BitCast(IntTag(), v)};
}
} // namespace detail

// Making vectors.

constexpr int64_t Lanes() { return kLanes; }
INGOT_INLINE VF Splat(float x) { return {hn::Set(FloatTag(), x)}; }
INGOT_INLINE VI Splat(int32_t x) { return {hn::Set(IntTag(), x)}; }
INGOT_INLINE VI Iota() { return {hn::Iota(IntTag(), 0)}; }
INGOT_INLINE Mask FirstN(int64_t n) {
  const int64_t count = n < 0 ? 0 : n > kLanes ? kLanes : n;
  return {hn::FirstN(FloatTag(), static_cast<size_t>(count))};
}
INGOT_INLINE Mask Splat(bool x) { return FirstN(x ? kLanes : 0); }
INGOT_INLINE float FirstLane(VF v) { return hn::GetLane(v.raw); }
INGOT_INLINE int32_t FirstLane(VI v) { return hn::GetLane(v.raw); }
INGOT_INLINE VI BitsOf(VF v) { return {hn::BitCast(IntTag(), v.raw)}; }
INGOT_INLINE VF FloatOfBits(VI v) { return {hn::BitCast(FloatTag(), v.raw)}; }

// Masks and bits.

INGOT_INLINE Mask And(Mask a, Mask b) { return {hn::And(a.raw, b.raw)}; }
INGOT_INLINE Mask Or(Mask a, Mask b) { return {hn::Or(a.raw, b.raw)}; }
INGOT_INLINE Mask Xor(Mask a, Mask b) { return {hn::Xor(a.raw, b.raw)}; }
INGOT_INLINE Mask Not(Mask a) { return {hn::Not(a.raw)}; }
INGOT_INLINE VI And(VI a, VI b) { return {hn::And(a.raw, b.raw)}; }
INGOT_INLINE VI Or(VI a, VI b) { return {hn::Or(a.raw, b.raw)}; }
INGOT_INLINE VI Xor(VI a, VI b) { return {hn::Xor(a.raw, b.raw)}; }
INGOT_INLINE VI Not(VI a) { return {hn::Not(a.raw)}; }

// Bit i is lane i.
INGOT_INLINE uint32_t MaskBits(Mask m) {
  return static_cast<uint32_t>(hn::BitsFromMask(FloatTag(), m.raw));
}

INGOT_INLINE VF Select(Mask m, VF a, VF b) {
  return {hn::IfThenElse(m.raw, a.raw, b.raw)};
}
INGOT_INLINE VI Select(Mask m, VI a, VI b) {
  return {hn::IfThenElse(detail::IntMask(m), a.raw, b.raw)};
}
INGOT_INLINE Mask Select(Mask m, Mask a, Mask b) {
  return Or(And(m, a), And(Not(m), b));
}

// Comparisons. Only Ne holds for NaN.

INGOT_INLINE Mask Eq(VF a, VF b) { return {hn::Eq(a.raw, b.raw)}; }
INGOT_INLINE Mask Ne(VF a, VF b) { return Not(Eq(a, b)); }
INGOT_INLINE Mask Lt(VF a, VF b) { return {hn::Lt(a.raw, b.raw)}; }
INGOT_INLINE Mask Le(VF a, VF b) { return {hn::Le(a.raw, b.raw)}; }
INGOT_INLINE Mask Gt(VF a, VF b) { return Lt(b, a); }
INGOT_INLINE Mask Ge(VF a, VF b) { return Le(b, a); }

INGOT_INLINE Mask Eq(VI a, VI b) {
  return detail::FromIntMask(hn::Eq(a.raw, b.raw));
}
INGOT_INLINE Mask Lt(VI a, VI b) {
  return detail::FromIntMask(hn::Lt(a.raw, b.raw));
}
INGOT_INLINE Mask Ne(VI a, VI b) { return Not(Eq(a, b)); }
INGOT_INLINE Mask Le(VI a, VI b) { return Not(Lt(b, a)); }
INGOT_INLINE Mask Gt(VI a, VI b) { return Lt(b, a); }
INGOT_INLINE Mask Ge(VI a, VI b) { return Le(b, a); }

INGOT_INLINE Mask LtUnsigned(VI a, VI b) {
  return {hn::RebindMask(FloatTag(),
                         hn::Lt(detail::Unsigned(a), detail::Unsigned(b)))};
}
INGOT_INLINE Mask LeUnsigned(VI a, VI b) { return Not(LtUnsigned(b, a)); }
INGOT_INLINE Mask GtUnsigned(VI a, VI b) { return LtUnsigned(b, a); }
INGOT_INLINE Mask GeUnsigned(VI a, VI b) { return LeUnsigned(b, a); }

INGOT_INLINE Mask Eq(Mask a, Mask b) { return Not(Xor(a, b)); }
INGOT_INLINE Mask Ne(Mask a, Mask b) { return Xor(a, b); }

// Float arithmetic.

INGOT_INLINE VF Add(VF a, VF b) { return {hn::Add(a.raw, b.raw)}; }
INGOT_INLINE VF Sub(VF a, VF b) { return {hn::Sub(a.raw, b.raw)}; }
INGOT_INLINE VF Mul(VF a, VF b) { return {hn::Mul(a.raw, b.raw)}; }
INGOT_INLINE VF Neg(VF a) { return {hn::Neg(a.raw)}; }
INGOT_INLINE VF Abs(VF a) { return {hn::Abs(a.raw)}; }
INGOT_INLINE VF CopySign(VF magnitude, VF sign) {
  return {hn::CopySign(magnitude.raw, sign.raw)};
}

#if HWY_ARCH_ARM_V7 || HWY_TARGET == HWY_EMU128
// Here Highway only estimates.
namespace detail {
template <class Function>
INGOT_INLINE VF MapLanes(VF a, VF b, const Function &function) {
  float x[kLanes], y[kLanes];
  hn::StoreU(a.raw, FloatTag(), x);
  hn::StoreU(b.raw, FloatTag(), y);
  for (int64_t lane = 0; lane < kLanes; ++lane)
    x[lane] = function(x[lane], y[lane]);
  return {hn::LoadU(FloatTag(), x)};
}
} // namespace detail
INGOT_INLINE VF Div(VF a, VF b) {
  return detail::MapLanes(a, b, [](float x, float y) { return x / y; });
}
INGOT_INLINE VF Sqrt(VF a) {
  return detail::MapLanes(a, a,
                          [](float x, float) { return INGOT_C(sqrtf)(x); });
}
#else
INGOT_INLINE VF Div(VF a, VF b) { return {hn::Div(a.raw, b.raw)}; }
INGOT_INLINE VF Sqrt(VF a) { return {hn::Sqrt(a.raw)}; }
#endif

namespace detail {
// Without an instruction for it, Highway's rounding loses the sign of a zero.
INGOT_INLINE VF KeepSign(VF rounded, VF a) {
  constexpr bool kRounds = (kIsX86 && HWY_TARGET <= HWY_SSE4) ||
                           HWY_ARCH_ARM_A64 || HWY_TARGET == HWY_WASM;
  return kRounds ? rounded : CopySign(rounded, a);
}
} // namespace detail

INGOT_INLINE VF Floor(VF a) { return detail::KeepSign({hn::Floor(a.raw)}, a); }
INGOT_INLINE VF Ceil(VF a) { return detail::KeepSign({hn::Ceil(a.raw)}, a); }
INGOT_INLINE VF Trunc(VF a) { return detail::KeepSign({hn::Trunc(a.raw)}, a); }
INGOT_INLINE VF Round(VF a) { return detail::KeepSign({hn::Round(a.raw)}, a); }

// a * b + c, rounded once if kHasFusedMulAdd.
INGOT_INLINE VF MulAdd(VF a, VF b, VF c) {
  return {hn::MulAdd(a.raw, b.raw, c.raw)};
}

// a * 2^n for an integer n. Only AVX-512 has an instruction for it.
INGOT_INLINE VF MulByPowerOfTwo(VF a, VF n) {
  return {hn::MulByFloorPow2(a.raw, n.raw)};
}

// These give `a` if either is NaN, which on x86 is a single instruction.
INGOT_INLINE VF AtMost(VF a, VF limit) {
  if constexpr (kIsX86)
    return {hn::Min(limit.raw, a.raw)};
  return Select(Lt(limit, a), limit, a);
}
INGOT_INLINE VF AtLeast(VF a, VF limit) {
  if constexpr (kIsX86)
    return {hn::Max(limit.raw, a.raw)};
  return Select(Gt(limit, a), limit, a);
}

// NaN passes from either side. The test of `b` folds when it is a constant.
INGOT_INLINE VF Min(VF a, VF b) { return Select(Eq(b, b), AtMost(a, b), b); }
INGOT_INLINE VF Max(VF a, VF b) { return Select(Eq(b, b), AtLeast(a, b), b); }

// Integer arithmetic, which wraps.

INGOT_INLINE VI Add(VI a, VI b) { return {hn::Add(a.raw, b.raw)}; }
INGOT_INLINE VI Sub(VI a, VI b) { return {hn::Sub(a.raw, b.raw)}; }
INGOT_INLINE VI Mul(VI a, VI b) { return {hn::Mul(a.raw, b.raw)}; }
INGOT_INLINE VI MulAdd(VI a, VI b, VI c) { return Add(Mul(a, b), c); }
INGOT_INLINE VI Neg(VI a) { return {hn::Neg(a.raw)}; }
INGOT_INLINE VI Abs(VI a) { return {hn::Abs(a.raw)}; }
INGOT_INLINE VI Min(VI a, VI b) { return {hn::Min(a.raw, b.raw)}; }
INGOT_INLINE VI Max(VI a, VI b) { return {hn::Max(a.raw, b.raw)}; }
INGOT_INLINE VI MinUnsigned(VI a, VI b) {
  return detail::Signed(hn::Min(detail::Unsigned(a), detail::Unsigned(b)));
}
INGOT_INLINE VI MaxUnsigned(VI a, VI b) {
  return detail::Signed(hn::Max(detail::Unsigned(a), detail::Unsigned(b)));
}

template <int Count>
INGOT_INLINE VI ShiftLeftBy(VI a) {
  return {hn::ShiftLeft<Count>(a.raw)};
}
template <int Count>
INGOT_INLINE VI ShiftRightBy(VI a) {
  return {hn::ShiftRight<Count>(a.raw)};
}

// Counts are unsigned; one of 32 or more shifts every bit out.
INGOT_INLINE VI ShiftLeft(VI a, VI count) {
  const VI shifted = {hn::Shl(a.raw, And(count, Splat(31)).raw)};
  return Select(LtUnsigned(count, Splat(32)), shifted, Splat(0));
}
INGOT_INLINE VI ShiftRight(VI a, VI count) {
  return {hn::Shr(a.raw, MinUnsigned(count, Splat(31)).raw)};
}
INGOT_INLINE VI ShiftRightUnsigned(VI a, VI count) {
  const VI shifted = detail::Signed(
      hn::Shr(detail::Unsigned(a), detail::Unsigned(And(count, Splat(31)))));
  return Select(LtUnsigned(count, Splat(32)), shifted, Splat(0));
}

// Across lanes.

INGOT_INLINE bool ReduceAnd(Mask m) { return hn::AllTrue(FloatTag(), m.raw); }
INGOT_INLINE bool ReduceOr(Mask m) { return !hn::AllFalse(FloatTag(), m.raw); }
INGOT_INLINE float ReduceAdd(VF v) { return hn::ReduceSum(FloatTag(), v.raw); }
INGOT_INLINE float ReduceMin(VF v) {
  return ReduceAnd(Eq(v, v)) ? hn::ReduceMin(FloatTag(), v.raw) : kNan;
}
INGOT_INLINE float ReduceMax(VF v) {
  return ReduceAnd(Eq(v, v)) ? hn::ReduceMax(FloatTag(), v.raw) : kNan;
}
INGOT_INLINE int32_t ReduceAdd(VI v) { return hn::ReduceSum(IntTag(), v.raw); }
INGOT_INLINE int32_t ReduceMin(VI v) { return hn::ReduceMin(IntTag(), v.raw); }
INGOT_INLINE int32_t ReduceMax(VI v) { return hn::ReduceMax(IntTag(), v.raw); }

// These give their result in all lanes. No lane may be NaN for the largest.
INGOT_INLINE VF SumOfLanes(VF v) { return {hn::SumOfLanes(FloatTag(), v.raw)}; }
INGOT_INLINE VF LargestLane(VF v) {
  return {hn::MaxOfLanes(FloatTag(), v.raw)};
}

// The even lanes of `low`, then those of `high`.
INGOT_INLINE VF EvenLanes(VF low, VF high) {
  return {hn::ConcatEven(FloatTag(), high.raw, low.raw)};
}

INGOT_INLINE VF OddLanes(VF low, VF high) {
  return {hn::ConcatOdd(FloatTag(), high.raw, low.raw)};
}

// Alternate lanes of `a` and `b`, from their lower or their upper halves.
INGOT_INLINE VF ZipLower(VF a, VF b) {
  return {hn::InterleaveWholeLower(FloatTag(), a.raw, b.raw)};
}
INGOT_INLINE VF ZipUpper(VF a, VF b) {
  return {hn::InterleaveWholeUpper(FloatTag(), a.raw, b.raw)};
}

namespace detail {
// Takes as many of Highway's vectors as each has lanes.
template <class V, size_t Count>
INGOT_INLINE void TransposeVectors(V (&v)[Count]) {
  const hn::DFromV<V> tag;
  // Each round rotates the bits of (vector, lane) by one place.
  INGOT_UNROLL
  for (size_t round = 1; round < Count; round *= 2) {
    V zipped[Count];
    INGOT_UNROLL
    for (size_t i = 0; i < Count / 2; ++i) {
      zipped[2 * i] = hn::InterleaveWholeLower(tag, v[i], v[i + Count / 2]);
      zipped[2 * i + 1] = hn::InterleaveWholeUpper(tag, v[i], v[i + Count / 2]);
    }
    INGOT_UNROLL
    for (size_t i = 0; i < Count; ++i)
      v[i] = zipped[i];
  }
}

template <class V>
INGOT_INLINE auto MultiplyLanes(V v) {
  // Before each step, every group of lanes holds its product in all of them.
  const auto tag = hn::DFromV<decltype(v.raw)>();
  for (int32_t group = 1; group < kLanes; group *= 2) {
    const auto partner = hn::IndicesFromVec(tag, Xor(Iota(), Splat(group)).raw);
    v = Mul(v, V{hn::TableLookupLanes(v.raw, partner)});
  }
  return FirstLane(v);
}
} // namespace detail

INGOT_INLINE float ReduceMul(VF v) { return detail::MultiplyLanes(v); }
INGOT_INLINE int32_t ReduceMul(VI v) { return detail::MultiplyLanes(v); }

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_VECTOR_SIMD_H
