// Walking decision trees without a branch on data. Paths go side by side, so
// that none waits for its loads, and those that have ended drop out every few
// steps, so that time follows the paths taken.

#ifndef INGOT_KERNELS_COMMON_FOREST_WALK_H
#define INGOT_KERNELS_COMMON_FOREST_WALK_H

#include "ingot_runtime/kernels/common/forest_parts.h"

namespace ingot_rt::INGOT_ISA {

template <bool kIsLong>
struct ForestNode : ShortNode {};
template <>
struct ForestNode<true> : LongNode {};

template <int kForm, class Sample, class Order, class Sum>
class ForestWalk {
public:
  using Node = ForestNode<(kForm & kForestLongNodes) != 0>;

  ForestWalk(const ForestHeader &header, const int32_t *nodes,
             const Order *bounds, Votes<kForm, Sum> votes)
      : header_(header), keys_(header.Keys()), trees_(header.Trees()),
        nodes_(reinterpret_cast<const Node *>(nodes)), bounds_(bounds),
        votes_(votes) {}

  // Needs no memory, and no arithmetic on floats but the votes'.
  void AddRow(const Sample *row, Sum *sums) const {
    const int shift = LowestBit(header_.block_rows);
    for (uint32_t tree = 0; tree < header_.tree_count; ++tree) {
      const Node *node = nodes_ + trees_[tree].root;
      while (node->jump != 0) {
        const ForestKey &key = keys_[node->key >> shift];
        uint32_t value;
        GetKeys<1>(key, bounds_, row + key.feature, 0, 0, &value);
        node = Step(node, value);
      }
      votes_.Add(trees_[tree].target, node->threshold, sums);
    }
  }

  void AddBlock(const Sample *rows, uint32_t count, int64_t features, Sum *sums,
                int8_t *scratch) const {
    const Paths paths = {At<const Node *>(scratch, 0),
                         At<uint16_t>(scratch, kPathRoom * 8),
                         At<uint32_t>(scratch, kPathRoom * 10)};
    paths.nodes[kForestPaths] = nodes_;
    // The last few rows would leave most lanes idle.
    const uint32_t rest = count % kForestLanes;
    const uint32_t together = rest < kForestLanes - 2 ? count - rest : count;
    for (uint32_t k = 0; k < header_.key_count; ++k) {
      uint32_t *keys = paths.keys + size_t{k} * header_.block_rows;
      if (k > 0)
        GetKeysOfRows(keys_[k], bounds_, rows, count, features, 0, keys);
      const uint32_t end = together == count ? (count + kForestLanes - 1) /
                                                   kForestLanes * kForestLanes
                                             : count;
      INGOT_NO_UNROLL
      for (uint32_t row = k > 0 ? count : 0; row < end; ++row)
        keys[row] = 0;
    }
    if (together > 0)
      WalkRowsTogether(paths, together, sums);
    for (uint32_t row = together; row < count; ++row)
      WalkTreesTogether({paths.nodes, paths.open, paths.keys + row},
                        sums + size_t{row} * header_.target_count);
  }

private:
  static constexpr int64_t kPathRoom = kForestPaths + 32;
  // For the paths that go on after the steps that all take.
  static constexpr int kLaterLanes = 4, kLaterSteps = 3;

  struct Paths {
    // Where each stands, and the numbers of those that are not at a leaf.
    const Node **nodes;
    uint16_t *open;
    // For each key, those of a block's rows.
    uint32_t *keys;
  };

  static INGOT_INLINE const Node *Step(const Node *node, uint32_t key) {
    return node +
           (ptrdiff_t{node->jump} + (node->threshold < (key & node->mask)));
  }

  // Takes `steps` on a path in each lane.
  template <int kRowsPerLane>
  static INGOT_INLINE void Start(const Node *(&at)[kForestLanes],
                                 const uint32_t *keys, int steps,
                                 const Node **reached) {
    INGOT_NO_UNROLL
    for (; steps > 0; --steps) {
      INGOT_UNROLL
      for (int lane = 0; lane < kForestLanes; ++lane)
        at[lane] = Step(at[lane], (keys + lane * kRowsPerLane)[at[lane]->key]);
    }
    INGOT_UNROLL
    for (int lane = 0; lane < kForestLanes; ++lane)
      reached[lane] = at[lane];
  }

