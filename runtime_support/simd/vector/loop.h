// The loop of a generated kernel, whose body stands once for the whole vectors
// and for the rest.

#ifndef INGOT_SIMD_VECTOR_LOOP_H
#define INGOT_SIMD_VECTOR_LOOP_H

#include "ingot_runtime/simd/vector/bundle.h"
#include "ingot_runtime/simd/vector/wide.h"

namespace ingot_rt::INGOT_ISA {

// In place of a count of lanes.
struct AllLanes {};

// `body` takes the first index, and AllLanes or the count of the last ones.
template <class Body>
INGOT_INLINE void ForEachVector(int64_t begin, int64_t end, int64_t lanes,
                                const Body &body) {
  const int64_t rest = (end - begin) % lanes;
  for (int64_t first = begin; first < end - rest; first += lanes)
    body(first, AllLanes());
  if (rest > 0)
    body(end - rest, rest);
}

INGOT_INLINE Mask FirstN(AllLanes) { return Splat(true); }
INGOT_INLINE Bundle<Mask> BundleFirstN(AllLanes) { return Splat(true); }

template <class T>
INGOT_INLINE auto LoadFirst(const T *p, AllLanes) {
  return Load(p);
}
template <class T>
INGOT_INLINE auto LoadBundleFirst(const T *p, AllLanes) {
  return LoadBundle(p);
}
template <class V, class T>
INGOT_INLINE void StoreFirst(V v, T *p, AllLanes) {
  Store(v, p);
}
template <class T>
INGOT_INLINE void StoreBundleFirst(const Bundle<detail::VectorOf<T>> &bundle,
                                   T *p, AllLanes) {
  StoreBundle(bundle, p);
}

// These may write up to the end of the last vector.
template <class V, class T, class Count>
INGOT_INLINE void StorePadded(V v, T *p, Count) {
  Store(v, p);
}
template <class V, class T>
INGOT_INLINE void StoreBundlePadded(const Bundle<V> &bundle, T *p, AllLanes) {
  StoreBundle(bundle, p);
}
template <class V, class T>
INGOT_INLINE void StoreBundlePadded(const Bundle<V> &bundle, T *p, int64_t n) {
  INGOT_UNROLL
  for (int i = 0; i < kBundleVectors; ++i)
    if (i * kLanes < n)
      Store(bundle.parts[i], p + i * kLanes);
}

// `next` in the lanes that count, and `old` in the others.
template <class V, class Old>
INGOT_INLINE V SelectFirst(AllLanes, const V &next, const Old &) {
  return next;
}
template <class V, class Old>
INGOT_INLINE V SelectFirst(int64_t n, const V &next, const Old &old) {
  if constexpr (detail::kIsBundle<V>)
    return Select(BundleFirstN(n), next, old);
  else
    return Select(FirstN(n), next, old);
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_VECTOR_LOOP_H
