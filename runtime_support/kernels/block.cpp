#include "kernels/block.h"

#include "kernels/tile.h"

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

INGOT_INLINE void MultiplyRows(const Block &block, Prefetcher &prefetcher) {
  const int64_t panels = ceilDiv(block.columns, kPanelWidth);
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

} // namespace

void Multiply(const Block &block) {
  Prefetcher prefetcher = StartPrefetching(block);
  MultiplyRows(block, prefetcher);
}

void MultiplyLeadingParts(Block &block, const Split &depths) {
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

void MultiplyAndAdd(Block block) {
  PlainEpilogue adding = {block.c, block.c_stride};
  adding.addend = {block.c, block.c_stride};
  block.epilogue = &adding;
  Multiply(block);
}

void MultiplyInSegments(Block &block) {
  const Split segments = Segments(block.depth);
  Block part = block;
  for (int64_t i = 0; i < segments.count; ++i) {
    part.depth = segments.Size(i);
    const float *next = part.b.data + part.depth * part.b.row_stride;
    part.next_b = block.next_b && i + 1 < segments.count ? next : block.next_b;
    if (i == 0)
      Multiply(part);
    else
      MultiplyAndAdd(part);
    part.a.data += part.depth;
    part.b.data = next;
  }
  block.depth = 0;
  block.accumulate = true;
}

void MultiplyAsOneStream(Block &block) {
  // Enough to cover the latency of memory, in half of a first-level cache.
  constexpr uintptr_t kBytesAhead = 16384;
  const Split segments = Segments(block.depth);
  const float *weights = block.b.data;
  for (int64_t column = 0; column < block.columns; column += kPanelWidth)
    for (int64_t part = 0; part < segments.count; ++part) {
      VF sums[1][kPanelVectors];
      ForEachSum(sums, [](VF &sum, int, int) { sum = Splat(0.0f); });
      const float *a = block.a.data + segments.Begin(part);
      INGOT_NO_UNROLL
      for (const float *end = a + segments.Size(part); a != end;
           ++a, weights += kPanelWidth) {
        FetchLine<1>(reinterpret_cast<uintptr_t>(weights) + kBytesAhead);
        AddProducts<FloatWeights>(a, 0, weights, 0, sums);
      }
      ForEachSum(sums, [&](VF &sum, int, int j) {
        float *c = block.c + column + j;
        Store(part == 0 ? sum : Add(sum, Load(c)), c);
      });
    }
  block.depth = 0;
  block.accumulate = true;
}

void Multiply(const Block &block, RowsFunction finished) {
  // One tile at a time, so that the epilogue's memory accesses come in short
  // bursts that drain behind the next tile. A narrow and shallow tile is too
  // little work to pay for a call.
  const int64_t group =
      block.columns * block.depth < 2048 ? 4 * kRowGroup : kRowGroup;
  Prefetcher prefetcher = StartPrefetching(block);
  Block part = block;
  for (int64_t row = 0; row < block.rows; row += part.rows) {
    const int64_t left = block.rows - row;
    part.rows = left < group + kRowGroup ? left : group;
    MultiplyRows(part, prefetcher);
    finished(row, part.rows, part.c);
    part.a.data += part.rows * block.a.stride;
    part.c += block.accumulate ? part.rows * block.c_stride : 0;
  }
}

} // namespace ingot_rt::INGOT_ISA
