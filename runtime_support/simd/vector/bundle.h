// A few vectors that go through each operation together.
//
// An elementary function is one long chain of dependent instructions, and a
// processor looks too little ahead to overlap enough turns of a loop over it. A
// sum is one chain throughout. A bundle interleaves several chains. Each lane
// gives what it would in a vector.

#ifndef INGOT_SIMD_VECTOR_BUNDLE_H
#define INGOT_SIMD_VECTOR_BUNDLE_H

#include "ingot_runtime/simd/vector/convert.h"
#include "ingot_runtime/simd/vector/memory.h"

namespace ingot_rt::INGOT_ISA {

constexpr int kBundleVectors = kLanes > 8 ? 2 : 4;
constexpr int64_t BundleLanes() { return kBundleVectors * kLanes; }

template <class V>
struct Bundle {
  Bundle() = default;
  INGOT_INLINE Bundle(V all) {
    INGOT_UNROLL
    for (V &part : parts)
      part = all;
  }

  V parts[kBundleVectors];
};

namespace detail {

template <class V>
constexpr bool kIsBundle = false;
template <class V>
constexpr bool kIsBundle<Bundle<V>> = true;

template <class V>
INGOT_INLINE V Part(V all, int) {
  return all;
}
template <class V>
INGOT_INLINE V Part(const Bundle<V> &bundle, int i) {
  return bundle.parts[i];
}

// Makes each part seem to depend on all. A compiler would otherwise finish one
// chain before it starts the next, to save registers.
template <class V>
INGOT_INLINE void KeepInStep(Bundle<V> &bundle) {
#if defined(__GNUC__) && (HWY_ARCH_X86_64 || HWY_ARCH_ARM_A64)
#if HWY_ARCH_X86_64
#define INGOT_PART(i) "+v"(bundle.parts[i].raw.raw)
#else
#define INGOT_PART(i) "+w"(bundle.parts[i].raw.raw)
#endif
  if constexpr (kBundleVectors == 2)
    asm("" : INGOT_PART(0), INGOT_PART(1));
  else
    asm("" : INGOT_PART(0), INGOT_PART(1), INGOT_PART(2), INGOT_PART(3));
#undef INGOT_PART
#else
  static_cast<void>(bundle);
#endif
}

} // namespace detail

// Lets an operation on vectors take a bundle for any of them.
#define INGOT_FOR_BUNDLES(Name)                                                \
  template <class... V,                                                        \
            hwy::EnableIf<(detail::kIsBundle<V> || ...)> * = nullptr>          \
  INGOT_INLINE auto Name(const V &...operands) {                               \
    Bundle<decltype(Name(detail::Part(operands, 0)...))> result;               \
    INGOT_UNROLL                                                               \
    for (int i = 0; i < kBundleVectors; ++i)                                   \
      result.parts[i] = Name(detail::Part(operands, i)...);                    \
    return result;                                                             \
  }

INGOT_FOR_BUNDLES(Abs)
INGOT_FOR_BUNDLES(Add)
INGOT_FOR_BUNDLES(AtLeast)
INGOT_FOR_BUNDLES(AtMost)
INGOT_FOR_BUNDLES(BitsOf)
INGOT_FOR_BUNDLES(CopySign)
INGOT_FOR_BUNDLES(Div)
INGOT_FOR_BUNDLES(Eq)
INGOT_FOR_BUNDLES(FloatOfBits)
INGOT_FOR_BUNDLES(Ge)
INGOT_FOR_BUNDLES(Gt)
INGOT_FOR_BUNDLES(LargestLane)
INGOT_FOR_BUNDLES(Le)
INGOT_FOR_BUNDLES(Lt)
INGOT_FOR_BUNDLES(Max)
INGOT_FOR_BUNDLES(Min)
INGOT_FOR_BUNDLES(Mul)
INGOT_FOR_BUNDLES(MulByPowerOfTwo)
INGOT_FOR_BUNDLES(Ne)
INGOT_FOR_BUNDLES(Neg)
INGOT_FOR_BUNDLES(Select)
INGOT_FOR_BUNDLES(Sub)
INGOT_FOR_BUNDLES(SumOfLanes)
INGOT_FOR_BUNDLES(ToFloat)

#undef INGOT_FOR_BUNDLES

template <class A, class B, class C,
          hwy::EnableIf<detail::kIsBundle<A> || detail::kIsBundle<B> ||
                        detail::kIsBundle<C>> * = nullptr>
INGOT_INLINE Bundle<VF> MulAdd(const A &a, const B &b, const C &c) {
  Bundle<VF> result;
  INGOT_UNROLL
  for (int i = 0; i < kBundleVectors; ++i)
    result.parts[i] =
        MulAdd(detail::Part(a, i), detail::Part(b, i), detail::Part(c, i));
  detail::KeepInStep(result);
  return result;
}

#define INGOT_SHIFT_BUNDLES(Name)                                              \
  template <int Count>                                                         \
  INGOT_INLINE Bundle<VI> Name(const Bundle<VI> &a) {                          \
    Bundle<VI> result;                                                         \
    INGOT_UNROLL                                                               \
    for (int i = 0; i < kBundleVectors; ++i)                                   \
      result.parts[i] = Name<Count>(a.parts[i]);                               \
    return result;                                                             \
  }

INGOT_SHIFT_BUNDLES(ShiftLeftBy)
INGOT_SHIFT_BUNDLES(ShiftRightBy)

#undef INGOT_SHIFT_BUNDLES

INGOT_INLINE Bundle<Mask> BundleFirstN(int64_t n) {
  Bundle<Mask> mask;
  INGOT_UNROLL
  for (int i = 0; i < kBundleVectors; ++i)
    mask.parts[i] = FirstN(n - i * kLanes);
  return mask;
}

#define INGOT_REDUCE_BUNDLES(Name)                                             \
  INGOT_INLINE float Reduce##Name(const Bundle<VF> &v) {                       \
    const VF first = Name(v.parts[0], v.parts[1]);                             \
    if constexpr (kBundleVectors == 2)                                         \
      return Reduce##Name(first);                                              \
    else                                                                       \
      return Reduce##Name(Name(first, Name(v.parts[kBundleVectors - 2],        \
                                           v.parts[kBundleVectors - 1])));     \
  }

