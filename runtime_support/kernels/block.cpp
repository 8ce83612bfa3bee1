#include "kernels/block.h"

#include "simd/memory.h"

namespace ingot_rt::INGOT_ISA {
namespace {

constexpr int kPanelVectors = kPanelWidth / kLanes;
constexpr int kBlockPanels = kBlockColumns / kPanelWidth;

// Three quarters of the registers hold sums, and the rest operands: 6 x 64
// floats with AVX-512, 6 x 16 with AVX2 and NEON. Without a fused multiply-add
// the products need registers too, which leaves 2 x 16 with SSE2.
constexpr int kSumRegisters =
    kHasFusedMulAdd ? kVectorRegisters * 3 / 4 : kVectorRegisters / 2;
constexpr int kTileRows = max(1, min(kRowGroup, kSumRegisters / kPanelVectors));

constexpr int TilePanels(int rows) {
  return static_cast<int>(
      max(1, min(kBlockPanels, kSumRegisters / (rows * kPanelVectors))));
}

// Fetches one row of a block's panels in every `interval` steps of a tile.
struct Prefetcher {
  uintptr_t address; // Not a pointer, as it may pass the end of the weights.
  int64_t interval;
  int64_t countdown;
};

template <int Locality>
INGOT_INLINE void PrefetchRow(uintptr_t address, int64_t panel_stride) {
  INGOT_UNROLL
  for (int panel = 0; panel < kBlockPanels; ++panel) {
    const uintptr_t line = address + panel * panel_stride * kFloatBytes;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void *>(line), 0, Locality);
  }
}

INGOT_INLINE void Step(Prefetcher &prefetcher, int64_t depth,
                       int64_t panel_stride) {
  if (--prefetcher.countdown != 0)
    return;
  if (depth <= kShallowDepth)
    PrefetchRow<3>(prefetcher.address, panel_stride);
  else
    PrefetchRow<2>(prefetcher.address, panel_stride);
  prefetcher.address += kPanelWidth * kFloatBytes;
  prefetcher.countdown = prefetcher.interval;
}

template <int RowCount, int PanelCount>
void MultiplyTile(const Block &block, const float *a, const float *b, float *c,
                  Prefetcher &shared_prefetcher) {
  constexpr int kVectors = PanelCount * kPanelVectors;
  const int64_t a_stride = block.a.stride;
  const int64_t c_stride = block.c_stride;
  const Panels panels = block.b;
  Prefetcher prefetcher = shared_prefetcher;

  VF sums[RowCount][kVectors];
  INGOT_UNROLL
  for (int row = 0; row < RowCount; ++row) {
    INGOT_UNROLL
    for (int v = 0; v < kVectors; ++v)
      sums[row][v] = Splat(0.0f);
  }
  if (block.accumulate) {
    INGOT_UNROLL
    for (int row = 0; row < RowCount; ++row) {
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v)
        sums[row][v] = Load(c + row * c_stride + v * kLanes);
    }
  }

  INGOT_NO_UNROLL
  for (const float *end = a + block.depth; a != end; ++a) {
    Step(prefetcher, block.depth, panels.panel_stride);
    VF weights[kVectors];
    INGOT_UNROLL
    for (int v = 0; v < kVectors; ++v)
      weights[v] = Load(b + v / kPanelVectors * panels.panel_stride +
                        v % kPanelVectors * kLanes);
    INGOT_UNROLL
    for (int row = 0; row < RowCount; ++row) {
      const VF x = Splat(a[row * a_stride]);
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v)
        sums[row][v] = MulAdd(x, weights[v], sums[row][v]);
    }
    b += panels.row_stride;
  }

  INGOT_UNROLL
  for (int row = 0; row < RowCount; ++row) {
    INGOT_UNROLL
    for (int v = 0; v < kVectors; ++v)
      Store(sums[row][v], c + row * c_stride + v * kLanes);
  }
  shared_prefetcher = prefetcher;
}

using TileFunction = void (*)(const Block &, const float *, const float *,
                              float *, Prefetcher &);

