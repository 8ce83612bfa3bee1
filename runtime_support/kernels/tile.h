// The register tiles of a float product, for any format of weights.

#ifndef INGOT_KERNELS_TILE_H
#define INGOT_KERNELS_TILE_H

#include "kernels/block.h"
#include "simd/memory.h"

namespace ingot_rt::INGOT_ISA {

constexpr int kPanelVectors = kPanelWidth / kLanes;
constexpr int kBlockPanels = kBlockColumns / kPanelWidth;

// Three quarters of the registers hold sums, and the rest operands: 6 x 64
// floats with AVX-512, 6 x 16 with AVX2 and NEON. Without a fused multiply-add
// the products need registers too, which leaves 2 x 16 with SSE2.
constexpr int kSumRegisters =
    kHasFusedMulAdd ? kVectorRegisters * 3 / 4 : kVectorRegisters / 2;
constexpr int kTileRows =
    int(max(1, min(kRowGroup, kSumRegisters / kPanelVectors)));

constexpr int TilePanels(int rows) {
  return static_cast<int>(
      max(1, min(kBlockPanels, kSumRegisters / (rows * kPanelVectors))));
}

// Fetches one row of a block's panels in every `interval` steps of a tile.
struct Prefetcher {
  uintptr_t address; // Not a pointer, as it may pass the end of the weights.
  int64_t interval;
  int64_t countdown;

  template <int Level>
  INGOT_INLINE void FetchRow(int64_t panel_stride) const {
    INGOT_UNROLL
    for (int panel = 0; panel < kBlockPanels; ++panel)
      FetchLine<Level>(address + panel * panel_stride * kFloatBytes);
  }

  INGOT_INLINE void Advance(int64_t steps, int64_t depth,
                            const Panels &panels) {
    countdown -= steps;
    INGOT_NO_UNROLL
    for (; INGOT_RARELY(countdown < 0); countdown += interval) {
      if (depth <= kShallowDepth)
        FetchRow<1>(panels.panel_stride);
      else
        FetchRow<2>(panels.panel_stride);
      address += panels.row_stride * kFloatBytes;
    }
  }
};

// How many steps a turn of a tile's loop takes. The loop's own instructions are
// free on a core of one's own, but cost a fifth if another thread shares it.
constexpr int StepsPerTurn(int sums) {
  if (!kHasFusedMulAdd || sums < kSumRegisters * 2 / 3)
    return 1;
  return sums > 12 ? 2 : 4;
}

// A format has these members, and `Weight(row, vector, product)`, which loads a
// vector from a row of a panel.
struct OneProductPerStep {
  static constexpr int kProducts = 1;
  static INGOT_INLINE VF Factor(float x, int) { return Splat(x); }
  static INGOT_INLINE VF Accumulate(VF x, VF weight, VF sum) {
    return MulAdd(x, weight, sum);
  }
};

// One step of a tile: a column of `a` times a row of `b`.
template <class Format, int RowCount, int Vectors>
INGOT_INLINE void AddProducts(const float *a, int64_t a_stride, const float *b,
                              int64_t panel_stride,
                              VF (&sums)[RowCount][Vectors]) {
  // The operand with fewer vectors stays in registers while the other passes.
  constexpr bool kKeepsWeights = Vectors <= RowCount;
  constexpr int kKept = kKeepsWeights ? Vectors : RowCount;
  INGOT_UNROLL
  for (int product = 0; product < Format::kProducts; ++product) {
    INGOT_UNROLL
    for (int i = 0; i < RowCount * Vectors; ++i) {
      const int row = kKeepsWeights ? i / kKept : i % kKept;
      const int v = kKeepsWeights ? i % kKept : i / kKept;
      sums[row][v] = Format::Accumulate(
          Format::Factor(a[row * a_stride], product),
          Format::Weight(b + v / kPanelVectors * panel_stride,
                         v % kPanelVectors, product),
          sums[row][v]);
    }
  }
}

template <class Format, int RowCount, int PanelCount>
INGOT_INLINE void MultiplyTile(const Block &block, const float *a,
                               const float *b, float *c,
                               Prefetcher &prefetcher) {
  constexpr int kVectors = PanelCount * kPanelVectors;
  const int64_t a_stride = block.a.stride;
  const int64_t c_stride = block.c_stride;
  const Panels &panels = block.b;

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

  constexpr int kSteps = StepsPerTurn(RowCount * kVectors);
  const int64_t depth = block.depth;
  const float *const end = a + depth;
  INGOT_NO_UNROLL
  for (const float *last = end - depth % kSteps; a != last;) {
    prefetcher.Advance(kSteps, depth, panels);
    INGOT_UNROLL
    for (int step = 0; step < kSteps; ++step, ++a, b += panels.row_stride)
      AddProducts<Format>(a, a_stride, b, panels.panel_stride, sums);
  }
  INGOT_NO_UNROLL
  for (; kSteps > 1 && a != end; ++a, b += panels.row_stride)
    AddProducts<Format>(a, a_stride, b, panels.panel_stride, sums);

  INGOT_UNROLL
  for (int row = 0; row < RowCount; ++row) {
    INGOT_UNROLL
    for (int v = 0; v < kVectors; ++v)
      Store(sums[row][v], c + row * c_stride + v * kLanes);
  }
}

// Tiles side by side, as many as `panels` holds. Returns how many panels they
// cover.
template <class Format, int RowCount, int PanelCount>
int64_t MultiplyTiles(const Block &shared_block, const float *a, const float *b,
                      float *c, int64_t panels, Prefetcher &shared_prefetcher) {
  // Copies, which the stores cannot alias.
  const Block block = shared_block;
  Prefetcher prefetcher = shared_prefetcher;
  int64_t done = 0;
  INGOT_NO_UNROLL
  do {
    MultiplyTile<Format, RowCount, PanelCount>(
        block, a, b + done * block.b.panel_stride, c + done * kPanelWidth,
        prefetcher);
    done += PanelCount;
  } while (2 * PanelCount <= kBlockPanels && done + PanelCount <= panels);
  shared_prefetcher = prefetcher;
  return done;
}

// The widest tile of each height and number of panels that fits the registers.
struct TileTable {
  using Entry = int64_t (*)(const Block &, const float *, const float *,
                            float *, int64_t, Prefetcher &);

  template <class Format, int Index>
  constexpr void Fill() {
    constexpr int kRows = Index / kBlockPanels + 1;
    constexpr int kPanels =
        int(min(Index % kBlockPanels + 1, TilePanels(kRows)));
    entries[kRows - 1][Index % kBlockPanels] =
        MultiplyTiles<Format, kRows, kPanels>;
    if constexpr (Index + 1 < kTileRows * kBlockPanels)
      Fill<Format, Index + 1>();
  }

  template <class Format>
  constexpr explicit TileTable(Format) {
    Fill<Format, 0>();
  }

  Entry entries[kTileRows][kBlockPanels] = {};
};

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_TILE_H