INGOT_REDUCE_BUNDLES(Add)
INGOT_REDUCE_BUNDLES(Max)
INGOT_REDUCE_BUNDLES(Min)

#undef INGOT_REDUCE_BUNDLES

// The first n lanes, where n is positive, and zeros in the others.
template <class T>
INGOT_INLINE Bundle<detail::VectorOf<T>> LoadBundleFirst(const T *p,
                                                         int64_t n) {
  Bundle<detail::VectorOf<T>> bundle = Splat(T());
  INGOT_UNROLL
  for (int i = 0; i < kBundleVectors; ++i)
    if (i * kLanes < n)
      bundle.parts[i] = LoadFirst(p + i * kLanes, n - i * kLanes);
  return bundle;
}

template <class T>
INGOT_INLINE void StoreBundleFirst(const Bundle<detail::VectorOf<T>> &bundle,
                                   T *p, int64_t n) {
  INGOT_UNROLL
  for (int i = 0; i < kBundleVectors; ++i)
    if (i * kLanes < n)
      StoreFirst(bundle.parts[i], p + i * kLanes, n - i * kLanes);
}

template <class T>
INGOT_INLINE Bundle<detail::VectorOf<T>> LoadBundle(const T *p) {
  Bundle<detail::VectorOf<T>> bundle;
  INGOT_UNROLL
  for (int i = 0; i < kBundleVectors; ++i)
    bundle.parts[i] = Load(p + i * kLanes);
  return bundle;
}

template <class T>
INGOT_INLINE void StoreBundle(const Bundle<detail::VectorOf<T>> &bundle, T *p) {
  INGOT_UNROLL
  for (int i = 0; i < kBundleVectors; ++i)
    Store(bundle.parts[i], p + i * kLanes);
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_VECTOR_BUNDLE_H
