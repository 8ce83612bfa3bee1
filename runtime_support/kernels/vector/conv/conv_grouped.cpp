// Convolution in groups. A group's products are too small to pay for gathering
// its windows, so they read the image in place, through a table of addresses.

#include "ingot_runtime/kernels/vector/conv/conv_grouped.h"

#include "ingot_runtime/kernels/vector/conv/taps.h"
#include "ingot_runtime/kernels/vector/product/tile.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// One group, at kGroupedPixels pixels.
struct Group {
  // For each tap and pixel, the first channel of the input.
  const float *const *inputs;
  int64_t taps, first_channel, channels;
  const float *weights;
  float *sums;
  int64_t sum_stride;
};

// Computes the filters from `filter` on. It may write beyond the group's last.
template <int Vectors>
void MultiplyFilters(const Group &shared_group, int64_t filter) {
  constexpr int kRows = kSumRegisters < 12             ? 4
                        : kSumRegisters < 12 * Vectors ? 6
                                                       : 12;
  const Group group = shared_group; // A copy, which the stores cannot alias.
  const int64_t k = group.taps * group.channels;
  const int64_t start = PackedIndex(k, 0, filter);
  const int64_t second = PackedIndex(k, 0, filter + kLanes) - start;
  INGOT_NO_UNROLL
  for (int64_t pixel = 0; pixel < kGroupedPixels; pixel += kRows) {
    VF sums[kRows * Vectors];
    INGOT_UNROLL
    for (VF &sum : sums)
      sum = Splat(0.0f);
    const float *w = group.weights + start;
    INGOT_NO_UNROLL
    for (int64_t tap = 0; tap < group.taps; ++tap) {
      const float *const *inputs = group.inputs + tap * kGroupedPixels + pixel;
      INGOT_NO_UNROLL
      for (int64_t c = group.first_channel;
           c < group.first_channel + group.channels; ++c, w += kPanelWidth) {
        INGOT_UNROLL
        for (int i = 0; i < kRows * Vectors; ++i)
          sums[i] = MulAdd(Splat(inputs[i / Vectors][c]),
                           Load(w + i % Vectors * second), sums[i]);
      }
    }
    INGOT_UNROLL
    for (int i = 0; i < kRows * Vectors; ++i)
      Store(sums[i], group.sums + (pixel + i / Vectors) * group.sum_stride +
                         filter + i % Vectors * kLanes);
  }
}

// Padding, and pixels beyond the last, get `zeros`.
void FindInputs(const ConvShape &shape, const float *x, const float *zeros,
                int64_t first, const float **table) {
  OutputPixel at(shape, first);
  for (int64_t pixel = 0; pixel < kGroupedPixels; ++pixel) {
    const float **entry = table + pixel;
    for (int64_t i = 0; i < shape.kernel_height; ++i) {
      const int64_t row = at.Top(shape) + i * shape.dilation_h;
      const bool has_row =
          at.image < shape.batch && row >= 0 && row < shape.height;
      INGOT_NO_UNROLL
      for (int64_t j = 0; j < shape.kernel_width;
           ++j, entry += kGroupedPixels) {
        const int64_t column = at.Left(shape) + j * shape.dilation_w;
        *entry =
            has_row && column >= 0 && column < shape.width
                ? x + ((at.image * shape.height + row) * shape.width + column) *
                          shape.channels
                : zeros;
      }
    }
    at.Advance(shape, 1);
  }
}

} // namespace

INGOT_SHARED void ConvGrouped(Env &env, ConvShape shape, int64_t groups,
                              const float *x, const float *packed_w,
                              int8_t *scratch, Epilogue epilogue) {
  const int64_t m = shape.batch * shape.out_height * shape.out_width;
  const int64_t n = shape.out_channels;
  if (m == 0 || n == 0)
    return;
  const int64_t taps = shape.kernel_height * shape.kernel_width;
  const int64_t channels = shape.channels / groups, filters = n / groups;
  const int64_t stride = PadToPanels(n) + kPanelWidth;
  const Split columns(n, kBlockColumns, kPanelWidth);

  const auto run = [&](int64_t begin, int64_t end, int64_t slot) {
    float *sums = ThreadScratch(
        scratch, ConvGroupedScratch(taps, shape.channels, n), slot);
    float *zeros = sums + kGroupedPixels * stride;
    auto *table = static_cast<const float **>(
        static_cast<void *>(zeros + PadToPanels(shape.channels)));
    INGOT_NO_UNROLL
    for (int64_t i = 0; i < shape.channels; i += kLanes)
      Store(Splat(0.0f), zeros + i);

    for (int64_t first = begin * kGroupedPixels; first < end * kGroupedPixels;
         first += kGroupedPixels) {
      FindInputs(shape, x, zeros, first, table);
      for (int64_t i = 0; i < groups; ++i) {
        const Group group = {
            table,
            taps,
            i * channels,
            channels,
            packed_w + i * PackedWeightCount(taps * channels, filters),
            sums + i * filters,
            stride};
        for (int64_t filter = 0; filter < filters; filter += 2 * kLanes)
          (filters - filter > kLanes ? MultiplyFilters<2>
                                     : MultiplyFilters<1>)(group, filter);
      }
      for (int64_t part = 0; part < columns.count; ++part)
        epilogue(0, first, min(kGroupedPixels, m - first), columns.Begin(part),
                 columns.Size(part), sums + columns.Begin(part), stride);
    }
  };
  ParallelFor(env, ceilDiv(m, kGroupedPixels),
              ProductCost(kGroupedPixels, n, taps * channels), run);
}

} // namespace ingot_rt::INGOT_ISA
