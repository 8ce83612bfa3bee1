// Vectors of double and of int64_t. They have the lanes and the masks of all
// other vectors.

#ifndef INGOT_SIMD_VECTOR_WIDE_H
#define INGOT_SIMD_VECTOR_WIDE_H

#include "ingot_runtime/simd/vector/convert.h"

#if HWY_HAVE_FLOAT64 && HWY_TARGET != HWY_EMU128
#include "ingot_runtime/simd/vector/wide_registers.h"
#else
#include "ingot_runtime/simd/vector/wide_arrays.h"
#endif

namespace ingot_rt::INGOT_ISA {

template <class T>
INGOT_INLINE Mask Ne(Wide<T> a, Wide<T> b) {
  return Not(Eq(a, b));
}

// Within 2 ulp.
INGOT_INLINE VD Exp(VD x) {
  // x = n log 2 + r. Adding kRounder leaves a whole number in the low bits.
  constexpr double kRounder = 0x1.8p52;
  x = Min(Max(x, Splat(-746.0)), Splat(710.0));
  const VD n = Sub(MulAdd(x, Splat(1.4426950408889634), Splat(kRounder)),
                   Splat(kRounder));
  VD r = MulAdd(n, Splat(-0x1.62e42feep-1), x);
  r = MulAdd(n, Splat(-0x1.a39ef35793c76p-33), r);
  // Taylor's series, from the term with 13! on.
  double factorial = 6227020800;
  VD result = Splat(1 / factorial);
  INGOT_UNROLL
  for (int power = 13; power > 0; --power) {
    factorial /= power;
    result = MulAdd(result, r, Splat(1 / factorial));
  }
  // 2^n in two factors, each of which is a normal number.
  const auto scale = [&](VD exponent) {
    const VD biased = Add(exponent, Splat(kRounder + 1023));
    result = Mul(result, detail::ShiftToExponent(biased));
  };
  const VD half = Sub(MulAdd(n, Splat(0.5), Splat(kRounder)), Splat(kRounder));
  scale(half);
  scale(Sub(n, half));
  return result;
}

INGOT_INLINE VD Sigmoid(VD x) {
  const VD e = Exp(Neg(Abs(x))), one = Splat(1.0);
  return Div(Select(Lt(x, Splat(0.0)), e, one), Add(one, e));
}

// The accesses of memory.h.

namespace detail {

template <class T>
INGOT_NOINLINE void GatherWide(const T *p, int64_t stride, uint32_t bits,
                               T *lanes) {
  for (int64_t lane = 0; lane < kLanes; ++lane)
    lanes[lane] = bits >> lane & 1 ? p[lane * stride] : T();
}

template <class T>
INGOT_NOINLINE void ScatterWide(const T *lanes, T *p, int64_t stride,
                                uint32_t bits) {
  for (; bits; bits &= bits - 1)
    p[LowestBit(bits) * stride] = lanes[LowestBit(bits)];
}

template <class T>
INGOT_INLINE Wide<T> LoadWide(const T *p, int64_t stride, Mask m) {
#if HWY_ARCH_X86
  const typename Wide<T>::Tag tag;
  if (kIsAvx512 && stride == 1)
    return {hn::MaskedLoad(HalfMask<T, false>(m), tag, p),
            hn::MaskedLoad(HalfMask<T, true>(m), tag, p + kHalfLanes)};
#endif
  if (stride == 1 && ReduceAnd(m))
    return LoadWide(p);
  T lanes[kLanes];
  GatherWide(p, stride, MaskBits(m), lanes);
  return LoadWide(lanes);
}

template <class T>
INGOT_INLINE void StoreWide(Wide<T> v, T *p, int64_t stride, Mask m) {
#if HWY_ARCH_X86
  const typename Wide<T>::Tag tag;
  if (kIsAvx512 && stride == 1) {
    hn::BlendedStore(v.low, HalfMask<T, false>(m), tag, p);
    hn::BlendedStore(v.high, HalfMask<T, true>(m), tag, p + kHalfLanes);
    return;
  }
#endif
  if (stride == 1 && ReduceAnd(m)) {
    StoreWide(v, p);
  } else {
    T lanes[kLanes];
    StoreWide(v, lanes);
    ScatterWide(lanes, p, stride, MaskBits(m));
  }
}

template <class T>
INGOT_INLINE Wide<T> LoadFirstWide(const T *p, int64_t n) {
#if HWY_ARCH_X86
  if (const typename Wide<T>::Tag tag; !kIsAvx512 && n < kLanes) {
    if (n < kHalfLanes)
      return {LoadPieces(tag, p, n), hn::Zero(tag)};
    return {hn::LoadU(tag, p), LoadPieces(tag, p + kHalfLanes, n - kHalfLanes)};
  }
#endif
  return LoadWide(p, 1, FirstN(n));
}

template <class T>
INGOT_INLINE void StoreFirstWide(Wide<T> v, T *p, int64_t n) {
#if HWY_ARCH_X86
  if (const typename Wide<T>::Tag tag; !kIsAvx512 && n < kLanes) {
    if (n < kHalfLanes)
      return StorePieces(v.low, tag, p, n);
    hn::StoreU(v.low, tag, p);
    return StorePieces(v.high, tag, p + kHalfLanes, n - kHalfLanes);
  }
#endif
  StoreWide(v, p, 1, FirstN(n));
}

template <class T, class Combine>
INGOT_INLINE T CombineLanes(Wide<T> v, const Combine &combine) {
  T lanes[kLanes];
  StoreWide(v, lanes);
  INGOT_UNROLL
  for (int64_t count = kLanes / 2; count > 0; count /= 2)
    for (int64_t lane = 0; lane < count; ++lane)
      lanes[lane] = combine(lanes[lane], lanes[lane + count]);
  return lanes[0];
}

} // namespace detail

// Plain overloads, which win over the templates for narrower types.
#define INGOT_ACCESSES(T)                                                      \
  INGOT_INLINE Wide<T> Load(const T *p) { return detail::LoadWide(p); }        \
  INGOT_INLINE Wide<T> LoadStrided(const T *p, int64_t stride, Mask m) {       \
    return detail::LoadWide(p, stride, m);                                     \
  }                                                                            \
  INGOT_INLINE Wide<T> LoadMasked(const T *p, Mask m) {                        \
    return detail::LoadWide(p, 1, m);                                          \
  }                                                                            \
  INGOT_INLINE Wide<T> LoadFirst(const T *p, int64_t n) {                      \
    return detail::LoadFirstWide(p, n);                                        \
  }
INGOT_ACCESSES(double)
INGOT_ACCESSES(int64_t)
#undef INGOT_ACCESSES

template <class T>
INGOT_INLINE void Store(Wide<T> v, T *p) {
  detail::StoreWide(v, p);
}
template <class T>
INGOT_INLINE void StoreStrided(Wide<T> v, T *p, int64_t stride, Mask m) {
  detail::StoreWide(v, p, stride, m);
}
template <class T>
INGOT_INLINE void StoreMasked(Wide<T> v, T *p, Mask m) {
  detail::StoreWide(v, p, 1, m);
}
template <class T>
INGOT_INLINE void StoreFirst(Wide<T> v, T *p, int64_t n) {
  detail::StoreFirstWide(v, p, n);
}

#define INGOT_REDUCTION(Name)                                                  \
  template <class T>                                                           \
  INGOT_INLINE T Reduce##Name(Wide<T> v) {                                     \
    return detail::CombineLanes(v, [](T a, T b) { return Name(a, b); });       \
  }
INGOT_REDUCTION(Add)
INGOT_REDUCTION(Max)
INGOT_REDUCTION(Min)
INGOT_REDUCTION(Mul)
#undef INGOT_REDUCTION

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_VECTOR_WIDE_H
