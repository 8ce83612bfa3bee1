// A few rows meet the weights as they are widened in registers. For more rows
// it pays to widen each weight once, into the first-level cache.

#include "ingot_runtime/kernels/vector/product/blockwise_product.h"

#include "ingot_runtime/kernels/vector/conv/conv.h"
#include "ingot_runtime/kernels/vector/product/matmul_packed.h"
#include "ingot_runtime/kernels/vector/product/tile.h"
#include "ingot_runtime/simd/vector/convert.h"

namespace ingot_rt::INGOT_ISA {
namespace {

constexpr int64_t kFewRows = 2;
// The panels that one row meets at once: as many streams from memory, and up to
// 8 sums.
constexpr int kRowPanels = int(min(kBlockPanels, 8 / kPanelVectors));

INGOT_INLINE VF LoadScales(const void *block, int vector) {
  return Load(static_cast<const float *>(block) + vector * kLanes);
}

INGOT_INLINE VI LoadZeros(const int8_t *block, int vector) {
  return And(Load(block + kPanelWidth * kFloatBytes + vector * kLanes),
             Splat(0xff));
}

INGOT_INLINE VI LoadWords(const void *line, int vector) {
  return Load(static_cast<const int32_t *>(line) + vector * kLanes);
}

template <int Bits>
class Blockwise {
public:
  Blockwise(const void *packed, const BlockLayout &layout)
      : packed_(static_cast<const int8_t *>(packed)), layout_(layout),
        block_bytes_(BlockBytes(layout)),
        panel_bytes_(BlockPanelBytes(layout)) {}

  void MultiplyFewRows(const Block &block, int64_t column) const {
    const int64_t panels = ceilDiv(block.columns, kPanelWidth);
    for (int64_t panel = 0; panel < panels; panel += kRowPanels)
      for (int64_t row = 0; row < block.rows; ++row)
        MultiplyRow(block.a.data + row * block.a.stride,
                    PanelAt(column) + panel * panel_bytes_,
                    min(kRowPanels, panels - panel),
                    block.c + row * block.c_stride + panel * kPanelWidth);
  }

  void MultiplyManyRows(Block block, int64_t column, float *buffer) const {
    block.b = PackedPanels(buffer, kWidenedDepth, 0);
    const auto widen = layout_.mantissa_bits == 0 ? &Blockwise::Widen<false>
                                                  : &Blockwise::Widen<true>;
    for (int64_t top = 0; top < layout_.k; top += kWidenedDepth) {
      block.depth = min(kWidenedDepth, layout_.k - top);
      for (int64_t i = 0; i < block.columns; i += kPanelWidth)
        (this->*widen)(PanelAt(column + i), top, block.depth,
                       buffer + i * kWidenedDepth);
      Multiply(block);
      block.a.data += block.depth;
      block.accumulate = true;
    }
  }

private:
  static constexpr int kLineRows = 32 / Bits;
  static constexpr int32_t kMask = (1 << Bits) - 1;

  const int8_t *PanelAt(int64_t column) const {
    return packed_ + column / kPanelWidth * panel_bytes_;
  }

  // A value is masked where it lies in its word, and its factor divided to make
  // up for that. The last one would reach the sign bit, and is shifted.
  static constexpr int Place(int row) {
    return row + 1 < kLineRows ? row * Bits : 0;
  }

  template <int Vectors>
  static INGOT_INLINE void AddLine(const float *x, const int8_t *const *panels,
                                   int64_t offset, VF (&sums)[Vectors]) {
    INGOT_UNROLL
    for (int row = 0; row < kLineRows; ++row) {
      const VF factor =
          Mul(Splat(x[row]), Splat(1.0f / float(1 << Place(row))));
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const VI words =
            LoadWords(panels[v / kPanelVectors] + offset, v % kPanelVectors);
        const VI value = row + 1 < kLineRows
                             ? And(words, Splat(kMask << Place(row)))
                             : ShiftRightUnsigned(words, Splat(32 - Bits));
        sums[v] = MulAdd(ToFloat(value), factor, sums[v]);
      }
    }
  }

  static INGOT_INLINE float Sum(const float *x, int64_t count) {
    VF sum = Splat(0.0f);
    INGOT_NO_UNROLL
    for (int64_t i = 0; i < count; i += kLanes)
      sum = Add(sum, LoadFirst(x + i, count - i));
    return ReduceAdd(sum);
  }

