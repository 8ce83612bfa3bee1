#include "kernels/packed_product.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// Weights up to this size are likely to be in a cache already.
constexpr int64_t kCachedWeights = 16384;

// Smaller blocks of rows, if the threads would otherwise lack work.
int64_t RowLimit(const PackedProduct &product, int64_t column_blocks,
                 int64_t threads) {
  if (threads == 1 || column_blocks >= 4 * threads ||
      column_blocks % threads == 0)
    return product.max_block_rows;
  const int64_t parts =
      ceilDiv(product.m, product.max_block_rows * threads) * threads;
  return min(product.max_block_rows,
             max(ceilDiv(product.m, parts * kRowGroup), 4) * kRowGroup);
}

} // namespace

void Multiply(Env &env, const PackedProduct &product, RowSource source,
              Epilogue epilogue) {
  const int64_t k = product.k;
  if (product.m == 0 || product.n == 0)
    return;
  const Split columns(product.n, kBlockColumns, kPanelWidth);
  const Split rows(product.m, RowLimit(product, columns.count, env.threads),
                   kRowGroup);
  const Split depths(k, kBlockDepth, kPanelWidth);
  const bool prefetch = k * product.n > kCachedWeights;

  // Multiplies some rows by one block of columns, over the whole depth.
  const auto multiply = [&](Rows a, int64_t row_part, int64_t column_part,
                            float *sums) {
    const int64_t row = rows.Begin(row_part);
    const int64_t column = columns.Begin(column_part);
    Block block = {
        rows.Size(row_part),      columns.Size(column_part), 0, a, {}, sums,
        PadToPanels(columns.size)};
    for (int64_t part = 0;; ++part) {
      block.depth = depths.Size(part);
      block.a.data = a.data + depths.Begin(part);
      block.b = PackedPanels(product.packed_b, k, depths.Begin(part), column);
      block.accumulate = part > 0;
      if (part == depths.count - 1)
        break;
      block.next_b = block.b.data + block.depth * kPanelWidth;
      Multiply(block);
    }
    const int64_t next_column =
        column_part + 1 < columns.count ? column + columns.size : 0;
    const bool is_last = next_column == 0 && row_part == rows.count - 1;
    block.next_b =
        prefetch && !is_last ? product.packed_b + next_column * k : nullptr;
    Multiply(block, [&](int64_t first, int64_t count, float *tile) {
      epilogue(0, row + first, count, column, block.columns, tile,
               block.c_stride);
    });
  };

  ParallelFor(env, rows.count * columns.count,
              ProductCost(rows.size, columns.size, k),
              [&](int64_t begin, int64_t end, int64_t slot) {
                float *sums =
                    ThreadScratch(product.scratch, product.scratch_bytes, slot);
                for (int64_t row_part = begin == 0 ? 0 : begin / columns.count;
                     begin < end; ++row_part) {
                  Rows a = {};
                  source(rows.Begin(row_part), rows.Size(row_part),
                         sums + SumFloats(product.m, product.n), a);
                  const int64_t first = row_part * columns.count;
                  for (; begin < min(end, first + columns.count); ++begin)
                    multiply(a, row_part, begin - first, sums);
                }
              });
}

} // namespace ingot_rt::INGOT_ISA
