// What the compiler and the integer kernels must agree on. As in layout.h, it
// is the same for all instruction sets.

#ifndef INGOT_KERNELS_VECTOR_INTEGER_INTEGER_LAYOUT_H
#define INGOT_KERNELS_VECTOR_INTEGER_INTEGER_LAYOUT_H

#include "ingot_runtime/kernels/common/layout.h"

namespace ingot_rt {

// A packed k x n matrix of int8 is a sequence of panels of kPanelWidth columns.
// A panel holds, all little-endian:
//
// - the int32 sum of each column;
// - lines of four rows, column by column, as a dot-product instruction takes
//   them;
// - 16-bit numbers: how many lines are small, the index of each of those, and
//   then the indices of the others.
//
// In a small line no pair of weights can overflow 16 bits with any unsigned
// bytes. Most lines are, and x86 has a quicker instruction for them.
constexpr int64_t kQuad = 4;
constexpr int64_t kLineBytes = kPanelWidth * kQuad;
constexpr int64_t kMostIntegerDepth = 0xffff * kQuad;
constexpr int64_t kMostDepthwiseTaps = (1 << 24) / (255 * 128);

static constexpr int64_t IntegerPanelBytes(int64_t k) {
  const int64_t lines = ceilDiv(k, kQuad);
  return (1 + lines + ceilDiv((lines + 1) * 2, kLineBytes)) * kLineBytes;
}

static constexpr int64_t PackedIntegerBytes(int64_t k, int64_t n) {
  return ceilDiv(n, kPanelWidth) * IntegerPanelBytes(k);
}

static constexpr bool IsSmallLine(const int8_t *line) {
  bool small = true;
  for (int64_t i = 0; i < kLineBytes; i += 2)
    small &= line[i] + line[i + 1] >= -128 && line[i] + line[i + 1] <= 128;
  return small;
}

static constexpr void StoreLittleEndian(int64_t value, int64_t bytes,
                                        int8_t *out) {
  for (int64_t byte = 0; byte < bytes; ++byte)
    out[byte] = static_cast<int8_t>(value >> byte * 8);
}

// `out` has PackedIntegerBytes(k, n) zeros.
static constexpr void PackIntegerWeights(const int8_t *b, int64_t k, int64_t n,
                                         int8_t *out) {
  const int64_t count = ceilDiv(k, kQuad);
  for (int64_t first = 0; first < n;
       first += kPanelWidth, out += IntegerPanelBytes(k)) {
    const int64_t columns = min(kPanelWidth, n - first);
    int8_t *lines = out + kLineBytes;
    int64_t sums[kPanelWidth] = {};
    for (int64_t row = 0; row < k; ++row)
      for (int64_t column = 0; column < columns; ++column) {
        const int8_t weight = b[row * n + first + column];
        lines[row / kQuad * kLineBytes + column * kQuad + row % kQuad] = weight;
        sums[column] += weight;
      }
    for (int64_t column = 0; column < columns; ++column)
      StoreLittleEndian(sums[column], kQuad, out + column * kQuad);

    int8_t *order = lines + count * kLineBytes;
    int64_t small = 0, last = count;
    for (int64_t line = 0; line < count; ++line)
      StoreLittleEndian(line, 2,
                        order + 2 * (IsSmallLine(lines + line * kLineBytes)
                                         ? ++small
                                         : last--));
    StoreLittleEndian(small, 2, order);
  }
}

// The rows that meet a block of columns together, and of those, the rows whose
// sums go to the epilogue together.
constexpr int64_t kIntegerBlockRows = 144;
constexpr int64_t kIntegerTileRows = 12;

template <class Size>
static constexpr Size IntegerSumBytes(Size m, Size n) {
  return min(m, kIntegerTileRows) * BlockWidth(n) * kQuad;
}

// An odd number of lines keeps rows out of each other's cache sets, and the
// room after a row lets short copies be whole vectors.
template <class Size>
static constexpr Size IntegerRowBytes(Size k) {
  return ceilDiv(k, 2 * kLineBytes) * (2 * kLineBytes) + kLineBytes;
}

// Bytes per thread. For a convolution the sizes are those of ConvScratch.
template <class Size>
static constexpr Size IntegerProductScratch(Size m, Size n, Size k) {
  return IntegerSumBytes(m, n) + min(m, kIntegerBlockRows) * IntegerRowBytes(k);
}

} // namespace ingot_rt

#endif // INGOT_KERNELS_VECTOR_INTEGER_INTEGER_LAYOUT_H
