// What the compiler and the integer kernels must agree on. As in layout.h, it
// is the same for all instruction sets.

#ifndef INGOT_KERNELS_INTEGER_LAYOUT_H
#define INGOT_KERNELS_INTEGER_LAYOUT_H

#include "layout.h" // Beside this file, for the compiler and the runtime alike.

namespace ingot_rt {

// A packed k x n matrix of int8 is a sequence of panels of kPanelWidth columns.
// A panel's first line holds the int32 sum of each column. Each further line
// holds four rows, column by column, as a dot-product instruction takes them.
constexpr int64_t kQuad = 4;
constexpr int64_t kLineBytes = kPanelWidth * kQuad;

static constexpr int64_t IntegerPanelBytes(int64_t k) {
  return (ceilDiv(k, kQuad) + 1) * kLineBytes;
}

static constexpr int64_t PackedIntegerBytes(int64_t k, int64_t n) {
  return ceilDiv(n, kPanelWidth) * IntegerPanelBytes(k);
}

// `out` has PackedIntegerBytes(k, n) zeros. The sums are little-endian.
static constexpr void PackIntegerWeights(const int8_t *b, int64_t k, int64_t n,
                                         int8_t *out) {
  for (int64_t first = 0; first < n; first += kPanelWidth) {
    const int64_t columns = min(kPanelWidth, n - first);
    uint32_t sums[kPanelWidth] = {};
    for (int64_t row = 0; row < k; ++row) {
      int8_t *line = out + (row / kQuad + 1) * kLineBytes + row % kQuad;
      for (int64_t column = 0; column < columns; ++column) {
        line[column * kQuad] = b[row * n + first + column];
        sums[column] += static_cast<uint32_t>(line[column * kQuad]);
      }
    }
    for (int64_t byte = 0; byte < kLineBytes; ++byte)
      out[byte] = static_cast<int8_t>(sums[byte / kQuad] >> (byte % kQuad * 8));
    out += IntegerPanelBytes(k);
  }
}

// The rows that meet a block of columns together, and of those, the rows whose
// sums go to the epilogue together.
constexpr int64_t kIntegerBlockRows = 96;
constexpr int64_t kIntegerTileRows = 12;

template <class Size>
static constexpr Size IntegerSumBytes(Size m, Size n) {
  return min(m, kIntegerTileRows) * BlockWidth(n) * kQuad;
}

template <class Size>
static constexpr Size IntegerRowBytes(Size k) {
  return ceilDiv(k, kLineBytes) * kLineBytes;
}

// Bytes per thread. For a convolution the sizes are those of ConvScratch.
template <class Size>
static constexpr Size IntegerProductScratch(Size m, Size n, Size k) {
  return IntegerSumBytes(m, n) + min(m, kIntegerBlockRows) * IntegerRowBytes(k);
}

} // namespace ingot_rt

#endif // INGOT_KERNELS_INTEGER_LAYOUT_H
