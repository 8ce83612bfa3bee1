#include "ingot_runtime/kernels/vector/product/packed_product.h"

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

// Whether to read the weights as one stream. That is slower than several
// streams while they come from a cache, so it starts once the call's products
// of one row have read a last-level cache's worth. A loop's weights count once.
bool ClaimsOneStream(Env &env, const PackedProduct &product) {
  const PackedWeights &b = product.b;
  if (product.m != 1 || b.tiles || b.multiply || b.unused_rows ||
      product.k > kLongestPlainSum)
    return false;
  if (const auto address = reinterpret_cast<uintptr_t>(b.data);
      address > env.last_row_weights) {
    env.last_row_weights = address;
    env.row_weight_bytes += product.k * product.n * kFloatBytes;
  }
  return env.row_weight_bytes > env.one_stream_bytes;
}

} // namespace

INGOT_SHARED void Multiply(Env &env, const PackedProduct &product,
                           const AnyEpilogue &epilogue) {
  const PackedWeights &b = product.b;
  const int64_t k = b.pairing ? ceilDiv(product.k, 2) : product.k;
  if (product.m == 0 || product.n == 0)
    return;
  const Split columns(product.n, kBlockColumns, kPanelWidth);
  const Split rows(product.m, RowLimit(product, columns.count, env.threads),
                   kRowGroup);
  const bool is_one_stream = ClaimsOneStream(env, product);
  const bool prefetch = k * product.n > kCachedWeights &&
                        GainsFromPrefetching(product.m, b.row_floats);
  const Split depths(k, prefetch ? StreamingDepth(rows.size) : kPackedDepth,
                     kPanelWidth);

  const auto panels_from = [&](int64_t column) {
    return PackedPanels(b.data, k + b.unused_rows, column, b.row_floats);
  };
  // Multiplies some rows by one block of columns, over the whole depth.
  const auto multiply = [&](Rows a, int64_t row_part, int64_t column_part,
                            float *sums) {
    const int64_t row = rows.Begin(row_part);
    const int64_t column = columns.Begin(column_part);
    Block block = {rows.Size(row_part),
                   columns.Size(column_part),
                   k,
                   a,
                   b.multiply ? Panels() : panels_from(column),
                   sums,
                   PadToPanels(columns.size)};
    if (b.multiply) {
      (*b.multiply)(block, column, sums + product.scratch_bytes / kFloatBytes);
      for (int64_t first = 0; first < block.rows; first += kRowGroup)
        epilogue.generated(0, row + first, min(kRowGroup, block.rows - first),
                           column, block.columns, sums + first * block.c_stride,
                           block.c_stride);
      return;
    }
    block.tiles = b.tiles;
    // After the very last block comes whatever follows these weights, which is
    // likely to be those of the next layer.
    const bool wraps =
        column_part == columns.count - 1 && row_part < rows.count - 1;
    const int64_t next_column = wraps ? 0 : column + PadToPanels(block.columns);
    block.next_b = prefetch ? panels_from(next_column).data : nullptr;
    if (is_one_stream)
      MultiplyAsOneStream(block);
    else if (k > kLongestPlainSum)
      MultiplyInSegments(block);
    else
      MultiplyLeadingParts(block, depths);
    MultiplyAndFinish(block, {row, column}, epilogue);
  };

  const bool copies = product.gather || b.pairing;
  const int64_t pair_stride =
      product.gather ? product.a.stride : PairStride(product.k);
  const int64_t scratch_bytes =
      product.scratch_bytes + (b.multiply ? kWidenedBytes : 0);
  PreparedParts copied(copies ? env.threads : 0);
  const auto run = [&](int64_t begin, int64_t end, int64_t slot) {
    float *sums = ThreadScratch(product.scratch, scratch_bytes, slot);
    float *buffer = sums + SumFloats(product.m, product.n);
    for (int64_t part = begin == 0 ? 0 : begin / columns.count; begin < end;
         ++part) {
      Rows a = product.a;
      a.data = product.gather ? buffer : a.data + rows.Begin(part) * a.stride;
      if (copies && copied.Claim(slot, part)) {
        if (product.gather)
          (*product.gather)(rows.Begin(part), rows.Size(part), buffer);
        if (b.pairing)
          b.pairing->pair_columns(a, rows.Size(part), product.k, buffer,
                                  pair_stride);
      }
      if (b.pairing)
        a = {buffer, pair_stride};
      const int64_t first = part * columns.count;
      for (; begin < min(end, first + columns.count); ++begin)
        multiply(a, part, begin - first, sums);
    }
  };
  ParallelFor(env, rows.count * columns.count,
              ProductCost(rows.size, columns.size, k), run);
}

} // namespace ingot_rt::INGOT_ISA
