// A stable sort by radix. Highway's sort needs a C library and vectors, and
// would add more code than the rest of a small model has.

#ifndef INGOT_KERNELS_COMMON_SORT_H
#define INGOT_KERNELS_COMMON_SORT_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/simd/scalar.h"

namespace ingot_rt::INGOT_ISA {

// An index below 2^32 in the low half. The sort uses the high half.
using SortEntry = uint64_t;

constexpr int64_t IndexOf(SortEntry entry) {
  return static_cast<uint32_t>(entry);
}

// An unsigned number of the same size and in the same order. NaN equals itself
// and is the largest, which makes the order total.
template <class T>
INGOT_INLINE auto RankOf(T x) {
  using Rank = typename detail::IntegersOfSize<sizeof(T)>::Unsigned;
  constexpr int kSignPlace = 8 * sizeof(T) - 1;
  constexpr Rank kSign = Rank{1} << kSignPlace;
  if constexpr (T(0.5) == 0) {
    return Rank(x) ^ kSign;
  } else {
    const auto bits = BitsOf(x == 0 ? T() : x);
    return IsNan(x) ? ~Rank() : Rank(bits) ^ (Rank(bits >> kSignPlace) | kSign);
  }
}

// Sorts by the high halves. `spare` has as much room, and the two may trade
// places.
void SortByHighHalves(SortEntry *&entries, SortEntry *&spare, int64_t count);

// Sorts by `rank(index)`, which has 32 or 64 bits.
template <class Rank>
void SortBy(SortEntry *&entries, SortEntry *&spare, int64_t count,
            const Rank &rank) {
  for (size_t shift = 0; shift < 8 * sizeof(rank(0)); shift += 32) {
    for (int64_t i = 0; i < count; ++i) {
      const int64_t index = IndexOf(entries[i]);
      entries[i] = uint64_t(rank(index) >> shift) << 32 | uint64_t(index);
    }
    SortByHighHalves(entries, spare, count);
  }
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_SORT_H
