#include "ingot_runtime/kernels/scalar/depthwise.h"

#include "ingot_runtime/kernels/scalar/helium.h"
#include "ingot_runtime/kernels/scalar/windows.h"
#include "ingot_runtime/simd/scalar.h"

namespace ingot_rt::INGOT_ISA {
namespace {

constexpr int kGroup = 8;

template <int Channels>
INGOT_NOINLINE void ConvolveChannels(const Tap *tap, const Tap *end,
                                     const float *x, const float *w,
                                     float *out) {
#if INGOT_HELIUM_FLOATS
  if constexpr (Channels == kGroup) {
    float32x4_t low = vdupq_n_f32(0), high = low;
    for (; tap != end; ++tap) {
      const float *inputs = x + tap->input, *weights = w + tap->weight;
      low = vfmaq_f32(low, vldrwq_f32(inputs), vldrwq_f32(weights));
      high = vfmaq_f32(high, vldrwq_f32(inputs + 4), vldrwq_f32(weights + 4));
    }
    vstrwq_f32(out, low);
    vstrwq_f32(out + 4, high);
    return;
  }
#endif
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

void ConvolvePixel(const Tap *taps, const Tap *end, const float *x,
                   const float *w, int channels, float *sums) {
  // The last group may overlap the one before it.
  for (int next = 0; channels >= kGroup && next < channels; next += kGroup) {
    const int i = Min(next, channels - kGroup);
    ConvolveChannels<kGroup>(taps, end, x + i, w + i, sums + i);
  }
  for (int i = 0; channels < kGroup && i < channels; ++i)
    ConvolveChannels<1>(taps, end, x + i, w + i, sums + i);
}

} // namespace

INGOT_SHARED void ScalarConvDepthwise(Env &, ConvShape shape, const float *x,
                                      const float *w, int8_t *scratch,
                                      Epilogue epilogue) {
  WindowWalk walk(shape);
  const int channels = walk.channels;
  float *sums = At<float>(scratch, 0);
  Tap *taps = At<Tap>(scratch, scalar::kDepthwiseRows * channels * 4);
  for (int pixel = 0; pixel < walk.pixels;) {
    int rows = 0;
    for (; rows < scalar::kDepthwiseRows && pixel + rows < walk.pixels; ++rows)
      ConvolvePixel(taps, walk.ListTaps(taps), x, w, channels,
                    sums + rows * channels);
    epilogue(0, pixel, rows, 0, channels, sums, channels);
    pixel += rows;
  }
}

} // namespace ingot_rt::INGOT_ISA
