// A word of weights holds eight rows: the even ones in the low halves of its
// bytes, and the odd ones in the high halves. So two masks make two quads.

#include "ingot_runtime/kernels/vector/integer/nibble_product.h"

#include "ingot_runtime/kernels/vector/product/packed_product.h"
#include "ingot_runtime/kernels/vector/product/tile.h"
#include "ingot_runtime/simd/vector/dot.h"

namespace ingot_rt::INGOT_ISA {
namespace {

constexpr int kGroupLines = kRoundedGroup / 8;
constexpr int32_t kMiddle = 8;

struct Group {
  // The even elements, and the odd ones.
  int32_t quads[2][kGroupLines];
  // What a sum starts from, so that its weights count from the middle. Even
  // with all of this in one half, neither sum of DotBytePairs overflows.
  int32_t start;
  float scale, scaled_sum;
};
static_assert(sizeof(Group) == kRoundedGroupFloats * kFloatBytes);

// Rounds one block of a row.
void RoundBlock(const float *x, int64_t count, Group *group) {
  const auto load = [&](int64_t i) {
    return i < count ? LoadFirst(x + i, count - i) : Splat(0.0f);
  };
  // As integers, magnitudes keep their order, and NaN is above all.
  VI largest = Splat(0);
  INGOT_NO_UNROLL
  for (int64_t i = 0; i < count; i += kLanes)
    largest = Max(largest, BitsOf(Abs(load(i))));
  const float scale = __builtin_bit_cast(float, ReduceMax(largest)) / 127;
  const VF divisor = Splat(scale == 0 ? 1 : scale);
  const auto round = [&](VF v) {
    return ToNarrowInt(
        Round(AtMost(AtLeast(Splat(-127.0f), Div(v, divisor)), Splat(127.0f))));
  };

  for (int64_t first = 0; first < count; first += kRoundedGroup, ++group) {
    VI sums = Splat(0);
    INGOT_UNROLL
    for (int64_t i = 0; i < kRoundedGroup; i += 2 * kLanes) {
      const VF low = load(first + i), high = load(first + i + kLanes);
      const VI even = round(EvenLanes(low, high)),
               odd = round(OddLanes(low, high));
      Store(even, reinterpret_cast<int8_t *>(group->quads[0]) + i / 2);
      Store(odd, reinterpret_cast<int8_t *>(group->quads[1]) + i / 2);
      sums = Add(sums, Add(even, odd));
    }
    const int32_t sum = ReduceAdd(sums);
    group->start = kHasSmallQuads ? -kMiddle * sum & 0xffff : -kMiddle * sum;
    group->scale = scale;
    group->scaled_sum = scale * float(sum);
  }
}

INGOT_INLINE VI AddQuads(VI weights, int32_t quad, VI sum) {
  if constexpr (kHasSmallQuads)
    return DotBytePairs(weights, Splat(quad), sum);
  return DotQuads(weights, Splat(quad), sum);
}

// Half of the registers hold sums.
constexpr int kMostRows = int(min(4, kVectorRegisters / 2 / kPanelVectors));

constexpr int NibblePanels(int rows) {
  return int(min(kBlockPanels, kVectorRegisters / 2 / (rows * kPanelVectors)));
}

struct Tile {
  const BlockLayout &layout;
  const int8_t *panel;
  int64_t panel_bytes;
  const float *rows;
  int64_t row_stride;
  float *sums;
  int64_t sum_stride;
};

template <int Rows, int Panels>
void MultiplyTile(const Tile &shared_tile) {
  constexpr int kVectors = Panels * kPanelVectors;
  const Tile tile = shared_tile; // A copy, which the stores cannot alias.
  const BlockLayout layout = tile.layout;
  const auto in_panel = [&](const int8_t *at, int v) {
    return at + v / kPanelVectors * tile.panel_bytes;
  };
  // A panel is too short for the processor to take it for a stream, so each
  // step asks for its place in the panels that come next.
  const auto fetch_ahead = [&](const int8_t *at) {
    INGOT_UNROLL
    for (int panel = Panels; panel < 2 * Panels; ++panel)
      FetchLine<2>(reinterpret_cast<uintptr_t>(at) + panel * tile.panel_bytes);
  };

  float totals[Rows][kVectors * kLanes] = {};
  const int8_t *line = tile.panel, *header = line;
  const float *groups = tile.rows;
  const auto group = [&](int row) {
    return static_cast<const Group *>(
        static_cast<const void *>(groups + row * tile.row_stride));
  };
  INGOT_NO_UNROLL
  for (int64_t top = 0, end = 0; top < layout.k;
       top += kRoundedGroup, groups += kRoundedGroupFloats) {
    if (top == end) {
      end += layout.block_rows;
      header = line;
      line += BlockHeaderBytes(layout);
      fetch_ahead(header);
    }
    VI sums[Rows][kVectors];
    INGOT_UNROLL
    for (int i = 0; i < Rows * kVectors; ++i)
      sums[i / kVectors][i % kVectors] = Splat(group(i / kVectors)->start);
    INGOT_NO_UNROLL
    for (int step = 0; step < kGroupLines; ++step, line += kWordLineBytes) {
      fetch_ahead(line);
      // Each half of each panel in turn, so that the operands fit the
      // registers.
      INGOT_UNROLL
      for (int part = 0; part < 2 * Panels; ++part) {
        const int first = part / 2 * kPanelVectors;
        const auto *words = static_cast<const int32_t *>(
            static_cast<const void *>(in_panel(line, first)));
        VI weights[kPanelVectors];
        INGOT_UNROLL
        for (int v = 0; v < kPanelVectors; ++v) {
          const VI both = Load(words + v * kLanes);
          weights[v] =
              And(part % 2 ? ShiftRightBy<4>(both) : both, Splat(0x0f0f0f0f));
        }
        INGOT_UNROLL
        for (int i = 0; i < Rows * kPanelVectors; ++i) {
          const int row = i / kPanelVectors, v = i % kPanelVectors;
          VI &sum = sums[row][first + v];
          sum = AddQuads(weights[v], group(row)->quads[part % 2][step], sum);
        }
      }
    }

    const auto add_to_totals = [&](bool has_zeros) INGOT_INLINE_LAMBDA {
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const int64_t lane = v % kPanelVectors * kLanes;
        const int8_t *own = in_panel(header, v);
        const VF scales = Load(
            static_cast<const float *>(static_cast<const void *>(own)) + lane);
        const VF shifts =
            has_zeros
                ? ToFloat(Sub(Splat(kMiddle),
                              Load(own + kPanelWidth * kFloatBytes + lane)))
                : scales;
        INGOT_UNROLL
        for (int row = 0; row < Rows; ++row) {
          const VI sum =
              kHasSmallQuads ? AddHalves(sums[row][v], Splat(0)) : sums[row][v];
          VF term = Mul(ToFloat(sum), Splat(group(row)->scale));
          if (has_zeros)
            term = MulAdd(shifts, Splat(group(row)->scaled_sum), term);
          float *total = totals[row] + v * kLanes;
          Store(MulAdd(term, scales, Load(total)), total);
        }
      }
    };
    if (layout.centered)
      add_to_totals(false);
    else
      add_to_totals(true);
  }
  for (int row = 0; row < Rows; ++row)
    for (int64_t i = 0; i < kVectors * kLanes; i += kLanes)
      Store(Load(totals[row] + i), tile.sums + row * tile.sum_stride + i);
}

// Multiplies `rows` rows by the most panels that suit them, or else by one.
template <int Rows = kMostRows>
void MultiplyTile(const Tile &tile, int64_t rows, int64_t panels) {
  if constexpr (Rows > 1)
    if (rows < Rows)
      return MultiplyTile<Rows - 1>(tile, rows, panels);
  constexpr int kPanels = NibblePanels(Rows);
  for (Tile part = tile; panels > 0;) {
    const int64_t count = panels >= kPanels ? kPanels : 1;
    if (count == kPanels)
      MultiplyTile<Rows, kPanels>(part);
    else
      MultiplyTile<Rows, 1>(part);
    part.panel += count * part.panel_bytes;
    part.sums += count * kPanelWidth;
    panels -= count;
  }
}

} // namespace

