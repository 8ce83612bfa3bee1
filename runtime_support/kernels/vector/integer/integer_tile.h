// The register tile of the integer kernels. Each sum starts at minus the zero
// point times its column's sum, which leaves nothing for the epilogue to
// correct.

#ifndef INGOT_KERNELS_VECTOR_INTEGER_INTEGER_TILE_H
#define INGOT_KERNELS_VECTOR_INTEGER_INTEGER_TILE_H

#include "ingot_runtime/kernels/vector/integer/integer_layout.h"
#include "ingot_runtime/kernels/vector/product/block.h"
#include "ingot_runtime/simd/vector/dot.h"

namespace ingot_rt::INGOT_ISA {

// Without a dot-product instruction each operand takes two registers, and each
// panel has its own order of lines.
constexpr int kQuadSumRegisters =
    kHasDotQuads ? kVectorRegisters * 3 / 4 : kVectorRegisters / 2;
constexpr int kLineVectors = kPanelWidth / kLanes;
constexpr int kQuadTileRows =
    int(min(kRowGroup, kQuadSumRegisters / kLineVectors));
constexpr int kQuadTilePanels =
    kHasDotQuads ? kQuadSumRegisters / (kQuadTileRows * kLineVectors) : 1;

// Packed weights from some panel on.
struct QuadPanels {
  const int8_t *data;
  int64_t panel_bytes;
  // A panel that will be needed soon. Not a pointer, as it may pass the
  // weights.
  uintptr_t next_panel = 0;

  // For the tile at `panel` of a block of `panels`, after `pass` others. Once
  // the next block has been asked for, asking for this one costs least.
  INGOT_INLINE QuadPanels ForTile(int64_t panel, int64_t panels,
                                  int64_t pass) const {
    const int64_t next = pass < panels ? panels + pass : panel;
    return {data + panel * panel_bytes, panel_bytes,
            reinterpret_cast<uintptr_t>(data) + uintptr_t(next * panel_bytes)};
  }

  INGOT_INLINE void Fetch(int64_t line) const {
    FetchLine<2>(next_panel + line * kLineBytes);
  }

  // The columns' sums are line -1.
  INGOT_INLINE VI LoadLine(int64_t line, int vector) const {
    const void *start =
        data + (line + 1) * kLineBytes + vector / kLineVectors * panel_bytes;
    return Load(static_cast<const int32_t *>(start) +
                vector % kLineVectors * kLanes);
  }
};

INGOT_INLINE VI SplatQuad(const int8_t *bytes) {
  int32_t quad;
  INGOT_C(memcpy)(&quad, bytes, sizeof quad);
  return Splat(quad);
}

// Keeps a compiler from regrouping a sum, for which it would run out of
// registers.
INGOT_INLINE void KeepInRegister([[maybe_unused]] VI &v) {
#if defined(__GNUC__) && HWY_ARCH_X86_64
  asm("" : "+v"(v.raw.raw));
#endif
}

template <int Rows, int Panels>
struct QuadSums {
  static constexpr int kVectors = Panels * kLineVectors;

  INGOT_INLINE QuadSums(const QuadPanels &b, int32_t zero) {
    INGOT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const VI start = Mul(b.LoadLine(-1, v), Splat(-zero));
      INGOT_UNROLL
      for (int row = 0; row < Rows; ++row)
        sums[row][v] = start;
    }
  }

  // `find_quad(row)` gives the four activations that meet the line.
  template <class FindQuad>
  INGOT_INLINE void AddLine(const QuadPanels &b, int64_t line,
                            FindQuad find_quad) {
    VI weights[kVectors];
    INGOT_UNROLL
    for (int v = 0; v < kVectors; ++v)
      weights[v] = b.LoadLine(line, v);
    INGOT_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const VI quad = SplatQuad(find_quad(row));
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v)
        sums[row][v] = DotQuads(quad, weights[v], sums[row][v]);
    }
  }

  // `find_row(row)` gives the activations that meet the first line of all.
  template <int Length, class FindRow>
  INGOT_INLINE void AddChain(const QuadPanels &b, const uint16_t *lines,
                             FindRow find_row) {
    // The weights of a short chain fit the registers beside the sums. A long
    // one sends the sums to memory for its time.
    constexpr int kRowsAtOnce = Length <= 2 ? 1 : Rows;
    INGOT_UNROLL
    for (int top = 0; top < Rows; top += kRowsAtOnce) {
      VI halves[kRowsAtOnce * kVectors];
      INGOT_UNROLL
      for (VI &half : halves)
        half = Splat(0);
      INGOT_UNROLL
      for (int step = 0; step < Length; ++step) {
        const int64_t line = lines[step];
        INGOT_UNROLL
        for (int i = 0; i < kRowsAtOnce * kVectors; ++i) {
          halves[i] = DotBytePairs(
              SplatQuad(find_row(top + i / kVectors) + line * kQuad),
              b.LoadLine(line, i % kVectors), halves[i]);
          KeepInRegister(halves[i]);
        }
      }
      INGOT_UNROLL
      for (int i = 0; i < kRowsAtOnce * kVectors; ++i) {
        VI &sum = sums[top + i / kVectors][i % kVectors];
        sum = AddHalves(halves[i], sum);
      }
    }
  }

  // `find_row(row)` gives the activations that meet the lines from `first` on.
  template <class FindRow>
  INGOT_INLINE void AddLines(const QuadPanels &b, int64_t first, int64_t count,
                             FindRow find_row) {
    INGOT_NO_UNROLL
    for (int64_t i = 0; i < count; ++i) {
      b.Fetch(first + i);
      AddLine(b, first + i, [&](int row) { return find_row(row) + i * kQuad; });
    }
  }

  template <class FindRow>
  INGOT_INLINE void StoreRows(FindRow find_row) const {
    INGOT_UNROLL
    for (int row = 0; row < Rows; ++row) {
      int32_t *out = find_row(row);
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v)
        Store(sums[row][v], out + v * kLanes);
    }
  }

  VI sums[Rows][kVectors];
};

// Calls `tile.Multiply<Rows, Panels>()` with the most of each that fit.
template <int Rows = kQuadTileRows, int Panels = kQuadTilePanels, class Tile>
INGOT_INLINE void MultiplyQuadTile(const Tile &tile, int64_t rows,
                                   int64_t panels) {
  if constexpr (Rows > 1)
    if (rows < Rows)
      return MultiplyQuadTile<Rows - 1, Panels>(tile, rows, panels);
  if constexpr (Panels > 1)
    if (panels < Panels)
      return MultiplyQuadTile<Rows, Panels - 1>(tile, rows, panels);
  tile.template Multiply<Rows, Panels>();
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_INTEGER_INTEGER_TILE_H
