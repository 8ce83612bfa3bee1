// What the compiler and the kernels without vectors must agree on.
//
// The weights of a product are dense and transposed: the k weights of each
// column follow each other, so that flash is read in order. A few rows at a
// time meet all columns.

#ifndef INGOT_KERNELS_SCALAR_LAYOUT_H
#define INGOT_KERNELS_SCALAR_LAYOUT_H

#include <stdint.h>

namespace ingot_rt::scalar {

constexpr int kFloatRows = 4;
constexpr int kIntegerRows = 2;
constexpr int kDepthwiseRows = 4;
// Weights of int8 are read four at a time, so this many bytes follow the last.
constexpr int kIntegerSlack = 3;

// Bytes of scratch. `k` is 0 for a product that reads its rows in place.
static constexpr int64_t FloatScratch(int64_t n, int64_t k) {
  return kFloatRows * (n + k) * 4;
}
static constexpr int64_t IntegerScratch(int64_t n, int64_t k) {
  // The sums; the rows as int16; and one row as it was gathered.
  return kIntegerRows * n * 4 + (kIntegerRows * 2 + 1) * ((k + 3) / 4 * 4);
}
static constexpr int64_t DepthwiseScratch(int64_t channels, int64_t taps) {
  // The sums, and two offsets for each tap.
  return (kDepthwiseRows * channels + 2 * taps) * 4;
}

} // namespace ingot_rt::scalar

#endif // INGOT_KERNELS_SCALAR_LAYOUT_H
