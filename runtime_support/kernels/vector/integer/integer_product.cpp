// A dot-product instruction takes activations of one signedness, so the others
// are moved by 128 on their way into scratch.

#include "ingot_runtime/kernels/vector/integer/integer_product.h"

#include "ingot_runtime/kernels/vector/integer/integer_sums.h"
#include "ingot_runtime/kernels/vector/product/block.h"

namespace ingot_rt::INGOT_ISA {
namespace {

struct Tile {
  // Those of `Length` lines from `step` on, and then the shorter ones.
  template <int Length, class Sums, class FindRow>
  INGOT_INLINE void AddChains(Sums &sums, const uint16_t *ends,
                              const uint16_t *order, int64_t &step,
                              FindRow find_row) const {
    INGOT_NO_UNROLL
    for (const int64_t end = *ends; step < end; step += Length) {
      INGOT_UNROLL
      for (int i = 0; i < Length; ++i)
        b.Fetch(step + i);
      sums.template AddChain<Length>(b, order + step, find_row);
    }
    if constexpr (Length > 1)
      AddChains<Length / 2>(sums, ends + 1, order, step, find_row);
  }

  template <int Rows, int Panels>
  INGOT_NOINLINE void Multiply() const {
    const Tile tile = *this;
    IntegerSums<Rows, Panels> sums(tile.b, tile.zero);
    const auto find_row = [&](int row) { return tile.a + row * tile.a_stride; };
    if constexpr (kHasSmallQuads) {
      const auto *ends =
          At<uint16_t>(tile.b.data, (tile.lines + 1) * kLineBytes);
      const uint16_t *order = ends + kChainKinds;
      int64_t step = 0;
      tile.AddChains<kLongestChain>(sums, ends, order, step, find_row);
      INGOT_NO_UNROLL
      for (; step < tile.lines; ++step) {
        const int64_t line = order[step];
        tile.b.Fetch(step);
        sums.AddLine(tile.b, line,
                     [&](int row) { return find_row(row) + line * kQuad; });
      }
    } else {
      sums.AddLines(tile.b, 0, tile.lines, find_row);
    }
    sums.StoreRows([&](int row) { return tile.c + row * tile.c_stride; });
  }

  const int8_t *a;
  int64_t a_stride;
  QuadPanels b;
  int64_t lines;
  int32_t *c;
  int64_t c_stride;
  int32_t zero;
};

// Multiplies rows by one block of columns.
void MultiplyBlock(const Tile &block, int64_t row, int64_t rows, int64_t column,
                   int64_t columns, IntegerEpilogue epilogue) {
  const int64_t panels = ceilDiv(columns, kPanelWidth);
  int64_t pass = 0;
  for (int64_t first = 0, count; first < rows; first += count) {
    count = NextTileRows(rows - first, kIntegerTileRows);
    for (int64_t panel = 0; panel < panels; panel += kQuadTilePanels) {
      for (int64_t top = 0, height; top < count; top += height) {
        height = NextTileRows(count - top, kQuadTileRows);
        Tile tile = block;
        tile.a += (first + top) * block.a_stride;
        tile.b = block.b.ForTile(panel, panels, pass++);
        tile.c += top * block.c_stride + panel * kPanelWidth;
        MultiplyQuadTile(tile, height, panels - panel);
      }
    }
    epilogue(0, row + first, count, column, columns, block.c, block.c_stride);
  }
}

void FlipSigns(int8_t *buffer, int64_t rows, int64_t k) {
  const VI signs = Splat(static_cast<int32_t>(0x80808080));
  for (int64_t row = 0; row < rows; ++row) {
    int32_t *quads = At<int32_t>(buffer, row * IntegerRowBytes(k));
    INGOT_NO_UNROLL
    for (int64_t i = 0; i * kQuad < k; i += kLanes)
      Store(Xor(Load(quads + i), signs), quads + i);
  }
}

} // namespace

INGOT_SHARED void Multiply(Env &env, const IntegerProduct &product,
                           GatherRows gather, int8_t *scratch,
                           IntegerEpilogue epilogue) {
  const int64_t m = product.m, n = product.n, k = product.k;
  if (m == 0 || n == 0)
    return;
  const Activations a = product.a;
  const bool flips = a.is_signed != kDotTakesSigned;
  const int32_t zero = !flips        ? a.zero
                       : a.is_signed ? a.zero + 128
                                     : a.zero - 128;
  const bool in_place = product.a_stride >= 0 && !flips && k % kQuad == 0;
  const Split rows(m, kIntegerBlockRows, kIntegerTileRows);
  const Split columns(n, kBlockColumns, kPanelWidth);

  PreparedParts gathered(env.threads);
  const auto run = [&](int64_t begin, int64_t end, int64_t slot) {
    int8_t *own = scratch + slot * IntegerProductScratch(m, n, k);
    int8_t *buffer = own + IntegerSumBytes(m, n);
    for (int64_t item = begin; item < end; ++item) {
      const int64_t part = item / columns.count, across = item % columns.count;
      const int64_t row = rows.Begin(part), column = columns.Begin(across);
      if (!in_place && (item == begin || across == 0) &&
          gathered.Claim(slot, part)) {
        gather(row, rows.Size(part), buffer);
        if (flips)
          FlipSigns(buffer, rows.Size(part), k);
      }
      const QuadPanels b{product.packed_b + PackedIntegerBytes(k, column),
                         IntegerPanelBytes(k)};
      MultiplyBlock({in_place ? a.data + row * product.a_stride : buffer,
                     in_place ? product.a_stride : IntegerRowBytes(k), b,
                     ceilDiv(k, kQuad), At<int32_t>(own, 0),
                     PadToPanels(columns.size), zero},
                    row, rows.Size(part), column, columns.Size(across),
                    epilogue);
    }
  };
  ParallelFor(env, rows.count * columns.count,
              ProductCost(rows.size, columns.size, k / 2), run);
}

INGOT_SHARED void IntegerMatMul(Env &env, int64_t m, int64_t n, int64_t k,
                                Activations a, int64_t a_row_stride,
                                const int8_t *packed_b, int8_t *scratch,
                                IntegerEpilogue epilogue) {
  const auto gather = [&](int64_t row, int64_t rows, int8_t *buffer) {
    const int8_t *end = a.data + max((m - 1) * a_row_stride, 0) + k;
    for (int64_t i = 0; i < rows; ++i)
      CopyRun(a.data + (row + i) * a_row_stride, end, k,
              buffer + i * IntegerRowBytes(k));
  };
  Multiply(env, {m, n, k, a, a_row_stride, packed_b}, gather, scratch,
           epilogue);
}

} // namespace ingot_rt::INGOT_ISA