INGOT_SHARED void MatMulNibbles(Env &env, int64_t m, int64_t n, int64_t k,
                                const float *a, int64_t a_row_stride,
                                const void *packed, BlockLayout layout,
                                int8_t *scratch, Epilogue epilogue) {
  const int64_t row_floats = RoundedRowFloats(k),
                stride = PadToPanels(row_floats);
  const auto round_rows = [&](int64_t first, int64_t rows, float *buffer) {
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t top = 0; top < k; top += layout.block_rows)
        RoundBlock(a + (first + row) * a_row_stride + top,
                   min(layout.block_rows, k - top),
                   static_cast<Group *>(static_cast<void *>(
                       buffer + row * stride + RoundedRowFloats(top))));
  };
  const int64_t panel_bytes = BlockPanelBytes(layout);
  const auto multiply = [&](const Block &block, int64_t column, float *) {
    for (int64_t row = 0, rows = 0; row < block.rows; row += rows) {
      rows = NextTileRows(block.rows - row, kMostRows);
      MultiplyTile({layout,
                    static_cast<const int8_t *>(packed) +
                        column / kPanelWidth * panel_bytes,
                    panel_bytes, block.a.data + row * stride, stride,
                    block.c + row * block.c_stride, block.c_stride},
                   rows, ceilDiv(block.columns, kPanelWidth));
    }
  };

  const Gather gather = round_rows;
  const FunctionRef<const Block &, int64_t, float *> erased = multiply;
  PackedWeights weights = nullptr;
  weights.multiply = &erased;
  Multiply(env,
           {m,
            n,
            k,
            {nullptr, stride},
            &gather,
            weights,
            GatheredFloats(m, row_floats) / stride,
            scratch,
            ConvScratch(m, n, row_floats)},
           epilogue);
}

} // namespace ingot_rt::INGOT_ISA
