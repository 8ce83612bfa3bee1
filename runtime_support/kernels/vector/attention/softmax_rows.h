// The softmax within attention. Rows are often a few vectors long, so several
// go side by side, each in one part of a bundle.

#ifndef INGOT_KERNELS_VECTOR_ATTENTION_SOFTMAX_ROWS_H
#define INGOT_KERNELS_VECTOR_ATTENTION_SOFTMAX_ROWS_H

#include "ingot_runtime/kernels/common/layout.h"
#include "ingot_runtime/simd/vector/bundle.h"
#include "ingot_runtime/simd/vector_math.h"

namespace ingot_rt::INGOT_ISA {
namespace softmax {

// e^x for x up to 0, or NaN. What would be near to denormal, and so
// slow, is 0.
template <class V>
INGOT_INLINE V WeightOf(V x) {
  // 2^(n + f) as 2^(n - 1) * 2^(f + 1). At the limit n is -126, which makes the
  // bits of the first factor those of 0.
  constexpr float kRounder = detail::kRounder + 126;
  const V bounded = AtLeast(x, Splat(-87.3f));
  const V rounded = MulAdd(bounded, Splat(detail::kLog2E), Splat(kRounder));
  const V f =
      MulAdd(bounded, Splat(detail::kLog2E), Sub(Splat(kRounder), rounded));
  return Mul(FloatOfBits(ShiftLeftBy<23>(BitsOf(rounded))),
             detail::Exp2Near0(f, 2));
}

// One row with VF, or as many as a bundle has parts.
template <class V>
struct ScoreRows {
  static constexpr int kCount = sizeof(V) / sizeof(VF);

  static INGOT_INLINE VF &Row(V &v, int row) {
    if constexpr (kCount == 1)
      return v;
    else
      return v.parts[row];
  }

  INGOT_INLINE V Read(int64_t key) const {
    V v;
    INGOT_UNROLL
    for (int row = 0; row < kCount; ++row)
      Row(v, row) = Load(data + row * stride + key);
    return v;
  }

  INGOT_INLINE void Write(V v, int64_t key) const {
    INGOT_UNROLL
    for (int row = 0; row < kCount; ++row)
      Store(Row(v, row), data + row * stride + key);
  }

  // The largest score that is not NaN, in all lanes. Also fills the last vector
  // up with -infinity.
  INGOT_INLINE V FindLargest() const {
    V largest = Splat(-kInfinity);
    int64_t key = 0;
    INGOT_NO_UNROLL
    for (; key + kLanes <= keys; key += kLanes)
      largest = AtLeast(largest, Read(key));
    if (key < keys) {
      const V last = Select(FirstN(keys - key), Read(key), Splat(-kInfinity));
      Write(last, key);
      largest = AtLeast(largest, last);
    }
    return LargestLane(largest);
  }

  // Replaces each score by e^(score - largest), and returns their sum in all
  // lanes.
  INGOT_INLINE V Exponentiate(V largest) const {
    constexpr int64_t kSegment = 256 * kLanes;
    V total = Splat(0.0f);
    INGOT_NO_UNROLL
    for (int64_t key = 0; key < keys;) {
      V sum = Splat(0.0f);
      INGOT_NO_UNROLL
      for (const int64_t end = min(key + kSegment, keys); key < end;
           key += kLanes) {
        const V weight = WeightOf(Sub(Read(key), largest));
        Write(weight, key);
        sum = Add(sum, weight);
      }
      total = Add(total, sum);
    }
    return SumOfLanes(total);
  }

  INGOT_INLINE void Weigh(bool zero_empty_rows, float *factors,
                          VF &lowest_peak) const {
    const VF zero = Splat(0.0f);
    V largest = FindLargest();
    INGOT_UNROLL
    for (int row = 0; row < kCount; ++row)
      lowest_peak = AtMost(lowest_peak, Row(largest, row));
    if (zero_empty_rows)
      largest = Select(Eq(largest, Splat(-kInfinity)), zero, largest);
    const V sum = Exponentiate(largest);
    V factor = Select(Eq(sum, zero), zero, Div(Splat(1.0f), sum));
    INGOT_UNROLL
    for (int row = 0; row < kCount; ++row)
      factors[row] = FirstLane(Row(factor, row));
  }

  float *data;
  int64_t stride, keys;
};

} // namespace softmax

// A softmax of each row but for its division, whose factor goes to `factors`:
// there are usually fewer results to scale than scores. Calls `between(count)`
// before each `count` rows. Gives the lowest of the rows' largest scores.
template <class Between>
INGOT_INLINE float UnscaledSoftmax(float *scores, int64_t stride, int64_t rows,
                                   int64_t keys, bool zero_empty_rows,
                                   float *factors, const Between &between) {
  VF lowest_peak = Splat(kInfinity);
  int64_t row = 0;
  INGOT_NO_UNROLL
  for (; row + kBundleVectors <= rows; row += kBundleVectors) {
    between(kBundleVectors);
    softmax::ScoreRows<Bundle<VF>>{scores + row * stride, stride, keys}.Weigh(
        zero_empty_rows, factors + row, lowest_peak);
  }
  INGOT_NO_UNROLL
  for (; row < rows; ++row) {
    between(1);
    softmax::ScoreRows<VF>{scores + row * stride, stride, keys}.Weigh(
        zero_empty_rows, factors + row, lowest_peak);
  }
  return FirstLane(lowest_peak);
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_ATTENTION_SOFTMAX_ROWS_H
