// A convolution with random operands, and its exact sums.

#ifndef INGOT_TEST_RUNTIME_CONV_PROBLEM_H
#define INGOT_TEST_RUNTIME_CONV_PROBLEM_H

#include "kernel_check.h"

struct Window {
  int64_t height, width, stride, dilation, pad;
};

struct Problem {
  Problem(int64_t height, int64_t width, int64_t channels, int64_t out_channels,
          Window window, int64_t groups, ConvDepth depth = {})
      : shape{2,
              height,
              width,
              channels,
              OutSize(height, window.height, window),
              OutSize(width, window.width, window),
              out_channels,
              window.height,
              window.width,
              window.stride,
              window.stride,
              window.dilation,
              window.dilation,
              window.pad,
              window.pad},
        depth(depth), groups(groups),
        pixels(2 * depth.out_size * shape.out_height * shape.out_width),
        k(depth.taps * window.height * window.width * channels / groups),
        x(2 * depth.size * height * width * channels), w(k * out_channels) {}

  static int64_t OutSize(int64_t size, int64_t taps, Window window) {
    const int64_t room = size + 2 * window.pad - (taps - 1) * window.dilation;
    return ceilDiv(max(room, 0), window.stride);
  }

  double Exact(int64_t pixel, int64_t out_channel) const {
    const int64_t slice = pixel / shape.out_width / shape.out_height;
    const int64_t top =
        pixel / shape.out_width % shape.out_height * shape.stride_h -
        shape.pad_top;
    const int64_t left =
        pixel % shape.out_width * shape.stride_w - shape.pad_left;
    double sum = 0;
    for (int64_t i = 0; i < k; ++i) {
      const int64_t channels = shape.channels / groups, tap = i / channels;
      const int64_t channel =
          out_channel * groups / shape.out_channels * channels + i % channels;
      const int64_t plane =
          slice % depth.out_size * depth.stride - depth.pad +
          tap / shape.kernel_width / shape.kernel_height * depth.dilation;
      const int64_t row = top + tap / shape.kernel_width % shape.kernel_height *
                                    shape.dilation_h;
      const int64_t column = left + tap % shape.kernel_width * shape.dilation_w;
      const int64_t line =
          (slice / depth.out_size * depth.size + plane) * shape.height + row;
      if (plane >= 0 && plane < depth.size && row >= 0 && row < shape.height &&
          column >= 0 && column < shape.width)
        sum += double(w[i * shape.out_channels + out_channel]) *
               x[(line * shape.width + column) * shape.channels + channel];
    }
    return sum;
  }

  template <class Run>
  Expectation Check(const char *name, int64_t scratch_bytes, double tolerance,
                    Run run) const {
    Expectation expected = {
        "", 1, pixels, shape.out_channels, scratch_bytes, tolerance};
    sprintf(expected.description, "%s of %ld x %ld x %ld by %ld x %ld", name,
            shape.height, shape.width, shape.channels, shape.kernel_height,
            shape.kernel_width);
    CheckKernel(expected, run, [&](int64_t, int64_t row, int64_t column) {
      return Exact(row, column);
    });
    return expected;
  }

  ConvShape shape;
  ConvDepth depth;
  int64_t groups, pixels, k;
  RandomFloats x, w;
};

#endif // INGOT_TEST_RUNTIME_CONV_PROBLEM_H
