#include "ingot_runtime/kernels/scalar/integer_depthwise.h"

#include "ingot_runtime/kernels/scalar/integer_sums.h"
#include "ingot_runtime/kernels/scalar/windows.h"

namespace ingot_rt::INGOT_ISA {

INGOT_SHARED void ScalarIntegerDepthwise(Env &, ConvShape shape, Activations x,
                                         const int8_t *w, int8_t *scratch,
                                         IntegerEpilogue epilogue) {
  WindowWalk walk(shape);
  const int channels = walk.channels, taps = walk.taps;
  const auto sum = x.is_signed ? SumChannels<false> : SumChannels<true>;
  auto *pixels = At<const int8_t *>(scratch, 0);
  int32_t *blank = At<int32_t>(scratch, taps * 8), *tile = blank + channels;
  int8_t *padding =
      scratch + (scalar::kDepthwiseRows * channels + 2 * taps) * 4;
  // What a window of zero points sums to is taken off every sum.
  FillBytes(int8_t(x.zero), channels, padding);
  for (int tap = 0; tap < taps; ++tap)
    pixels[tap] = padding;
  sum(pixels, taps, 0, w, channels, channels, blank);

  for (int pixel = 0; pixel < walk.pixels;) {
    int rows = 0;
    for (; rows + 1 < scalar::kDepthwiseRows && pixel + rows < walk.pixels;
         ++rows) {
      int32_t *sums = tile + rows * channels;
      walk.ListPixels(x.data, padding, pixels);
      sum(pixels, taps, 0, w, channels, channels, sums);
      for (int i = 0; i < channels; ++i)
        sums[i] -= blank[i];
    }
    epilogue(0, pixel, rows, 0, channels, tile, channels);
    pixel += rows;
  }
}

} // namespace ingot_rt::INGOT_ISA