  void MultiplyRow(const float *x, const int8_t *first, int64_t count,
                   float *out) const {
    constexpr int kVectors = kRowPanels * kPanelVectors;
    const int8_t *panels[kRowPanels];
    for (int i = 0; i < kRowPanels; ++i)
      panels[i] = first + min(i, count - 1) * panel_bytes_;
    float totals[kRowPanels * kPanelWidth] = {};
    // A panel is too short for the processor to take it for a stream, so each
    // step asks for its place in the panels that come next.
    const auto fetch_ahead = [&](int64_t offset) {
      INGOT_UNROLL
      for (const int8_t *panel : panels)
        FetchLine<2>(reinterpret_cast<uintptr_t>(panel) + offset +
                     kRowPanels * panel_bytes_);
    };

    for (int64_t top = 0, start = 0; top < layout_.k;
         top += layout_.block_rows, start += block_bytes_) {
      const int64_t rows = min(layout_.block_rows, layout_.k - top);
      VF sums[kVectors];
      INGOT_UNROLL
      for (VF &sum : sums)
        sum = Splat(0.0f);
      int64_t line = start + BlockHeaderBytes(layout_);
      fetch_ahead(start);
      fetch_ahead(start + kWordLineBytes);
      INGOT_NO_UNROLL
      for (int64_t row = 0; row < rows;
           row += kLineRows, line += kWordLineBytes) {
        fetch_ahead(line);
        const float *factors = x + top + row;
        float padded[kLineRows];
        if (INGOT_RARELY(rows - row < kLineRows)) {
          for (int i = 0; i < kLineRows; ++i)
            padded[i] = row + i < rows ? factors[i] : 0;
          factors = padded;
        }
        AddLine(factors, panels, line, sums);
      }

      const VF negated = Splat(-Sum(x + top, rows));
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const int8_t *header = panels[v / kPanelVectors] + start;
        const VF centered = MulAdd(
            ToFloat(LoadZeros(header, v % kPanelVectors)), negated, sums[v]);
        Store(MulAdd(centered, LoadScales(header, v % kPanelVectors),
                     Load(totals + v * kLanes)),
              totals + v * kLanes);
      }
    }
    for (int64_t i = 0; i < count * kPanelWidth; i += kLanes)
      Store(Load(totals + i), out + i);
  }

  INGOT_INLINE VF DecodeFloat(VI words, VI bias) const {
    const auto mantissa_bits = int32_t(layout_.mantissa_bits);
    const VI magnitude = And(words, Splat(kMask >> 1));
    const VI rebias = ShiftLeftBy<23>(Sub(Splat(127), bias));
    const VF normal = FloatOfBits(
        Add(ShiftLeft(magnitude, Splat(23 - mantissa_bits)), rebias));
    const VF smallest =
        FloatOfBits(Sub(rebias, Splat((mantissa_bits - 1) << 23)));
    return CopySign(Select(Lt(magnitude, Splat(1 << mantissa_bits)),
                           Mul(ToFloat(magnitude), smallest), normal),
                    FloatOfBits(ShiftLeftBy<32 - Bits>(words)));
  }

  // Writes whole lines of one panel, from row `top` on.
  template <bool IsFloat>
  void Widen(const int8_t *panel, int64_t top, int64_t rows, float *out) const {
    const int8_t *header = panel + top / layout_.block_rows * block_bytes_;
    int64_t within = top % layout_.block_rows;
    for (; rows > 0; rows -= kLineRows, within += kLineRows,
                     out += kLineRows * kPanelWidth) {
      if (within == layout_.block_rows) {
        header += block_bytes_;
        within = 0;
      }
      const int8_t *line = header + BlockHeaderBytes(layout_) +
                           within / kLineRows * kWordLineBytes;
      FetchLine<2>(reinterpret_cast<uintptr_t>(line) + 32 * kWordLineBytes);
      INGOT_UNROLL
      for (int v = 0; v < kPanelVectors; ++v) {
        const VF scales = LoadScales(header, v);
        const VI zeros = LoadZeros(header, v);
        VI words = LoadWords(line, v);
        INGOT_UNROLL
        for (int row = 0; row < kLineRows;
             ++row, words = ShiftRightBy<Bits>(words))
          Store(Mul(IsFloat ? DecodeFloat(words, zeros)
                            : ToFloat(Sub(And(words, Splat(kMask)), zeros)),
                    scales),
                out + row * kPanelWidth + v * kLanes);
      }
    }
  }

  const int8_t *packed_;
  BlockLayout layout_;
  int64_t block_bytes_, panel_bytes_;
};

// Calls `run` with the weights for a product of `m` rows. The method follows
// from `m` and not from a block's rows, which depend on the thread count.
template <class Run>
void WithWeights(const void *packed, const BlockLayout &layout, int64_t m,
                 Run run) {
  const auto multiply = [&](const Block &block, int64_t column, float *buffer) {
    const auto use = [&](const auto &weights) {
      if (m <= kFewRows && layout.mantissa_bits == 0)
        weights.MultiplyFewRows(block, column);
      else
        weights.MultiplyManyRows(block, column, buffer);
    };
    if (layout.bits == 4)
      use(Blockwise<4>(packed, layout));
    else
      use(Blockwise<8>(packed, layout));
  };
  const FunctionRef<const Block &, int64_t, float *> erased = multiply;
  PackedWeights weights = nullptr;
  weights.multiply = &erased;
  run(weights);
}

} // namespace

INGOT_SHARED void MatMulBlockwise(Env &env, int64_t m, int64_t n, int64_t k,
                                  const float *a, int64_t a_row_stride,
                                  const void *packed, BlockLayout layout,
                                  int8_t *scratch, Epilogue epilogue) {
  WithWeights(packed, layout, m, [&](const PackedWeights &b) {
    MatMulPacked(env, m, n, k, a, a_row_stride, b, scratch, epilogue);
  });
}

INGOT_SHARED void ConvBlockwise(Env &env, ConvShape shape, const float *x,
                                const void *packed, BlockLayout layout,
                                int8_t *scratch, Epilogue epilogue) {
  WithWeights(packed, layout, shape.batch * shape.out_height * shape.out_width,
              [&](const PackedWeights &w) {
                Conv(env, shape, x, w, scratch, epilogue);
              });
}

} // namespace ingot_rt::INGOT_ISA
