// The layouts of weights that stay narrower than float32. As in layout.h, they
// are the same for all instruction sets, and the packers take zeroed memory.

#ifndef INGOT_KERNELS_VECTOR_PRODUCT_NARROW_LAYOUT_H
#define INGOT_KERNELS_VECTOR_PRODUCT_NARROW_LAYOUT_H

#include "ingot_runtime/kernels/common/layout.h"

namespace ingot_rt {

// 16-bit floats lie in panels as float32 does. With a `group` of 2, a row of a
// panel holds two rows of the matrix, column by column.
static constexpr int64_t PackedHalfBytes(int64_t k, int64_t n, int64_t group) {
  return PackedWeightCount(ceilDiv(k, group) * group, n) * 2;
}

static constexpr void PackHalves(const float *b, int64_t k, int64_t n,
                                 int64_t group, int16_t (*encode)(float),
                                 int16_t *out) {
  for (int64_t row = 0; row < k; ++row)
    for (int64_t column = 0; column < n; ++column)
      out[PackedIndex(ceilDiv(k, group), row / group, column) * group +
          row % group] = encode(b[row * n + column]);
}

// Weights of 4 or 8 bits that stand for (value - zero) * scale, with a scale
// and a zero for each column in each block of rows.
//
// A panel is a sequence of blocks. Each has the scales of its columns as
// floats, their zeros as bytes, and then lines. A line has a 32-bit word for
// each column, which holds the unsigned values of several rows, the first in
// its low bits.
//
// With `mantissa_bits`, the values are finite floats instead, of a sign, an
// exponent and a mantissa, and the zero is their exponent's bias. Blocks that
// are `centered` leave out their zeros, which are all the middle value.
struct BlockLayout {
  int64_t bits;
  int64_t block_rows; // A multiple of the rows in a line.
  int64_t k;
  int64_t mantissa_bits;
  int64_t centered = 0;
};

constexpr int64_t kWordLineBytes = kPanelWidth * 4;

static constexpr int64_t BlockHeaderBytes(const BlockLayout &layout) {
  return kPanelWidth * (kFloatBytes + (layout.centered ? 0 : 1));
}

static constexpr int64_t BlockBytes(const BlockLayout &layout) {
  return BlockHeaderBytes(layout) +
         layout.block_rows * layout.bits / 32 * kWordLineBytes;
}

static constexpr int64_t BlockPanelBytes(const BlockLayout &layout) {
  return ceilDiv(layout.k, layout.block_rows) * BlockBytes(layout);
}

// `values` is k x n, and the others are blocks x n.
static constexpr void PackBlocks(const BlockLayout &layout, int64_t n,
                                 const uint8_t *values, const float *scales,
                                 const uint8_t *zeros, uint8_t *out) {
  const int64_t line_rows = 32 / layout.bits;
  for (int64_t first = 0; first < n; first += kPanelWidth) {
    const int64_t columns = min(kPanelWidth, n - first);
    for (int64_t top = 0; top < layout.k;
         top += layout.block_rows, out += BlockBytes(layout)) {
      const int64_t parameters = top / layout.block_rows * n + first;
      for (int64_t column = 0; column < columns; ++column) {
        const auto scale =
            __builtin_bit_cast(uint32_t, scales[parameters + column]);
        for (int64_t byte = 0; byte < kFloatBytes; ++byte)
          out[column * kFloatBytes + byte] =
              static_cast<uint8_t>(scale >> byte * 8);
        if (!layout.centered)
          out[kPanelWidth * kFloatBytes + column] = zeros[parameters + column];
      }
      for (int64_t row = 0; row < min(layout.block_rows, layout.k - top);
           ++row) {
        const int64_t bit = row % line_rows * layout.bits;
        uint8_t *line = out + BlockHeaderBytes(layout) +
                        row / line_rows * kWordLineBytes + bit / 8;
        for (int64_t column = 0; column < columns; ++column)
          line[column * 4] |= static_cast<uint8_t>(
              values[(top + row) * n + first + column] << bit % 8);
      }
    }
  }
}

// Activations that are rounded to 8 bits go in groups, each in the room of some
// floats.
constexpr int64_t kRoundedGroup = 32, kRoundedGroupFloats = 11;

static constexpr int64_t RoundedRowFloats(int64_t k) {
  return ceilDiv(k, kRoundedGroup) * kRoundedGroupFloats;
}

} // namespace ingot_rt

#endif // INGOT_KERNELS_VECTOR_PRODUCT_NARROW_LAYOUT_H
