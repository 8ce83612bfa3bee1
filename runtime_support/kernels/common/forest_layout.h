// Decision trees as the compiler lays them out.
//
// A row's features first become unsigned keys, such that every kind of test is
// one comparison of integers, whether the feature is missing or not.

#ifndef INGOT_KERNELS_COMMON_FOREST_LAYOUT_H
#define INGOT_KERNELS_COMMON_FOREST_LAYOUT_H

#include "ingot_runtime/core/platform.h"

namespace ingot_rt {

// An integer in the order of the floats, with one value for both zeros.
INGOT_ALWAYS_INLINE int32_t OrderOf(float x) {
  const auto bits = __builtin_bit_cast(int32_t, x);
  return bits < 0 ? INT32_MIN - bits : bits;
}
INGOT_ALWAYS_INLINE int64_t OrderOf(double x) {
  const auto bits = __builtin_bit_cast(int64_t, x);
  return bits < 0 ? INT64_MIN - bits : bits;
}
INGOT_ALWAYS_INLINE uint32_t KeyOfOrder(int32_t order) {
  return uint32_t(order) ^ 0x80000000U;
}

// How one key follows from a feature.
struct ForestKey {
  enum Kind : int32_t {
    // Always 0, so that a leaf leads to itself. This is key 0.
    kZero,
    // The order of a float.
    kOrder,
    // How many of the bounds lie below it.
    kRank,
    // Bit `i` if it equals bound `i`.
    kMember
  };

  Kind kind;
  uint32_t feature;
  // A range of the forest's bounds, which holds sorted orders.
  uint32_t first_bound, bound_count;
  // The key of a NaN.
  uint32_t missing;
};

// A branch's children lie side by side, `jump` nodes on. The second is for a
// key above the threshold, after the mask. In a leaf the jump and the key are
// 0, and the threshold is its value or its first vote. `key` counts the keys of
// a whole block of rows.
struct ShortNode {
  static constexpr uint32_t mask = UINT32_MAX;
  uint32_t threshold;
  uint16_t key, jump;
};
struct LongNode {
  uint32_t threshold, mask, key;
  int32_t jump;
};

struct ForestTree {
  uint32_t root;
  // The steps that every row takes, and whether some may need more.
  uint16_t steps, is_deeper;
  // Of all its leaves, in a forest without votes.
  uint32_t target;
};

// How votes combine, and the forms that the tables take.
enum ForestForm : int {
  kForestMin = 1,
  kForestMax = 2,
  // Otherwise each leaf holds a float to add.
  kForestVotes = 4,
  kForestLongNodes = 8,
  // There is a SweepHeader, for blocks of rows. Its steps may need their masks.
  kForestSweeps = 16,
  kForestSweepsMasks = 32,
  // Times the chunks of its keys, if it is for single rows too.
  kForestSweepsRows = 64
};

// The paths that are walked side by side, and those that are under way at most.
constexpr int kForestLanes = 8, kForestPaths = 512;

// The keys follow it, then the trees, with more at node 0 to fill the lanes,
// and then the votes. That node is a leaf. A vote is twice its target, plus 1
// if it is its leaf's last.
struct ForestHeader {
  uint32_t key_count, tree_count, target_count;
  // The rows in a block: a power of 2, and at least kForestLanes.
  uint32_t block_rows;

  INGOT_ALWAYS_INLINE const ForestKey *Keys() const {
    return reinterpret_cast<const ForestKey *>(this + 1);
  }
  INGOT_ALWAYS_INLINE const ForestTree *Trees() const {
    return reinterpret_cast<const ForestTree *>(Keys() + key_count);
  }
  INGOT_ALWAYS_INLINE const uint32_t *Votes() const {
    return reinterpret_cast<const uint32_t *>(Trees() +
                                              (tree_count + kForestLanes - 1) /
                                                  kForestLanes * kForestLanes);
  }
};

constexpr int64_t WalkScratchBytes(int64_t keys, int64_t block_rows) {
  return (keys * block_rows * 4 + (kForestPaths + 32) * (8 + 2) + 63) / 64 * 64;
}

// A small tree is also a list of steps on a state of one byte, which starts at
// 0 and ends as the number of a leaf. Every row takes every step, so vectors
// can.
constexpr int kSweepTrees = 32, kSweepRows = 128, kSweepChunk = 16;

// One step of each of a group of trees: if the state is `at` and the key, after
// the mask, is above the threshold, the state becomes `next`. Keys are bytes
// with their top bit flipped, to compare as signed ones.
struct SweepStep {
  using Bytes = uint8_t[kSweepTrees];
  Bytes key_chunk, key_in_chunk, mask, threshold, at, next;
};

struct SweepTree {
  // Of its group, whose longest tree has `group_steps`.
  uint32_t first_step;
  uint16_t steps, group_steps;
  // Among the thresholds of leaves.
  uint32_t first_leaf;
};

// The keys follow it. The others are offsets in bytes.
struct SweepHeader {
  uint32_t key_count, trees, leaves, bounds, steps;
};

constexpr int64_t SweepScratchBytes(int64_t keys) {
  return (keys + 1) * kSweepRows;
}

} // namespace ingot_rt

#endif // INGOT_KERNELS_COMMON_FOREST_LAYOUT_H
