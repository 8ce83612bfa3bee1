// What the compiler and ConvPaired must agree on.

#ifndef INGOT_KERNELS_VECTOR_CONV_PAIRED_LAYOUT_H
#define INGOT_KERNELS_VECTOR_CONV_PAIRED_LAYOUT_H

#include "ingot_runtime/kernels/common/layout.h"

namespace ingot_rt {

// Along a row of a window, a tap that leads has its partner one stride later,
// where the next output's window has the leading tap.
enum class TapRole { kLeads, kAlone, kFollows };

static constexpr TapRole RoleOfTap(int64_t tap, int64_t taps, int64_t stride) {
  return tap / stride % 2 == 1 ? TapRole::kFollows
         : tap + stride < taps ? TapRole::kLeads
                               : TapRole::kAlone;
}

// The weights are one packed matrix. Its rows are those of the taps in each
// role, and then the sums of partners.
struct PairedDepths {
  constexpr PairedDepths(int64_t height, int64_t width, int64_t stride,
                         int64_t channels) {
    for (int64_t tap = 0; tap < width; ++tap) {
      const TapRole role = RoleOfTap(tap, width, stride);
      paired += role == TapRole::kLeads ? height * channels : 0;
      alone += role == TapRole::kAlone ? height * channels : 0;
    }
  }

  constexpr int64_t OfWindow() const { return 2 * paired + alone; }
  constexpr int64_t OfWeights() const { return 3 * paired + alone; }
  // The products for two outputs.
  constexpr int64_t OfInputs() const { return 3 * paired + 2 * alone; }

  int64_t paired = 0, alone = 0;
};

// Fills PackedWeightCount(OfWeights(), n) floats of `out` from the dense
// weights `w`, which are height x width x channels x n.
static constexpr void PackPairedWeights(const float *w, int64_t height,
                                        int64_t width, int64_t stride,
                                        int64_t channels, int64_t n,
                                        float *out) {
  const PairedDepths depths(height, width, stride, channels);
  int64_t next[] = {0, depths.paired, depths.paired + depths.alone};
  for (int64_t from = 0; from < depths.OfWindow(); ++from) {
    const TapRole role = RoleOfTap(from / channels % width, width, stride);
    const int64_t row = next[static_cast<int>(role)]++;
    for (int64_t column = 0; column < PadToPanels(n); ++column) {
      const auto weight = [&](int64_t source) {
        return column < n ? w[source * n + column] : 0;
      };
      out[PackedIndex(depths.OfWeights(), row, column)] = weight(from);
      if (role == TapRole::kLeads)
        out[PackedIndex(depths.OfWeights(), depths.OfWindow() + row, column)] =
            weight(from) + weight(from + stride * channels);
    }
  }
}

constexpr int64_t kPairedRows = kBlockRows / 2;

// Per thread. `inputs` is OfInputs().
template <class Size>
static constexpr Size ConvPairedScratch(Size pairs, int64_t inputs) {
  return min(pairs, kPairedRows) *
         ((2 * kBlockColumns + CopiedStride(inputs)) * kFloatBytes);
}

} // namespace ingot_rt

#endif // INGOT_KERNELS_VECTOR_CONV_PAIRED_LAYOUT_H
