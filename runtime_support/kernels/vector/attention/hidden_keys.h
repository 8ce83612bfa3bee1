// Finds the keys that a mask hides from a few queries, without their scores.
//
// The generated code that rewrites a score is monotonic in it. So whatever the
// mask is made of, what that code gives for the two ends of the scores' range
// bounds what it would give for the true score.

#ifndef INGOT_KERNELS_VECTOR_ATTENTION_HIDDEN_KEYS_H
#define INGOT_KERNELS_VECTOR_ATTENTION_HIDDEN_KEYS_H

#include "ingot_runtime/kernels/vector/product/pack.h"
#include "ingot_runtime/simd/scalar.h"
#include "ingot_runtime/simd/vector/memory.h"

namespace ingot_rt::INGOT_ISA {

// Infinity if any element is NaN.
inline float FindLargestMagnitude(View view, int64_t rows, int64_t columns) {
  if (view.column_stride != 1 && view.row_stride == 1)
    return FindLargestMagnitude({view.data, view.column_stride, 1}, columns,
                                rows);
  VF largest = Splat(0.0f), poison = largest;
  for (int64_t row = 0; row < rows; ++row) {
    INGOT_NO_UNROLL
    for (int64_t column = 0; column < columns; column += kLanes) {
      const VF x =
          Abs(LoadStrided(view.From(row, column).data, view.column_stride,
                          FirstN(columns - column)));
      largest = AtLeast(largest, x);
      poison = Select(Eq(x, x), poison, Splat(kInfinity));
    }
  }
  return ReduceMax(Add(largest, poison));
}

// The keys from `begin` up to `end` may count. No other's score is above
// `highest_hidden`.
struct VisibleKeys {
  int64_t Count() const { return end - begin; }

  // Whether the others get a weight of exactly 0 in a row with this score.
  bool StandFor(float largest_score) const {
    return highest_hidden == -kInfinity || largest_score - highest_hidden > 88;
  }

  int64_t begin, end;
  float highest_hidden = -kInfinity;
};

struct MaskProbe {
  // Masks are lower than this, and the scores of trained models higher. A wrong
  // guess costs only time.
  static constexpr float kHidden = -1000;

  // The most that scores within +-`bound` can become, or NaN.
  float FindHighest(int64_t begin, int64_t end, float bound) const {
    VF highest = Splat(-kInfinity);
    Mask is_number = Splat(true);
    for (int64_t side = 0; side < sides; ++side, bound = -bound) {
      for (int64_t i = 0; i < rows; ++i) {
        INGOT_NO_UNROLL
        for (int64_t key = begin; key < end; key += kLanes)
          Store(Splat(bound), tile + i * stride + key);
      }
      scores(index, row, rows, begin, end - begin, tile + begin, stride);
      INGOT_NO_UNROLL
      for (int64_t key = begin; key < end; key += kLanes) {
        VF top = Splat(-kInfinity);
        Mask is_spare = Not(FirstN(end - key));
        INGOT_NO_UNROLL
        for (int64_t i = 0; i < rows; ++i) {
          const VF x = Load(tile + i * stride + key);
          top = AtLeast(top, x);
          is_number = And(is_number, Or(is_spare, Eq(x, x)));
        }
        highest = Select(is_spare, highest, AtLeast(highest, top));
      }
    }
    return ReduceAnd(is_number) ? ReduceMax(highest) : kNan;
  }

  // Cuts whole panels from both ends, and leaves at least one. `get_bound`
  // gives the largest magnitude of a score, or infinity if no key may be left
  // out.
  template <class GetBound>
  VisibleKeys FindVisible(int64_t keys, const GetBound &get_bound) const {
    VisibleKeys visible = {0, keys};
    const bool cuts_end =
        FindHighest(PadToPanels(keys) - kPanelWidth, keys, 0) < kHidden;
    const bool cuts_begin = FindHighest(0, kPanelWidth, 0) < kHidden;
    const float bound = cuts_end || cuts_begin ? get_bound() : kInfinity;
    const auto hides = [&](int64_t begin, int64_t end) {
      const float highest = FindHighest(begin, end, bound);
      if (highest < kHidden)
        visible.highest_hidden = Max(visible.highest_hidden, highest);
      return highest < kHidden;
    };
    for (int64_t step = kBlockColumns; bound < kInfinity && step >= kPanelWidth;
         step /= 4) {
      while (cuts_end && visible.Count() > step &&
             hides(PadToPanels(visible.end) - step, visible.end))
        visible.end = PadToPanels(visible.end) - step;
      while (cuts_begin && visible.Count() > step &&
             hides(visible.begin, visible.begin + step))
        visible.begin += step;
    }
    return visible;
  }

  Epilogue scores;
  // 1 if that code is known to rise with the score, and otherwise 2.
  int64_t sides;
  int64_t index, row, rows;
  float *tile;
  int64_t stride;
};

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_ATTENTION_HIDDEN_KEYS_H
