// What the compiler and the kernels for microcontrollers must agree on.
//
// The weights of a product are dense and transposed: the k weights of each
// column follow each other, so that flash is read in order. One layout serves
// every processor, as the C++ compiler's flags choose the instructions.

#ifndef INGOT_KERNELS_SCALAR_LAYOUT_H
#define INGOT_KERNELS_SCALAR_LAYOUT_H

#include <stdint.h>

namespace ingot_rt::scalar {

constexpr int kFloatRows = 4;
constexpr int kIntegerRows = 2;
constexpr int kDepthwiseRows = 4;
// Weights of int8 are read a vector at a time, so this many bytes follow them.
constexpr int kIntegerSlack = 16;

static constexpr int64_t RoundUp(int64_t size, int64_t unit) {
  return (size + unit - 1) / unit * unit;
}

// Integers of 4 bits take a word for each 8: the first four are in the low
// halves of its bytes. This many columns are unpacked at a time.
constexpr int kNibbleColumns = 4;

static constexpr int64_t IntegerColumnBytes(int64_t k, int64_t bits) {
  return bits == 4 ? RoundUp(k, 8) / 2 : k;
}

// The floats of a narrow matrix: float16, bfloat16, or else blocks of unsigned
// integers, each after a float32 scale and, unless centered, a byte for its
// zero. Of two nibbles the low one comes first.
enum FloatFormat : int { kHalves, kBfloats, kBytes, kNibbles, kCentered = 4 };

static constexpr int64_t BlockBytes(int format, int64_t rows) {
  return 4 + !(format & kCentered) +
         ((format & ~kCentered) == kNibbles ? (rows + 1) / 2 : rows);
}

// Bytes of scratch. `k` is 0 for a product that reads its rows in place.
static constexpr int64_t FloatScratch(int64_t rows, int64_t n, int64_t k) {
  return (rows < kFloatRows ? rows : kFloatRows) * (n + k) * 4;
}
// For two rows as int16, and for unpacked columns.
static constexpr int64_t SumsScratch(int64_t rows, int64_t k, int64_t bits) {
  return (rows > 1 ? kIntegerRows * 2 * RoundUp(k, 8) : 0) +
         (bits == 4 ? RoundUp(kNibbleColumns * k + kIntegerSlack, 8) : 0);
}
// Also for the sums, and one row as it was gathered.
static constexpr int64_t IntegerScratch(int64_t rows, int64_t n, int64_t k,
                                        int64_t bits) {
  return (rows > 1 ? kIntegerRows : 1) * n * 4 + SumsScratch(rows, k, bits) + k;
}
// The sums, two words for each tap, and a pixel of padding.
static constexpr int64_t DepthwiseScratch(int64_t channels, int64_t taps) {
  return (kDepthwiseRows * channels + 2 * taps) * 4 + channels;
}

} // namespace ingot_rt::scalar

#endif // INGOT_KERNELS_SCALAR_LAYOUT_H
