// The primitives of wide.h, on pairs of registers.

#ifndef INGOT_SIMD_VECTOR_WIDE_REGISTERS_H
#define INGOT_SIMD_VECTOR_WIDE_REGISTERS_H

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

namespace detail {

// The numbers whose exponent fields are the low bits of `v`.
INGOT_INLINE VD ShiftToExponent(VD v) {
  const auto shift = [](auto half) {
    return hn::BitCast(VD::Tag(),
                       hn::ShiftLeft<52>(hn::BitCast(VL::Tag(), half)));
  };
  return {shift(v.low), shift(v.high)};
}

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

} // namespace detail

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_VECTOR_WIDE_REGISTERS_H
