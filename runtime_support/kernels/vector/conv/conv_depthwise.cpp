// Depthwise convolution of floats. Lanes are channels. With a usual window, the
// sums of a few pixels side by side stay in registers from the first tap to the
// result. All else takes the passes of depthwise.h.

#include "ingot_runtime/kernels/vector/conv/conv_depthwise.h"

#include "ingot_runtime/kernels/vector/conv/depthwise.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// With a row of seven weights and an input, these fill 16 registers.
constexpr int kTilePixels = 8;

// Part of a row of output pixels, with at least a vector of channels.
struct Run {
  // `x` and `w` start at its first channel, and `left` is the column of its
  // first tap.
  const float *x, *w;
  depthwise::Row row;
  int64_t left, x_row;
  int64_t pixels, channels, pixel_stride;
  PlainEpilogue to;
};

// Bit i is set if i is in `range`, of which only the bits below 32 count.
INGOT_INLINE uint32_t BitsIn(Taps range) {
  const auto below = [](int64_t n) { return (uint64_t(1) << min(n, 32)) - 1; };
  return static_cast<uint32_t>(below(range.end) & ~below(range.begin));
}

// `inside` has a bit for each input pixel that is to be read.
template <int Width, int Stride, bool AllInside>
INGOT_INLINE void ConvolveTile(const Run &run, int64_t start, uint32_t inside,
                               int64_t pixels, float *out) {
  constexpr int kInputs = (kTilePixels - 1) * Stride + Width;
  const int64_t step = run.pixel_stride;
  const VF low = Splat(run.to.low), high = Splat(run.to.high);
  INGOT_NO_UNROLL
  for (int64_t next = 0; next < run.channels; next += kLanes) {
    // The last vector ends where the channels do.
    const int64_t channel = min(next, run.channels - kLanes);
    VF sums[kTilePixels];
    INGOT_UNROLL
    for (VF &sum : sums)
      sum = Splat(0.0f);

    const float *w = run.w + run.row.w_start + channel;
    int64_t row_start = start + channel;
    const int64_t taps = max(run.row.taps, 0);
    INGOT_NO_UNROLL
    for (int64_t rows = taps * run.row.planes, in_plane = taps; rows > 0;
         --rows, --in_plane, row_start += run.x_row) {
      if (in_plane == 0) {
        in_plane = taps;
        w += run.row.w_plane - taps * Width * step;
        row_start += run.row.x_plane - taps * run.x_row;
      }
      VF weights[Width];
      INGOT_UNROLL
      for (VF &weight : weights) {
        weight = Load(w);
        w += step;
      }
      INGOT_UNROLL
      for (int i = 0; i < kInputs; ++i) {
        if (!AllInside && INGOT_RARELY(!(inside >> i & 1)))
          continue;
        const VF x = Load(run.x + (row_start + i * step));
        INGOT_UNROLL
        for (int pixel = 0; pixel < kTilePixels; ++pixel)
          if (const int tap = i - pixel * Stride; tap >= 0 && tap < Width)
            sums[pixel] = MulAdd(x, weights[tap], sums[pixel]);
      }
    }

    const VF bias = run.to.bias ? Load(run.to.bias + channel) : Splat(0.0f);
    float *to = out + channel;
    INGOT_UNROLL
    for (int pixel = 0; pixel < kTilePixels; ++pixel, to += run.to.out_stride)
      if (AllInside || pixel < pixels)
        Store(AtMost(AtLeast(Add(sums[pixel], bias), low), high), to);
  }
}

template <int Width, int Stride>
void ConvolveRun(const ConvShape &shape, const Run &shared_run) {
  const Run run = shared_run; // A copy, which the stores cannot alias.
  for (int64_t first = 0, pixels = 0; first < run.pixels; first += pixels) {
    pixels = NextTileRows(run.pixels - first, kTilePixels);
    const int64_t inputs = (pixels - 1) * Stride + Width;
    const int64_t left = run.left + first * Stride;
    const Taps inside = TapsInside(left, shape.width, inputs, 1);
    const int64_t start = run.row.x_start + left * run.pixel_stride;
    float *out = run.to.out + first * run.to.out_stride;
    if (pixels == kTilePixels && inside.end - inside.begin == inputs)
      ConvolveTile<Width, Stride, true>(run, start, 0, pixels, out);
    else
      ConvolveTile<Width, Stride, false>(run, start, BitsIn(inside), pixels,
                                         out);
  }
}

using RunFunction = void (*)(const ConvShape &, const Run &);

// Null for an unusual window.
RunFunction ChooseRun(const ConvShape &shape) {
  static constexpr RunFunction kRuns[][2] = {
      {ConvolveRun<1, 1>, nullptr},
      {ConvolveRun<3, 1>, ConvolveRun<3, 2>},
      {ConvolveRun<5, 1>, ConvolveRun<5, 2>},
      {ConvolveRun<7, 1>, nullptr}};
  const int64_t width = shape.kernel_width;
  if (shape.channels < kLanes || shape.dilation_w != 1 || shape.stride_w > 2 ||
      width % 2 == 0 || width > 7)
    return nullptr;
  return kRuns[width / 2][shape.stride_w - 1];
}

struct Floats : depthwise::FloatSteps {
  using Element = float;
  using Sum = float;
  static INGOT_INLINE VF Input(VF x) { return x; }
  static INGOT_INLINE VF Weight(VF w) { return w; }
  static INGOT_INLINE VF Finish(VF sum) { return sum; }
};

} // namespace

INGOT_SHARED void ConvDepthwise(Env &env, ConvShape shape, ConvDepth depth,
                                const float *x, const float *w, int8_t *scratch,
                                const AnyEpilogue &epilogue) {
  const PlainEpilogue &plain = epilogue.plain;
  const RunFunction convolve = ChooseRun(shape);
  const int64_t x_row = shape.dilation_h * shape.width * shape.channels;
  if (convolve && epilogue.IsPlain()) {
    depthwise::ForEachRow(
        env, shape, depth, [&](const depthwise::Row &row, int64_t) {
          convolve(shape, {x, w, row, -shape.pad_left, x_row, shape.out_width,
                           shape.channels, shape.channels,
                           plain.From(row.first_pixel, 0)});
        });
    return;
  }
  const auto finish = [&](int64_t, int64_t row, int64_t rows, int64_t column,
                          int64_t columns, float *tile, int64_t stride) {
    plain.From(row, column).Finish(rows, columns, {tile, stride});
  };
  const auto sum = [&](const ConvShape &, const depthwise::Row &row,
                       const depthwise::Pass<Floats> &pass, int64_t column,
                       int64_t channel) {
    if (!convolve || pass.channels < kLanes)
      return depthwise::SlideWindows(shape, row, pass, column, channel);
    convolve(shape, {x + channel,
                     w + channel,
                     row,
                     column * shape.stride_w - shape.pad_left,
                     x_row,
                     pass.pixels,
                     pass.channels,
                     shape.channels,
                     {pass.sums, pass.sum_stride}});
  };
  depthwise::Convolve(
      env, shape, depth, Floats(), x, w, scratch,
      epilogue.IsPlain() ? Epilogue(finish) : epilogue.generated, sum);
}

} // namespace ingot_rt::INGOT_ISA