  // Adds those of `count` paths that are not at a leaf to the `open` ones.
  static INGOT_INLINE size_t ListOpen(Paths paths, size_t first, size_t count,
                                      size_t open) {
    for (size_t path = first; path < first + count; ++path) {
      paths.open[open] = uint16_t(path);
      open += paths.nodes[path]->jump != 0;
    }
    return open;
  }

  // A path's row is in the bits of its number that `row_mask` has.
  static INGOT_NOINLINE void Finish(Paths paths, size_t open, size_t row_mask) {
    while (open > 0) {
      for (int lane = 0; lane < kLaterLanes; ++lane)
        paths.open[open + lane] = kForestPaths;
      const uint16_t *next = paths.open, *end = next + open;
      for (open = 0; next < end; next += kLaterLanes) {
        const Node *at[kLaterLanes];
        const uint32_t *keys[kLaterLanes];
        INGOT_UNROLL
        for (int lane = 0; lane < kLaterLanes; ++lane) {
          at[lane] = paths.nodes[next[lane]];
          keys[lane] = paths.keys + (next[lane] & row_mask);
        }
        INGOT_UNROLL
        for (int step = 0; step < kLaterSteps; ++step) {
          INGOT_UNROLL
          for (int lane = 0; lane < kLaterLanes; ++lane)
            at[lane] = Step(at[lane], keys[lane][at[lane]->key]);
        }
        INGOT_UNROLL
        for (int lane = 0; lane < kLaterLanes; ++lane) {
          const uint16_t path = next[lane];
          paths.nodes[path] = at[lane];
          paths.open[open] = path;
          open += at[lane]->jump != 0;
        }
      }
    }
  }

  INGOT_NOINLINE void WalkRowsTogether(Paths paths, uint32_t rows,
                                       Sum *sums) const {
    const uint32_t block = header_.block_rows, targets = header_.target_count;
    const ForestTree *end = trees_ + header_.tree_count;
    for (const ForestTree *first = trees_; first != end;) {
      const ForestTree *last =
          first + MinSize(kForestPaths / block, end - first);
      size_t open = 0, path = 0;
      for (const ForestTree *tree = first; tree != last;
           ++tree, path += block) {
        for (size_t row = 0; row < rows; row += kForestLanes) {
          const Node *at[kForestLanes];
          for (const Node *&node : at)
            node = nodes_ + tree->root;
          Start<1>(at, paths.keys + row, tree->steps, paths.nodes + path + row);
        }
        if (tree->is_deeper)
          open = ListOpen(paths, path, rows, open);
      }
      Finish(paths, open, block - 1);
      for (path = 0; first != last; ++first, path += block) {
        const ForestTree tree = *first;
        for (size_t row = 0; row < rows; ++row)
          votes_.Add(tree.target, paths.nodes[path + row]->threshold,
                     sums + row * targets);
      }
    }
  }

  INGOT_NOINLINE void WalkTreesTogether(Paths paths, Sum *sums) const {
    for (size_t first = 0; first < header_.tree_count; first += kForestPaths) {
      const ForestTree *trees = trees_ + first;
      const auto count =
          size_t(MinSize(kForestPaths, int64_t(header_.tree_count - first)));
      size_t open = 0;
      for (size_t path = 0; path < count; path += kForestLanes) {
        const Node *at[kForestLanes];
        int steps = 0, is_deeper = 0;
        INGOT_UNROLL
        for (size_t lane = 0; lane < kForestLanes; ++lane) {
          const ForestTree &tree = trees[path + lane];
          at[lane] = nodes_ + tree.root;
          steps = tree.steps > steps ? tree.steps : steps;
          is_deeper |= tree.is_deeper;
        }
        Start<0>(at, paths.keys, steps, paths.nodes + path);
        if (is_deeper)
          open = ListOpen(paths, path, kForestLanes, open);
      }
      Finish(paths, open, 0);
      for (size_t path = 0; path < count; ++path)
        votes_.Add(trees[path].target, paths.nodes[path]->threshold, sums);
    }
  }

  const ForestHeader &header_;
  const ForestKey *keys_;
  const ForestTree *trees_;
  const Node *nodes_;
  const Order *bounds_;
  Votes<kForm, Sum> votes_;
};

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_FOREST_WALK_H
