#ifndef INGOT_KERNELS_VECTOR_CONV_TAPS_H
#define INGOT_KERNELS_VECTOR_CONV_TAPS_H

#include "ingot_runtime/kernels/common/layout.h"
#include "ingot_runtime/kernels/common/operands.h"
#include "ingot_runtime/simd/config.h"

namespace ingot_rt::INGOT_ISA {

// A range of a window's taps along one axis. It is empty if end <= begin.
struct Taps {
  int64_t begin, end;
};

// Those of `count` taps, the first at `first`, that lie within [0, size).
INGOT_INLINE Taps TapsInside(int64_t first, int64_t size, int64_t count,
                             int64_t dilation) {
  const auto below = [&](int64_t position) {
    const int64_t distance = max(position - first, 0);
    return dilation == 1 ? distance : ceilDiv(distance, dilation);
  };
  return {below(0), min(count, below(size))};
}

// A position among the output pixels of all images.
struct OutputPixel {
  OutputPixel(const ConvShape &shape, int64_t index)
      : image(index / shape.out_width / shape.out_height),
        row(index / shape.out_width % shape.out_height),
        column(index % shape.out_width) {}

  // Where its window's first tap lies in the input.
  int64_t Top(const ConvShape &shape) const {
    return row * shape.stride_h - shape.pad_top;
  }
  int64_t Left(const ConvShape &shape) const {
    return column * shape.stride_w - shape.pad_left;
  }

  // At most to the start of the next row.
  void Advance(const ConvShape &shape, int64_t pixels) {
    column += pixels;
    if (column < shape.out_width)
      return;
    column = 0;
    if (++row < shape.out_height)
      return;
    row = 0;
    ++image;
  }

  int64_t image, row, column;
};

// How many windows side by side from (top, left) on touch no padding, have no
// gaps in a row, and end `slack` elements before `room`, which counts from the
// start of the image.
INGOT_INLINE int64_t CountInnerWindows(const ConvShape &shape, int64_t top,
                                       int64_t left, int64_t room,
                                       int64_t slack) {
  const int64_t bottom = top + (shape.kernel_height - 1) * shape.dilation_h;
  if (shape.dilation_w != 1 || shape.channels == 0 || top < 0 || left < 0 ||
      bottom >= shape.height)
    return 0;
  int64_t columns = shape.width;
  if ((bottom + 1) * shape.width * shape.channels + slack > room)
    columns = (room - slack) / shape.channels - bottom * shape.width;
  return ceilDiv(max(columns - shape.kernel_width - left + 1, 0),
                 shape.stride_w);
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_CONV_TAPS_H
