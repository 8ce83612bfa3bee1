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
// - 16-bit numbers: where the chains of 8, 4, 2 and 1 lines end in the list
// that
//   follows, and a list of the indices of all lines.
//
// Without a dot-product instruction, x86 multiplies bytes into 16-bit sums of
// pairs. In a chain of lines those sums can be added up without overflow for
// any unsigned bytes, and are widened only once. The last lines are in no
// chain.
constexpr int64_t kChainKinds = 4, kLongestChain = 1 << (kChainKinds - 1);
constexpr int64_t kQuad = 4;
constexpr int64_t kLineBytes = kPanelWidth * kQuad;
constexpr int64_t kMostIntegerDepth = 0xffff * kQuad;
constexpr int64_t kMostDepthwiseTaps = (1 << 24) / (255 * 128);

static constexpr int64_t IntegerPanelBytes(int64_t k) {
  const int64_t lines = ceilDiv(k, kQuad);
  return (1 + lines + ceilDiv((lines + kChainKinds) * 2, kLineBytes)) *
         kLineBytes;
}

static constexpr int64_t PackedIntegerBytes(int64_t k, int64_t n) {
  return ceilDiv(n, kPanelWidth) * IntegerPanelBytes(k);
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
