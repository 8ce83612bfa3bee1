// Vectors of double and of int64_t. Each is two registers, and so has the lanes
// and the masks of all other vectors.

#ifndef INGOT_SIMD_VECTOR_WIDE_H
#define INGOT_SIMD_VECTOR_WIDE_H

#include "ingot_runtime/simd/vector/convert.h"

namespace ingot_rt::INGOT_ISA {

template <class T>
struct Wide {
  using Tag = hn::Repartition<T, FloatTag>;
  hn::Vec<Tag> low, high;
};

using VD = Wide<double>;
using VL = Wide<int64_t>;

namespace detail {

constexpr int64_t kHalfLanes = kLanes / 2;

template <class T>
INGOT_INLINE Mask JoinMasks(hn::Mask<typename Wide<T>::Tag> low,
                            hn::Mask<typename Wide<T>::Tag> high) {
  const VL::Tag tag;
  return FromIntMask(hn::OrderedDemote2MasksTo(
      IntTag(), tag, hn::RebindMask(tag, low), hn::RebindMask(tag, high)));
}

template <class T, bool High>
INGOT_INLINE auto HalfMask(Mask m) {
  const hn::Half<IntTag> half;
  const auto part = High ? hn::UpperHalfOfMask(half, IntMask(m))
                         : hn::LowerHalfOfMask(half, IntMask(m));
  return hn::RebindMask(typename Wide<T>::Tag(),
                        hn::PromoteMaskTo(VL::Tag(), half, part));
}

template <class T, class Narrow>
INGOT_INLINE Wide<T> Promote(Narrow v) {
  const typename Wide<T>::Tag tag;
  return {hn::PromoteLowerTo(tag, v.raw), hn::PromoteUpperTo(tag, v.raw)};
}

template <class Tag, class T>
INGOT_INLINE hn::Vec<Tag> Demote(Tag tag, Wide<T> v) {
  const hn::Half<Tag> half;
  return hn::Combine(tag, hn::DemoteTo(half, v.high),
                     hn::DemoteTo(half, v.low));
}

} // namespace detail

INGOT_INLINE VD Splat(double x) {
  return {hn::Set(VD::Tag(), x), hn::Set(VD::Tag(), x)};
}
INGOT_INLINE VL Splat(int64_t x) {
  return {hn::Set(VL::Tag(), x), hn::Set(VL::Tag(), x)};
}

#define INGOT_UNARY(Name)                                                      \
  template <class T>                                                           \
  INGOT_INLINE Wide<T> Name(Wide<T> a) {                                       \
    return {hn::Name(a.low), hn::Name(a.high)};                                \
  }
#define INGOT_BINARY(Name)                                                     \
  template <class T>                                                           \
  INGOT_INLINE Wide<T> Name(Wide<T> a, Wide<T> b) {                            \
    return {hn::Name(a.low, b.low), hn::Name(a.high, b.high)};                 \
  }
#define INGOT_COMPARISON(Name)                                                 \
  template <class T>                                                           \
  INGOT_INLINE Mask Name(Wide<T> a, Wide<T> b) {                               \
    return detail::JoinMasks<T>(hn::Name(a.low, b.low),                        \
                                hn::Name(a.high, b.high));                     \
  }

INGOT_UNARY(Abs)
INGOT_UNARY(Neg)
INGOT_UNARY(Sqrt)
INGOT_BINARY(Add)
INGOT_BINARY(And)
INGOT_BINARY(Div)
INGOT_BINARY(Mul)
INGOT_BINARY(Or)
INGOT_BINARY(Sub)
INGOT_BINARY(Xor)
INGOT_COMPARISON(Eq)
INGOT_COMPARISON(Ge)
INGOT_COMPARISON(Gt)
INGOT_COMPARISON(Le)
INGOT_COMPARISON(Lt)

#undef INGOT_UNARY
#undef INGOT_BINARY
#undef INGOT_COMPARISON

template <class T>
INGOT_INLINE Mask Ne(Wide<T> a, Wide<T> b) {
  return Not(Eq(a, b));
}

template <class T>
INGOT_INLINE Wide<T> MulAdd(Wide<T> a, Wide<T> b, Wide<T> c) {
  return {hn::MulAdd(a.low, b.low, c.low), hn::MulAdd(a.high, b.high, c.high)};
}

template <class T>
INGOT_INLINE Wide<T> Select(Mask m, Wide<T> a, Wide<T> b) {
  return {hn::IfThenElse(detail::HalfMask<T, false>(m), a.low, b.low),
          hn::IfThenElse(detail::HalfMask<T, true>(m), a.high, b.high)};
}

namespace detail {
// NaN passes from either side.
template <bool Largest, class V>
INGOT_INLINE V Extreme(V a, V b) {
  if constexpr (hwy::IsFloat<hn::TFromV<V>>())
    return hn::IfThenElse(
        hn::Or(Largest ? hn::Gt(b, a) : hn::Lt(b, a), hn::IsNaN(b)), b, a);
  else
    return Largest ? hn::Max(a, b) : hn::Min(a, b);
}
} // namespace detail

template <class T>
INGOT_INLINE Wide<T> Min(Wide<T> a, Wide<T> b) {
  return {detail::Extreme<false>(a.low, b.low),
          detail::Extreme<false>(a.high, b.high)};
}
template <class T>
INGOT_INLINE Wide<T> Max(Wide<T> a, Wide<T> b) {
  return {detail::Extreme<true>(a.low, b.low),
          detail::Extreme<true>(a.high, b.high)};
}

// Conversions, which round and saturate as those of single values do.

INGOT_INLINE VD ToDouble(VF v) { return detail::Promote<double>(v); }
INGOT_INLINE VD ToDouble(VI v) { return detail::Promote<double>(v); }
INGOT_INLINE VD ToDouble(VL v) {
  return {hn::ConvertTo(VD::Tag(), v.low), hn::ConvertTo(VD::Tag(), v.high)};
}
INGOT_INLINE VL ToLong(VI v) { return detail::Promote<int64_t>(v); }
INGOT_INLINE VL ToLong(VD v) {
  const VL::Tag tag;
  return Select(Eq(v, v),
                VL{hn::ConvertTo(tag, v.low), hn::ConvertTo(tag, v.high)},
                Splat(int64_t{0}));
}
INGOT_INLINE VL ToLong(VF v) { return ToLong(ToDouble(v)); }
INGOT_INLINE VF ToFloat(VD v) { return {detail::Demote(FloatTag(), v)}; }
INGOT_INLINE VF ToFloat(VL v) { return {detail::Demote(FloatTag(), v)}; }
INGOT_INLINE VI ToInt(VD v) {
  return Select(Eq(v, v), VI{detail::Demote(IntTag(), v)}, Splat(0));
}
// The low half of each lane.
INGOT_INLINE VI ToInt(VL v) {
  const IntTag tag;
  return {
      hn::ConcatEven(tag, hn::BitCast(tag, v.high), hn::BitCast(tag, v.low))};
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
    const auto shift = [](auto half) {
      return hn::BitCast(VD::Tag(),
                         hn::ShiftLeft<52>(hn::BitCast(VL::Tag(), half)));
    };
    result = Mul(result, VD{shift(biased.low), shift(biased.high)});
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
INGOT_INLINE Wide<T> LoadWide(const T *p) {
  const typename Wide<T>::Tag tag;
  return {hn::LoadU(tag, p), hn::LoadU(tag, p + kHalfLanes)};
}

template <class T>
INGOT_INLINE void StoreWide(Wide<T> v, T *p) {
  const typename Wide<T>::Tag tag;
  hn::StoreU(v.low, tag, p);
  hn::StoreU(v.high, tag, p + kHalfLanes);
}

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
  const typename Wide<T>::Tag tag;
  if (kIsAvx512 && stride == 1)
    return {hn::MaskedLoad(HalfMask<T, false>(m), tag, p),
            hn::MaskedLoad(HalfMask<T, true>(m), tag, p + kHalfLanes)};
  if (stride == 1 && ReduceAnd(m))
    return LoadWide(p);
  T lanes[kLanes];
  GatherWide(p, stride, MaskBits(m), lanes);
  return LoadWide(lanes);
}

template <class T>
INGOT_INLINE void StoreWide(Wide<T> v, T *p, int64_t stride, Mask m) {
  const typename Wide<T>::Tag tag;
  if (kIsAvx512 && stride == 1) {
    hn::BlendedStore(v.low, HalfMask<T, false>(m), tag, p);
    hn::BlendedStore(v.high, HalfMask<T, true>(m), tag, p + kHalfLanes);
  } else if (stride == 1 && ReduceAnd(m)) {
    StoreWide(v, p);
  } else {
    T lanes[kLanes];
    StoreWide(v, lanes);
    ScatterWide(lanes, p, stride, MaskBits(m));
  }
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
    return detail::LoadWide(p, 1, FirstN(n));                                  \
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
  detail::StoreWide(v, p, 1, FirstN(n));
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
