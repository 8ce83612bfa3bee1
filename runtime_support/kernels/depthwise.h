// Depthwise convolution. Lanes are channels, and the sums of a few neighbouring
// pixels stay in registers, so that those pixels share what they load.

#ifndef INGOT_KERNELS_DEPTHWISE_H
#define INGOT_KERNELS_DEPTHWISE_H

#include "kernels/block.h"
#include "kernels/taps.h"
#include "simd/memory.h"

namespace ingot_rt::INGOT_ISA::depthwise {

constexpr int kPixels = kDepthwisePixels;

// kPixels outputs of one row, of which the last may lie beyond its end.
//
// A format names the types Element and Sum. Its Input and Weight turn loaded
// vectors into floats, and its Finish turns a float into a Sum.
template <class Format>
struct Strip {
  Format format;
  const typename Format::Element
      *x; // Column 0 of the first row that a tap meets.
  const typename Format::Element *w; // The first tap of that row.
  int64_t tap_rows;                  // How many rows of taps meet the image.
  int64_t left; // The column of the first pixel's first tap.
  int64_t channels;
  typename Format::Sum *sums;
  int64_t sum_stride;
};

template <bool Whole, class T>
INGOT_INLINE auto LoadChannels(const T *p, int64_t remaining) {
  return Whole ? Load(p) : LoadFirst(p, remaining);
}

// Computes the vector of channels at `channel`. A Width of 0 stands for any
// width, stride and dilation; else there is no dilation.
template <int Width, int Stride, bool Whole, class Format>
INGOT_INLINE void ConvolveVector(const ConvShape &shape,
                                 const Strip<Format> &strip, int64_t channel) {
  const int64_t step = shape.channels;
  const int64_t remaining = strip.channels - channel;
  const auto inside = [&](int64_t column) {
    return static_cast<uint64_t>(column) < static_cast<uint64_t>(shape.width);
  };

  VF sums[kPixels];
  INGOT_UNROLL
  for (VF &sum : sums)
    sum = Splat(0.0f);
  INGOT_NO_UNROLL
  for (int64_t row = 0; row < strip.tap_rows; ++row) {
    const auto *x =
        strip.x + row * shape.dilation_h * shape.width * step + channel;
    const auto *w = strip.w + row * shape.kernel_width * step + channel;
    if constexpr (Width == 0) {
      INGOT_NO_UNROLL
      for (int64_t tap = 0; tap < shape.kernel_width; ++tap) {
        const VF weight =
            Format::Weight(LoadChannels<Whole>(w + tap * step, remaining));
        INGOT_UNROLL
        for (int pixel = 0; pixel < kPixels; ++pixel) {
          const int64_t column =
              strip.left + pixel * shape.stride_w + tap * shape.dilation_w;
          if (inside(column))
            sums[pixel] = MulAdd(strip.format.Input(LoadChannels<Whole>(
                                     x + column * step, remaining)),
                                 weight, sums[pixel]);
        }
      }
    } else {
      VF weights[Width];
      INGOT_UNROLL
      for (int tap = 0; tap < Width; ++tap)
        weights[tap] = Format::Weight(Load(w + tap * step));
      INGOT_UNROLL
      for (int i = 0; i < (kPixels - 1) * Stride + Width; ++i) {
        if (!inside(strip.left + i))
          continue;
        const VF value = strip.format.Input(Load(x + (strip.left + i) * step));
        INGOT_UNROLL
        for (int pixel = 0; pixel < kPixels; ++pixel)
          if (const int tap = i - pixel * Stride; tap >= 0 && tap < Width)
            sums[pixel] = MulAdd(value, weights[tap], sums[pixel]);
      }
    }
  }
  INGOT_UNROLL
  for (int pixel = 0; pixel < kPixels; ++pixel)
    Store(Format::Finish(sums[pixel]),
          strip.sums + pixel * strip.sum_stride + channel);
}

// For fewer channels than a vector has lanes.
template <class Format>
INGOT_NOINLINE void ConvolveFewChannels(const ConvShape &shape,
                                        const Strip<Format> &strip) {
  ConvolveVector<0, 0, false>(shape, strip, 0);
}

template <int Width, int Stride, class Format>
void ConvolveStrip(const ConvShape &shape, const Strip<Format> &strip) {
  // Copies, which the stores cannot alias.
  const ConvShape local_shape = shape;
  const Strip<Format> local_strip = strip;
  // The last vector may overlap the one before it.
  const int64_t last = strip.channels - kLanes;
  INGOT_NO_UNROLL
  for (int64_t channel = 0; channel < local_strip.channels; channel += kLanes)
    ConvolveVector<Width, Stride, true>(local_shape, local_strip,
                                        min(channel, last));
}

template <class Format>
auto ChooseStripFunction(const ConvShape &shape) {
  const auto is = [&](int64_t width, int64_t stride) {
    return shape.kernel_width == width && shape.stride_w == stride &&
           shape.dilation_w == 1;
  };
  if (is(3, 1))
    return &ConvolveStrip<3, 1, Format>;
  if (is(3, 2))
    return &ConvolveStrip<3, 2, Format>;
  if (is(5, 1))
    return &ConvolveStrip<5, 1, Format>;
  if (is(7, 1))
    return &ConvolveStrip<7, 1, Format>;
  return &ConvolveStrip<0, 0, Format>;
}

template <class Format, class Finished>
void Convolve(Env &env, const ConvShape &shape, Format format,
              const typename Format::Element *x,
              const typename Format::Element *w, int8_t *scratch,
              Finished epilogue) {
  if (shape.channels == 0)
    return;
  const auto convolve = ChooseStripFunction<Format>(shape);
  const Split blocks(shape.channels, kDepthwiseChannels, kPanelWidth);
  const int64_t row_size = shape.width * shape.channels;

  const auto run = [&](int64_t begin, int64_t end, int64_t slot) {
    Strip<Format> strip = {};
    strip.format = format;
    strip.sums = At<typename Format::Sum>(
        scratch, slot * ConvDepthwiseScratch(shape.channels));
    strip.sum_stride = PadToPanels(blocks.size);
    int64_t image = begin / shape.out_height;
    for (int64_t row = begin; row < end; ++row) {
      image += row == (image + 1) * shape.out_height;
      const int64_t top =
          (row - image * shape.out_height) * shape.stride_h - shape.pad_top;
      const Taps taps =
          TapsInside(top, shape.height, shape.kernel_height, shape.dilation_h);
      const int64_t first_row =
          image * shape.height + top + taps.begin * shape.dilation_h;
      strip.tap_rows = taps.end - taps.begin;
      for (int64_t column = 0; column < shape.out_width; column += kPixels) {
        strip.left = column * shape.stride_w - shape.pad_left;
        for (int64_t part = 0; part < blocks.count; ++part) {
          const int64_t channel = blocks.Begin(part);
          strip.channels = blocks.Size(part);
          if (strip.tap_rows > 0) {
            strip.x = x + first_row * row_size + channel;
            strip.w =
                w + taps.begin * shape.kernel_width * shape.channels + channel;
          }
          (strip.channels < kLanes ? ConvolveFewChannels<Format>
                                   : convolve)(shape, strip);
          epilogue(0, row * shape.out_width + column,
                   min(kPixels, shape.out_width - column), channel,
                   strip.channels, strip.sums, strip.sum_stride);
        }
      }
    }
  };
  const int64_t window = shape.kernel_height * shape.kernel_width;
  ParallelFor(env, shape.batch * shape.out_height,
              shape.out_width * shape.channels * (window + 4) / 16, run);
}

} // namespace ingot_rt::INGOT_ISA::depthwise

#endif // INGOT_KERNELS_DEPTHWISE_H