// The widest tile of each height and number of panels that fits the registers.
struct TileTable {
  struct Entry {
    TileFunction multiply;
    int64_t panels;
  };

  template <int Index>
  constexpr void Fill() {
    constexpr int kRows = Index / kBlockPanels + 1;
    constexpr int kPanels = min(Index % kBlockPanels + 1, TilePanels(kRows));
    entries[kRows - 1][Index % kBlockPanels] = {MultiplyTile<kRows, kPanels>,
                                                kPanels};
    if constexpr (Index + 1 < kTileRows * kBlockPanels)
      Fill<Index + 1>();
  }

  constexpr TileTable() { Fill<0>(); }

  Entry entries[kTileRows][kBlockPanels] = {};
};

constexpr TileTable kTiles;

// The last two tiles share their rows evenly, as a low tile is a slow one.
int64_t NextTileRows(int64_t remaining) {
  if (remaining <= kTileRows)
    return remaining;
  return remaining < 2 * int64_t{kTileRows} ? (remaining + 1) / 2 : kTileRows;
}

INGOT_INLINE Prefetcher StartPrefetching(const Block &block) {
  if (!block.next_b)
    return {0, 0, 0}; // Counts down from 0, so never fires.
  const int64_t across = block.rows < kTileRows
                             ? TilePanels(static_cast<int>(block.rows))
                             : TilePanels(kTileRows);
  const int64_t tiles = ceilDiv(block.rows, kTileRows) *
                        ceilDiv(block.columns, across * kPanelWidth);
  return {reinterpret_cast<uintptr_t>(block.next_b), tiles, 1};
}

INGOT_INLINE void MultiplyRows(const Block &block, int64_t row, int64_t rows,
                               float *c, Prefetcher &prefetcher) {
  const int64_t panels = ceilDiv(block.columns, kPanelWidth);
  for (int64_t panel = 0; panel < panels;) {
    const TileTable::Entry &tile = kTiles.entries[rows - 1][panels - panel - 1];
    tile.multiply(block, block.a.data + row * block.a.stride,
                  block.b.data + panel * block.b.panel_stride,
                  c + panel * kPanelWidth, prefetcher);
    panel += tile.panels;
  }
}

} // namespace

void Multiply(const Block &block) {
  Prefetcher prefetcher = StartPrefetching(block);
  for (int64_t row = 0; row < block.rows;) {
    const int64_t rows = NextTileRows(block.rows - row);
    MultiplyRows(block, row, rows, block.c + row * block.c_stride, prefetcher);
    row += rows;
  }
}

void MultiplyLeadingParts(Block &block, const Split &depths) {
  const float *after_last = block.next_b;
  block.depth = depths.size;
  for (int64_t part = 1; part < depths.count; ++part) {
    block.next_b = block.b.data + depths.size * kPanelWidth;
    Multiply(block);
    block.a.data += depths.size;
    block.b.data = block.next_b;
    block.accumulate = true;
  }
  block.depth = depths.Size(depths.count - 1);
  block.next_b = after_last;
}

void Multiply(const Block &block, RowsFunction finished) {
  // One tile at a time, so that the epilogue's memory accesses come in short
  // bursts that drain behind the next tile. A narrow and shallow tile is too
  // little work to pay for a call.
  const int64_t group =
      block.columns * block.depth < 1024 ? 2 * kRowGroup : kRowGroup;
  Prefetcher prefetcher = StartPrefetching(block);
  for (int64_t row = 0; row < block.rows;) {
    const int64_t first = row;
    float *sums = block.c + (block.accumulate ? first * block.c_stride : 0);
    while (row < block.rows && row - first + kTileRows <= group) {
      const int64_t rows = NextTileRows(block.rows - row);
      MultiplyRows(block, row, rows, sums + (row - first) * block.c_stride,
                   prefetcher);
      row += rows;
    }
    finished(first, row - first, sums);
  }
}

} // namespace ingot_rt::INGOT_ISA
