// The primitives of wide.h, lane by lane, for a target without vectors of
// double.

#ifndef INGOT_SIMD_VECTOR_WIDE_ARRAYS_H
#define INGOT_SIMD_VECTOR_WIDE_ARRAYS_H

#include "ingot_runtime/simd/vector/convert.h"

namespace ingot_rt::INGOT_ISA {

template <class T>
struct Wide {
  T lanes[kLanes];
};

using VD = Wide<double>;
using VL = Wide<int64_t>;

namespace detail {

template <class T, class Function>
INGOT_INLINE Wide<T> MakeWide(const Function &function) {
  Wide<T> result;
  for (int lane = 0; lane < kLanes; ++lane)
    result.lanes[lane] = T(function(lane));
  return result;
}

template <class To, class From>
INGOT_INLINE Wide<To> ConvertWide(const From *lanes) {
  return MakeWide<To>([&](int lane) { return lanes[lane]; });
}

template <class To, class Tag>
INGOT_INLINE Wide<To> Promote(Tag tag, hn::Vec<Tag> v) {
  hn::TFromD<Tag> lanes[kLanes];
  hn::StoreU(v, tag, lanes);
  return ConvertWide<To>(lanes);
}

template <class Tag, class T>
INGOT_INLINE hn::Vec<Tag> Demote(Tag tag, Wide<T> v) {
  return hn::LoadU(tag, ConvertWide<hn::TFromD<Tag>>(v.lanes).lanes);
}

// Integers wrap.
INGOT_INLINE double Operand(double x) { return x; }
INGOT_INLINE uint64_t Operand(int64_t x) { return uint64_t(x); }
INGOT_INLINE double Magnitude(double x) { return INGOT_C(fabs)(x); }
INGOT_INLINE uint64_t Magnitude(int64_t x) {
  return x < 0 ? -Operand(x) : Operand(x);
}

INGOT_INLINE VD ShiftToExponent(VD v) {
  return MakeWide<double>([&](int lane) {
    return __builtin_bit_cast(
        double, __builtin_bit_cast(uint64_t, v.lanes[lane]) << 52);
  });
}

template <class T>
INGOT_INLINE Wide<T> LoadWide(const T *p) {
  return ConvertWide<T>(p);
}

template <class T>
INGOT_INLINE void StoreWide(Wide<T> v, T *p) {
  for (int lane = 0; lane < kLanes; ++lane)
    p[lane] = v.lanes[lane];
}

} // namespace detail

INGOT_INLINE VD Splat(double x) {
  return detail::MakeWide<double>([&](int) { return x; });
}
INGOT_INLINE VL Splat(int64_t x) {
  return detail::MakeWide<int64_t>([&](int) { return x; });
}

#define INGOT_UNARY(Name, result)                                              \
  template <class T>                                                           \
  INGOT_INLINE Wide<T> Name(Wide<T> v) {                                       \
    return detail::MakeWide<T>([&](int lane) {                                 \
      const T a = v.lanes[lane];                                               \
      return result;                                                           \
    });                                                                        \
  }
#define INGOT_BINARY(Name, result)                                             \
  template <class T>                                                           \
  INGOT_INLINE Wide<T> Name(Wide<T> v, Wide<T> w) {                            \
    return detail::MakeWide<T>([&](int lane) {                                 \
      const T a = v.lanes[lane], b = w.lanes[lane];                            \
      return result;                                                           \
    });                                                                        \
  }
#define INGOT_COMPARISON(Name, relation)                                       \
  template <class T>                                                           \
  INGOT_INLINE Mask Name(Wide<T> v, Wide<T> w) {                               \
    const auto holds = detail::MakeWide<int32_t>(                              \
        [&](int lane) { return v.lanes[lane] relation w.lanes[lane]; });       \
    return Eq(VI{hn::LoadU(IntTag(), holds.lanes)}, Splat(1));                 \
  }

INGOT_UNARY(Abs, detail::Magnitude(a))
INGOT_UNARY(Neg, -detail::Operand(a))
INGOT_UNARY(Sqrt, INGOT_C(sqrt)(a))
INGOT_BINARY(Add, detail::Operand(a) + detail::Operand(b))
INGOT_BINARY(And, (a & b))
INGOT_BINARY(Div, a / b)
INGOT_BINARY(Max, b > a || IsNan(b) ? b : a)
INGOT_BINARY(Min, b < a || IsNan(b) ? b : a)
INGOT_BINARY(Mul, detail::Operand(a) * detail::Operand(b))
INGOT_BINARY(Or, a | b)
INGOT_BINARY(Sub, detail::Operand(a) - detail::Operand(b))
INGOT_BINARY(Xor, a ^ b)
INGOT_COMPARISON(Eq, ==)
INGOT_COMPARISON(Ge, >=)
INGOT_COMPARISON(Gt, >)
INGOT_COMPARISON(Le, <=)
INGOT_COMPARISON(Lt, <)

#undef INGOT_UNARY
#undef INGOT_BINARY
#undef INGOT_COMPARISON

template <class T>
INGOT_INLINE Wide<T> MulAdd(Wide<T> a, Wide<T> b, Wide<T> c) {
  return Add(Mul(a, b), c);
}

template <class T>
INGOT_INLINE Wide<T> Select(Mask m, Wide<T> a, Wide<T> b) {
  const uint32_t bits = MaskBits(m);
  return detail::MakeWide<T>([&](int lane) {
    return bits >> lane & 1 ? a.lanes[lane] : b.lanes[lane];
  });
}

// Conversions, which round and saturate as those of single values do.

INGOT_INLINE VD ToDouble(VF v) {
  return detail::Promote<double>(FloatTag(), v.raw);
}
INGOT_INLINE VD ToDouble(VI v) {
  return detail::Promote<double>(IntTag(), v.raw);
}
INGOT_INLINE VD ToDouble(VL v) { return detail::ConvertWide<double>(v.lanes); }
INGOT_INLINE VL ToLong(VI v) {
  return detail::Promote<int64_t>(IntTag(), v.raw);
}
INGOT_INLINE VL ToLong(VD v) {
  return detail::MakeWide<int64_t>([&](int lane) {
    const double x = v.lanes[lane];
    return IsNan(x)       ? 0
           : x >= 0x1p63  ? INT64_MAX
           : x <= -0x1p63 ? INT64_MIN
                          : int64_t(x);
  });
}
INGOT_INLINE VL ToLong(VF v) { return ToLong(ToDouble(v)); }
INGOT_INLINE VF ToFloat(VD v) { return {detail::Demote(FloatTag(), v)}; }
INGOT_INLINE VF ToFloat(VL v) { return {detail::Demote(FloatTag(), v)}; }
// The low half of each lane.
INGOT_INLINE VI ToInt(VL v) { return {detail::Demote(IntTag(), v)}; }
INGOT_INLINE VI ToInt(VD v) {
  return ToInt(Min(Max(ToLong(v), Splat(int64_t{INT32_MIN})),
                   Splat(int64_t{INT32_MAX})));
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_VECTOR_WIDE_ARRAYS_H
