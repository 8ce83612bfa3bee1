// The two ends of evaluating a forest: keys from features, and sums from
// leaves.

#ifndef INGOT_KERNELS_COMMON_FOREST_PARTS_H
#define INGOT_KERNELS_COMMON_FOREST_PARTS_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/kernels/common/forest_layout.h"
#include "ingot_runtime/simd/config.h"

namespace ingot_rt::INGOT_ISA {

// Gives the key of the feature at `x`, and of those `stride` apart for each
// further lane. Their searches go side by side.
template <int kLanes, class Sample, class Order, class Key>
INGOT_INLINE void GetKeys(const ForestKey &key, const Order *bounds,
                          const Sample *x, int64_t stride, uint32_t flip,
                          Key *keys) {
  const Order infinity = OrderOf(Sample(kInfinity));
  const Order *first = bounds + key.first_bound, *at[kLanes];
  Order orders[kLanes];
  INGOT_UNROLL
  for (int lane = 0; lane < kLanes; ++lane) {
    orders[lane] = OrderOf(x[lane * stride]);
    at[lane] = first;
  }
  INGOT_NO_UNROLL
  for (uint32_t left = key.bound_count; left > 1; left -= left / 2) {
    INGOT_UNROLL
    for (int lane = 0; lane < kLanes; ++lane)
      at[lane] += left / 2 & (0U - (at[lane][left / 2] <= orders[lane]));
  }
  INGOT_UNROLL
  for (int lane = 0; lane < kLanes; ++lane) {
    const Order order = orders[lane];
    const auto position = uint32_t(at[lane] - first);
    const uint32_t found = key.kind == ForestKey::kOrder
                               ? KeyOfOrder(int32_t(order))
                           : key.kind == ForestKey::kRank
                               ? position + (*at[lane] < order)
                               : uint32_t(*at[lane] == order) << position;
    const uint32_t missing = 0U - ((order > infinity) | (order < -infinity));
    keys[lane] = Key(((found & ~missing) | (key.missing & missing)) ^ flip);
  }
}

// The same for any number of rows.
template <class Sample, class Order, class Key>
INGOT_INLINE void GetKeysOfRows(const ForestKey key, const Order *bounds,
                                const Sample *rows, uint32_t count,
                                int64_t features, uint32_t flip, Key *keys) {
  constexpr uint32_t kLanes = 4;
  const Sample *x = rows + key.feature;
  uint32_t row = 0;
  for (; row + kLanes <= count; row += kLanes)
    GetKeys<kLanes>(key, bounds, x + row * features, features, flip,
                    keys + row);
  INGOT_NO_UNROLL
  for (; row < count; ++row)
    GetKeys<1>(key, bounds, x + row * features, 0, flip, keys + row);
}

template <int kForm, class Sum>
struct Votes {
  INGOT_INLINE static void Clear(Sum *sums, size_t count) {
    constexpr Sum kNone = kForm & kForestMin   ? kInfinity
                          : kForm & kForestMax ? -kInfinity
                                               : 0;
    for (size_t i = 0; i < count; ++i)
      sums[i] = kNone;
  }

  // Takes the target of a tree and the threshold of its leaf.
  INGOT_INLINE void Add(uint32_t target, uint32_t leaf, Sum *sums) const {
    if constexpr (!(kForm & kForestVotes)) {
      sums[target] += Sum(__builtin_bit_cast(float, leaf));
      return;
    }
    for (uint32_t i = leaf;; ++i) {
      const uint32_t vote = targets[i];
      const Sum sum = sums[vote >> 1], weight = weights[i];
      sums[vote >> 1] = kForm & kForestMin   ? (weight < sum ? weight : sum)
                        : kForm & kForestMax ? (weight > sum ? weight : sum)
                                             : sum + weight;
      if (vote & 1)
        return;
    }
  }

  const uint32_t *targets;
  const Sum *weights;
};

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_FOREST_PARTS_H
