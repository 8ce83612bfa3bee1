#include "ingot_runtime/kernels/scalar/depthwise.h"

#include "ingot_runtime/kernels/scalar/windows.h"
#include "ingot_runtime/simd/scalar.h"

namespace ingot_rt::INGOT_ISA {
namespace {

template <int Channels>
INGOT_NOINLINE void ConvolveChannels(const Tap *tap, const Tap *end,
                                     const float *x, const float *w,
                                     float *out) {
  float sums[Channels];
  INGOT_UNROLL
  for (float &sum : sums)
    sum = 0;
  for (; tap != end; ++tap) {
    const float *inputs = x + tap->input, *weights = w + tap->weight;
    INGOT_UNROLL
    for (int i = 0; i < Channels; ++i)
      sums[i] = MulAdd(inputs[i], weights[i], sums[i]);
  }
  INGOT_UNROLL
  for (int i = 0; i < Channels; ++i)
    out[i] = sums[i];
}

} // namespace

INGOT_SHARED void ScalarConvDepthwise(Env &, ConvShape shape, const float *x,
                                      const float *w, int8_t *scratch,
                                      Epilogue epilogue) {
  constexpr int kGroup = 8;
  const int channels = int(shape.channels);
  const auto convolve = [=](const Tap *taps, const Tap *end, float *sums) {
    // The last group may overlap the one before it.
    for (int next = 0; channels >= kGroup && next < channels; next += kGroup) {
      const int i = Min(next, channels - kGroup);
      ConvolveChannels<kGroup>(taps, end, x + i, w + i, sums + i);
    }
    for (int i = 0; channels < kGroup && i < channels; ++i)
      ConvolveChannels<1>(taps, end, x + i, w + i, sums + i);
  };
  ForEachDepthwisePixel<float>(shape, scratch, convolve, epilogue);
}

} // namespace ingot_rt::INGOT_ISA
