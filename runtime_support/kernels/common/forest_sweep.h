// Small decision trees as steps on vectors of bytes. The lanes are rows, or for
// a single row they are trees. The time does not depend on the depth.

#ifndef INGOT_KERNELS_COMMON_FOREST_SWEEP_H
#define INGOT_KERNELS_COMMON_FOREST_SWEEP_H

#include "ingot_runtime/kernels/common/forest_parts.h"
#include "ingot_runtime/simd/lanes.h"

namespace ingot_rt::INGOT_ISA {

template <int kForm, class Sample, class Order, class Sum>
class ForestSweep {
public:
  ForestSweep(const ForestHeader &forest, const int32_t *table,
              Votes<kForm, Sum> votes)
      : forest_(forest), bytes_(reinterpret_cast<const int8_t *>(table)),
        header_(*At<SweepHeader>(bytes_, 0)), votes_(votes) {}

  INGOT_NOINLINE void AddBlock(const Sample *rows, uint32_t count,
                               int64_t features, Sum *sums,
                               int8_t *scratch) const {
    int8_t *leaves = scratch, *keys = scratch + kSweepRows;
    SetKeys(rows, count, features, kSweepRows, keys);
    const ForestTree *targets = forest_.Trees();
    const size_t stride = forest_.target_count;
    const Votes<kForm, Sum> votes = votes_;
    for (uint32_t t = 0; t < forest_.tree_count; ++t) {
      const SweepTree tree = At<SweepTree>(bytes_, header_.trees)[t];
      for (size_t row = 0; row < count; row += kVectors * kLanes)
        SweepRows(tree, t % kSweepTrees, keys + row, leaves + row);
      const uint32_t *values = Leaves(tree), target = targets[t].target;
      for (size_t row = 0; row < count; ++row)
        votes.Add(target, values[uint8_t(leaves[row])], sums + row * stride);
    }
  }

  INGOT_NOINLINE void AddRow(const Sample *row, Sum *sums,
                             int8_t *scratch) const {
    int8_t *leaves = scratch, *keys = scratch + kSweepRows;
    SetKeys(row, 1, 0, 1, keys);
    const SweepTree *trees = At<SweepTree>(bytes_, header_.trees);
    const ForestTree *targets = forest_.Trees();
    const Votes<kForm, Sum> votes = votes_;
    for (size_t first = 0; first < forest_.tree_count; first += kSweepTrees) {
      const auto count =
          size_t(MinSize(kSweepTrees, int64_t(forest_.tree_count - first)));
      for (size_t lane = 0; lane < count; lane += kLanes)
        SweepTrees(trees[first], lane, keys, leaves + lane);
      for (size_t t = first; t < first + count; ++t)
        votes.Add(targets[t].target,
                  Leaves(trees[t])[uint8_t(leaves[t - first])], sums);
    }
  }

private:
  using Tag = hn::CappedTag<int8_t, kSweepTrees>;
  using Bytes = hn::Vec<Tag>;
  static constexpr size_t kLanes = hn::MaxLanes(Tag());
  // Each step waits for the one before.
  static constexpr size_t kVectors = 4;

  const uint32_t *Leaves(SweepTree tree) const {
    return At<uint32_t>(bytes_, header_.leaves) + tree.first_leaf;
  }

  // Lanes past `count` hold whatever was there, and lead to some leaf.
  INGOT_INLINE void SetKeys(const Sample *rows, uint32_t count,
                            int64_t features, size_t stride,
                            int8_t *keys) const {
    const ForestKey *key = At<ForestKey>(bytes_, sizeof(SweepHeader));
    const Order *bounds = At<Order>(bytes_, header_.bounds);
    for (uint32_t k = 0; k < header_.key_count; ++k, ++key, keys += stride) {
      if (k == 0 || key->kind != ForestKey::kRank ||
          key->first_bound != key[-1].first_bound) {
        GetKeysOfRows(*key, bounds, rows, count, features, 0x80, keys);
        continue;
      }
      // It differs from the last only where the feature is missing.
      const auto missing = int8_t(key->missing ^ 0x80);
      for (uint32_t row = 0; row < count; ++row)
        keys[row] = IsNan(rows[row * features + key->feature])
                        ? missing
                        : (keys - stride)[row];
    }
  }

  static INGOT_INLINE Bytes Step(Bytes state, Bytes key, Bytes mask,
                                 Bytes threshold, Bytes at, Bytes next) {
    if constexpr (kForm & kForestSweepsMasks)
      key = hn::And(key, mask);
    return hn::IfThenElse(hn::And(hn::Gt(key, threshold), hn::Eq(state, at)),
                          next, state);
  }

  INGOT_INLINE void SweepRows(SweepTree tree, size_t lane, const int8_t *keys,
                              int8_t *leaves) const {
    const Tag d;
    Bytes states[kVectors];
    for (Bytes &state : states)
      state = hn::Zero(d);
    const SweepStep *step =
        At<SweepStep>(bytes_, header_.steps) + tree.first_step;
    for (const SweepStep *end = step + tree.steps; step != end; ++step) {
      const auto spread = [&](const uint8_t *field) INGOT_INLINE_LAMBDA {
        return hn::Set(d, int8_t(field[lane]));
      };
      const size_t key = size_t{step->key_chunk[lane]} * kSweepChunk +
                         step->key_in_chunk[lane];
      const Bytes mask = spread(step->mask),
                  threshold = spread(step->threshold), at = spread(step->at),
                  next = spread(step->next);
      INGOT_UNROLL
      for (size_t i = 0; i < kVectors; ++i)
        states[i] =
            Step(states[i], hn::LoadU(d, keys + key * kSweepRows + i * kLanes),
                 mask, threshold, at, next);
    }
    INGOT_UNROLL
    for (size_t i = 0; i < kVectors; ++i)
      hn::StoreU(states[i], d, leaves + i * kLanes);
  }

  INGOT_INLINE void SweepTrees(SweepTree group, size_t lane, const int8_t *keys,
                               int8_t *leaves) const {
    constexpr int kChunks = kForm / kForestSweepsRows;
    const Tag d;
    Bytes chunks[kChunks], state = hn::Zero(d);
    INGOT_UNROLL
    for (int i = 0; i < kChunks; ++i)
      chunks[i] = hn::LoadDup128(d, keys + i * kSweepChunk);
    const SweepStep *step =
        At<SweepStep>(bytes_, header_.steps) + group.first_step;
    for (const SweepStep *end = step + group.group_steps; step != end; ++step) {
      const auto load = [&](const uint8_t *field) INGOT_INLINE_LAMBDA {
        return hn::LoadU(d, reinterpret_cast<const int8_t *>(field) + lane);
      };
      const Bytes chunk = load(step->key_chunk),
                  within = load(step->key_in_chunk);
      Bytes key = hn::TableLookupBytes(chunks[0], within);
      INGOT_UNROLL
      for (int i = 1; i < kChunks; ++i)
        key = hn::IfThenElse(hn::Eq(chunk, hn::Set(d, int8_t(i))),
                             hn::TableLookupBytes(chunks[i], within), key);
      state = Step(state, key, load(step->mask), load(step->threshold),
                   load(step->at), load(step->next));
    }
    hn::StoreU(state, d, leaves);
  }

  const ForestHeader &forest_;
  const int8_t *bytes_;
  const SweepHeader &header_;
  Votes<kForm, Sum> votes_;
};

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_FOREST_SWEEP_H
