// The register tiles of a float product, for any format of weights.

#ifndef INGOT_KERNELS_VECTOR_PRODUCT_TILE_H
#define INGOT_KERNELS_VECTOR_PRODUCT_TILE_H

#include "ingot_runtime/kernels/vector/product/block.h"
#include "ingot_runtime/simd/vector/memory.h"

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

// Calls `visit(sum, row, column)` for each vector of a tile.
template <int RowCount, int Vectors, class Visit>
INGOT_INLINE void ForEachSum(VF (&sums)[RowCount][Vectors],
                             const Visit &visit) {
  INGOT_UNROLL
  for (int row = 0; row < RowCount; ++row) {
    INGOT_UNROLL
    for (int v = 0; v < Vectors; ++v)
      visit(sums[row][v], row, v * kLanes);
  }
}

// Asks for a tile's part of a matrix, which then arrives while it multiplies.
template <int RowCount, int PanelCount>
INGOT_INLINE void FetchTile(const float *corner, int64_t stride) {
  INGOT_UNROLL
  for (int i = 0; i < RowCount * PanelCount; ++i)
    FetchLine<1>(reinterpret_cast<uintptr_t>(corner + i / PanelCount * stride +
                                             i % PanelCount * kPanelWidth));
}

template <class Format, int RowCount, int Vectors>
INGOT_INLINE void AddAllProducts(const float *a, int64_t a_stride, Panels b,
                                 int64_t depth, Prefetcher &prefetcher,
                                 VF (&sums)[RowCount][Vectors]) {
  constexpr int kSteps = StepsPerTurn(RowCount * Vectors);
  const int64_t rest = uint64_t(depth) % kSteps;
  INGOT_NO_UNROLL
  for (const float *end = a + (depth - rest); a != end;) {
    prefetcher.Advance(kSteps, depth, b);
    INGOT_UNROLL
    for (int step = 0; step < kSteps; ++step, b.data += b.row_stride)
      AddProducts<Format>(a++, a_stride, b.data, b.panel_stride, sums);
  }
  if (INGOT_RARELY(rest > 0)) {
    INGOT_NO_UNROLL
    for (const float *end = a + rest; a != end; b.data += b.row_stride)
      AddProducts<Format>(a++, a_stride, b.data, b.panel_stride, sums);
  }
}

// Part of a block: whole tiles of rows, and the panels from `panel` on.
struct TileRange {
  int64_t row, row_end;
  int64_t panel, panel_end;
};

// As many tiles side by side as the range holds, for each tile of its rows.
// Returns the first panel that they leave.
//
// A shallow tile takes a hundred cycles, so all that can be is decided before
// the loops.
template <class Format, int RowCount, int PanelCount>
int64_t MultiplyTiles(const Block &shared_block, const TileRange &range,
                      Prefetcher &shared_prefetcher) {
  // Copies, which the stores cannot alias.
  const Block block = shared_block;
  Prefetcher prefetcher = shared_prefetcher;
  const PlainEpilogue to =
      block.epilogue ? *block.epilogue : PlainEpilogue{block.c, block.c_stride};
  const bool clamps = to.low != -kInfinity || to.high != kInfinity;
  const bool adds = to.addend.data;
  const int64_t panel_end =
      range.panel_end - (range.panel_end - range.panel) % PanelCount;
  const int64_t first = range.panel * kPanelWidth;
  const int64_t last = panel_end * kPanelWidth;
  const int64_t row_end = range.row_end;
  Panels first_b = block.b;
  first_b.data += range.panel * first_b.panel_stride;

  int64_t row = range.row;
  INGOT_NO_UNROLL
  do {
    const float *const a = block.a.data + row * block.a.stride;
    Panels b = first_b;
    int64_t column = first;
    INGOT_NO_UNROLL
    do {
      float *const out = to.out + row * to.out_stride + column;
      const auto at = [&](const float *matrix, int64_t stride) {
        return matrix + row * stride + column;
      };
      if (block.epilogue) {
        FetchTile<RowCount, PanelCount>(out, to.out_stride);
        if (INGOT_RARELY(adds))
          FetchTile<RowCount, PanelCount>(at(to.addend.data, to.addend.stride),
                                          to.addend.stride);
      }

      VF sums[RowCount][PanelCount * kPanelVectors];
      ForEachSum(sums, [](VF &sum, int, int) { sum = Splat(0.0f); });
      if (INGOT_RARELY(block.accumulate)) {
        const float *c = at(block.c, block.c_stride);
        ForEachSum(sums, [&](VF &sum, int i, int j) {
          sum = Load(c + i * block.c_stride + j);
        });
      }
      AddAllProducts<Format>(a, block.a.stride, b, block.depth, prefetcher,
                             sums);

      if (to.bias)
        ForEachSum(sums, [&](VF &sum, int, int j) {
          sum = Add(sum, Load(to.bias + column + j));
        });
      if (INGOT_RARELY(adds)) {
        const float *addend = at(to.addend.data, to.addend.stride);
        ForEachSum(sums, [&](VF &sum, int i, int j) {
          sum = Add(sum, Load(addend + i * to.addend.stride + j));
        });
      }
      if (clamps)
        ForEachSum(sums, [&](VF &sum, int, int) {
          sum = AtMost(AtLeast(sum, Splat(to.low)), Splat(to.high));
        });
      ForEachSum(sums, [&](VF &sum, int i, int j) {
        Store(sum, out + i * to.out_stride + j);
      });

      b.data += PanelCount * b.panel_stride;
      column += PanelCount * kPanelWidth;
    } while (2 * PanelCount <= kBlockPanels && column != last);
    row += RowCount;
  } while (RowCount == kTileRows && row != row_end);
  shared_prefetcher = prefetcher;
  return panel_end;
}

// The widest tile of each height and number of panels that fits the registers.
struct TileTable {
  using Entry = int64_t (*)(const Block &, const TileRange &, Prefetcher &);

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

#endif // INGOT_KERNELS_VECTOR_PRODUCT_TILE_H
