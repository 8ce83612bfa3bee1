// Ensembles of decision trees.

#ifndef INGOT_KERNELS_COMMON_FOREST_H
#define INGOT_KERNELS_COMMON_FOREST_H

#include "ingot_runtime/core/parallel.h"
#include "ingot_runtime/kernels/common/forest_walk.h"

#if INGOT_VECTORS
#include "ingot_runtime/kernels/common/forest_sweep.h"
#endif

namespace ingot_rt::INGOT_ISA {

// Combines the votes of the trees for each row, always in the trees' order.
// `kForm` has the bits of a ForestForm. With no `scratch_bytes` for each thread
// it walks one path at a time, and does not read `sweep`.
template <int kForm, class Sample, class Order, class Sum>
INGOT_INLINE void
PredictForest(Env &env, const Sample *samples, int64_t rows, int64_t features,
              const int32_t *table, const int32_t *nodes, const Order *bounds,
              const Sum *weights, [[maybe_unused]] const int32_t *sweep,
              int64_t scratch_bytes, Sum *sums, int8_t *scratch) {
  const ForestHeader &header = *reinterpret_cast<const ForestHeader *>(table);
  const Votes<kForm, Sum> votes = {header.Votes(), weights};
  const ForestWalk<kForm, Sample, Order, Sum> walk(header, nodes, bounds,
                                                   votes);
  const int64_t targets = header.target_count;
  if (scratch_bytes == 0) {
    votes.Clear(sums, size_t(rows * targets));
    for (int64_t row = 0; row < rows; ++row)
      walk.AddRow(samples + row * features, sums + row * targets);
    return;
  }

  // Adds some of the rows from `row` on, and gives how many.
  const auto add_some = [&](int64_t row, int64_t left, int8_t *own) {
    const Sample *x = samples + row * features;
    Sum *y = sums + row * targets;
#if INGOT_VECTORS
    if constexpr (kForm & kForestSweeps) {
      constexpr int64_t kFewestRows = 16;
      const ForestSweep<kForm, Sample, Order, Sum> trees(header, sweep, votes);
      if (left >= kFewestRows) {
        trees.AddBlock(x, uint32_t(left), features, y, own);
        return left;
      }
      if constexpr (kForm >= kForestSweepsRows) {
        trees.AddRow(x, y, own);
        return int64_t{1};
      }
    }
#endif
    const int64_t count = MinSize(left, header.block_rows);
    walk.AddBlock(x, uint32_t(count), features, y, own);
    return count;
  };
  ParallelFor(
      env, (rows + kSweepRows - 1) / kSweepRows,
      int64_t{kSweepRows} * header.tree_count * 8,
      [&](int64_t begin, int64_t end, int64_t slot) {
        for (int64_t block = begin; block < end; ++block) {
          int64_t row = block * kSweepRows;
          const int64_t last = MinSize(row + kSweepRows, rows);
          votes.Clear(sums + row * targets, size_t((last - row) * targets));
          while (row < last)
            row += add_some(row, last - row, scratch + slot * scratch_bytes);
        }
      });
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_FOREST_H
