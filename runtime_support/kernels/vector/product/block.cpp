#include "ingot_runtime/kernels/vector/product/block.h"

#include "ingot_runtime/kernels/vector/product/tile.h"

namespace ingot_rt::INGOT_ISA {
namespace {

struct FloatWeights : OneProductPerStep {
  static INGOT_INLINE VF Weight(const float *row, int vector, int) {
    return Load(row + vector * kLanes);
  }
};

constexpr TileTable kFloatTiles{FloatWeights()};

INGOT_INLINE Prefetcher StartPrefetching(const Block &block) {
  if (!block.next_b)
    return {0, 0, INT64_MAX};
  const int64_t across = block.rows < kTileRows
                             ? TilePanels(static_cast<int>(block.rows))
                             : TilePanels(kTileRows);
  const int64_t tiles = ceilDiv(block.rows, kTileRows) *
                        ceilDiv(block.columns, across * kPanelWidth);
  return {reinterpret_cast<uintptr_t>(block.next_b), tiles, 0};
}

// The first vector of a panel, for a few rows. The rest of the panel gets
// zeros.
template <int RowCount>
void MultiplyOneVector(const Block &block, int64_t row, int64_t panel,
                       Prefetcher &prefetcher) {
  Panels b = block.b;
  b.data += panel * b.panel_stride;
  const int64_t stride = block.c_stride;
  float *const c = block.c + row * stride + panel * kPanelWidth;
  VF sums[RowCount][1];
  ForEachSum(sums, [&](VF &sum, int i, int) {
    sum = block.accumulate ? Load(c + i * stride) : Splat(0.0f);
  });
  AddAllProducts<FloatWeights>(block.a.data + row * block.a.stride,
                               block.a.stride, b, block.depth, prefetcher,
                               sums);
  ForEachSum(sums, [&](VF &sum, int i, int) {
    Store(sum, c + i * stride);
    for (int v = 1; v < kPanelVectors; ++v)
      Store(Splat(0.0f), c + i * stride + v * kLanes);
  });
}

// Takes a last panel that holds only one vector of columns, in tiles that are
// high enough to hide the latency of their sums. Gives whether it did.
bool MultiplyNarrowRest(const Block &block, Prefetcher &prefetcher) {
  if constexpr (kPanelVectors == 1 || kTileRows < kRowGroup) {
    return false;
  } else {
    constexpr int kHigh = 8;
    const int64_t panel = block.columns / kPanelWidth;
    const int64_t rest = block.columns % kPanelWidth;
    if (rest == 0 || rest > kLanes || block.rows < kRowGroup || block.tiles ||
        block.epilogue)
      return false;
    int64_t row = 0;
    for (; row + kHigh <= block.rows; row += kHigh)
      MultiplyOneVector<kHigh>(block, row, panel, prefetcher);
    for (; row + kRowGroup <= block.rows; row += kRowGroup)
      MultiplyOneVector<kRowGroup>(block, row, panel, prefetcher);
    if (row < block.rows)
      kFloatTiles.entries[block.rows - row - 1][0](
          block, {row, block.rows, panel, panel + 1}, prefetcher);
    return true;
  }
}

INGOT_INLINE void MultiplyRows(const Block &block, Prefetcher &prefetcher) {
  const int64_t panels = ceilDiv(block.columns, kPanelWidth) -
                         MultiplyNarrowRest(block, prefetcher);
  const TileTable &tiles = block.tiles ? *block.tiles : kFloatTiles;
  for (int64_t row = 0; row < block.rows;) {
    const int64_t left = block.rows - row;
    const int64_t height = NextTileRows(left, kTileRows);
    // All the tiles of full height go in one call.
    const int64_t count =
        left < 2 * kTileRows ? 1 : left / kTileRows - (left % kTileRows != 0);
    TileRange range = {row, row + count * height, 0, panels};
    while (range.panel < panels)
      range.panel = tiles.entries[height - 1][panels - range.panel - 1](
          block, range, prefetcher);
    row = range.row_end;
  }
}

void FetchRows(const float *first, int64_t stride, int64_t rows,
               int64_t count) {
  for (int64_t row = 0; row < rows; ++row) {
    INGOT_NO_UNROLL
    for (int64_t i = 0; i < count; i += kPanelWidth)
      FetchLine<2>(reinterpret_cast<uintptr_t>(first) +
                   (row * stride + i) * kFloatBytes);
  }
}

} // namespace

INGOT_SHARED void Multiply(const Block &block) {
  Prefetcher prefetcher = StartPrefetching(block);
  MultiplyRows(block, prefetcher);
}

INGOT_SHARED void MultiplyLeadingParts(Block &block, const Split &depths) {
  const float *after_last = block.next_b;
  block.depth = depths.size;
  for (int64_t part = 1; part < depths.count; ++part) {
    const float *next = block.b.data + depths.size * block.b.row_stride;
    block.next_b = after_last ? next : nullptr;
    Multiply(block);
    block.a.data += depths.size;
    block.b.data = next;
    block.accumulate = true;
  }
  block.depth = depths.Size(depths.count - 1);
  block.next_b = after_last;
}

INGOT_SHARED void MultiplyInSegments(Block &block,
                                     FunctionRef<Block &, int64_t> prepare) {
  constexpr int64_t kGroupDepth = kGroupSegments * kSegmentDepth;
  alignas(kBufferAlignment) float group_sums[kBlockRows * kBlockColumns];
  for (int64_t first = 0; first < block.depth; first += kSegmentDepth) {
    Block segment = block;
    segment.depth = min(kSegmentDepth, block.depth - first);
    prepare(segment, first);
    const bool is_later_group = first >= kGroupDepth;
    PlainEpilogue to = {is_later_group ? group_sums : block.c,
                        is_later_group ? kBlockColumns : block.c_stride};
    if (first % kGroupDepth != 0)
      to.addend = {to.out, to.out_stride};
    segment.epilogue = &to;
    Multiply(segment);

    const int64_t end = first + segment.depth;
    if (!is_later_group || (end % kGroupDepth != 0 && end != block.depth))
      continue;
    for (int64_t row = 0; row < block.rows; ++row)
      for (int64_t column = 0; column < block.columns; column += kLanes) {
        float *c = block.c + row * block.c_stride + column;
        Store(Add(Load(c), Load(group_sums + row * kBlockColumns + column)), c);
      }
  }
  block.depth = 0;
  block.accumulate = true;
}

INGOT_SHARED void MultiplyInSegments(Block &block) {
  const int64_t depth = block.depth;
  MultiplyInSegments(block, [&](Block &segment, int64_t first) {
    segment.a.data += first;
    segment.b.data += first * segment.b.row_stride;
    if (segment.next_b && first + segment.depth < depth)
      segment.next_b = segment.b.data + segment.depth * segment.b.row_stride;
  });
}

INGOT_SHARED void MultiplyAsOneStream(Block &block) {
  // Enough to cover the latency of memory, in half of a first-level cache.
  constexpr uintptr_t kBytesAhead = 16384;
  const float *weights = block.b.data;
  for (int64_t column = 0; column < block.columns; column += kPanelWidth) {
    VF sums[1][kPanelVectors];
    ForEachSum(sums, [](VF &sum, int, int) { sum = Splat(0.0f); });
    INGOT_NO_UNROLL
    for (int64_t i = 0; i < block.depth; ++i, weights += kPanelWidth) {
      FetchLine<1>(reinterpret_cast<uintptr_t>(weights) + kBytesAhead);
      AddProducts<FloatWeights>(block.a.data + i, 0, weights, 0, sums);
    }
    ForEachSum(sums,
               [&](VF &sum, int, int j) { Store(sum, block.c + column + j); });
  }
  block.depth = 0;
  block.accumulate = true;
}

INGOT_SHARED void Multiply(const Block &block, RowsFunction finished) {
  // One tile at a time, so that the epilogue's memory accesses come in short
  // bursts that drain behind the next tile. A narrow and shallow tile is too
  // little work to pay for a call.
  const int64_t group =
      block.columns * block.depth < 2048 || block.columns < kPanelWidth
          ? 4 * kRowGroup
          : kRowGroup;
  Prefetcher prefetcher = StartPrefetching(block);
  Block part = block;
  for (int64_t row = 0; row < block.rows; row += part.rows) {
    const int64_t left = block.rows - row;
    part.rows = left < group + kRowGroup ? left : group;
    // A narrow tile is done with its rows before the processor sees the next
    // ones coming.
    if (block.columns <= kPanelWidth && block.rows > group)
      FetchRows(part.a.data + part.rows * block.a.stride, block.a.stride,
                part.rows, block.depth);
    MultiplyRows(part, prefetcher);
    finished(row, part.rows, part.c);
    part.a.data += part.rows * block.a.stride;
    part.c += block.accumulate ? part.rows * block.c_stride : 0;
  }
}

} // namespace ingot_rt::INGOT_ISA
