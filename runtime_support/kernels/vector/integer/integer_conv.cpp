// Convolution as an integer product, whose rows are gathered windows.

#include "ingot_runtime/kernels/vector/integer/integer_conv.h"

#include "ingot_runtime/kernels/vector/conv/taps.h"
#include "ingot_runtime/kernels/vector/integer/integer_conv_direct.h"
#include "ingot_runtime/kernels/vector/integer/integer_layout.h"
#include "ingot_runtime/kernels/vector/integer/integer_product.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// Writes `pixels` windows side by side that touch no padding. It copies rows of
// taps in whole short runs, so it reads and writes a little past each.
INGOT_INLINE void GatherInnerWindows(const ConvShape &shape,
                                     const int8_t *corner, int64_t pixels,
                                     int8_t *out, int64_t stride) {
  const int64_t run = shape.kernel_width * shape.channels;
  const int64_t row_step = shape.dilation_h * shape.width * shape.channels;
  const int64_t pixel_step = shape.stride_w * shape.channels;
  // In this order, what a copy spills is overwritten later.
  for (int64_t i = 0; i < shape.kernel_height; ++i) {
    for (int64_t at = 0; at < run; at += kShortRun) {
      const int8_t *from = corner + i * row_step + at;
      int8_t *to = out + i * run + at;
      INGOT_NO_UNROLL
      for (int64_t pixel = 0; pixel < pixels; ++pixel)
        INGOT_C(memcpy)(to + pixel * stride, from + pixel * pixel_step,
                        kShortRun);
    }
  }
}

// Writes the window whose first tap is at (top, left) of `image`.
INGOT_INLINE void GatherWindow(const ConvShape &shape, const int8_t *image,
                               const int8_t *end, int32_t zero, int64_t top,
                               int64_t left, int8_t *out) {
  const bool adjacent = shape.dilation_w == 1 && left >= 0 &&
                        left + shape.kernel_width <= shape.width;
  const int64_t taps = adjacent ? shape.kernel_width : 1;
  const int64_t bytes = taps * shape.channels;
  for (int64_t i = 0; i < shape.kernel_height; ++i) {
    const int64_t y = top + i * shape.dilation_h;
    for (int64_t j = 0; j < shape.kernel_width; j += taps, out += bytes) {
      const int64_t x = left + j * shape.dilation_w;
      if (y >= 0 && y < shape.height && x >= 0 && x < shape.width)
        CopyRun(image + (y * shape.width + x) * shape.channels, end, bytes,
                out);
      else if (bytes <= kShortRun)
        INGOT_C(memset)(out, zero, kShortRun);
      else
        INGOT_C(memset)(out, zero, static_cast<size_t>(bytes));
    }
  }
}

// `shape` is a copy, which the stores cannot alias.
void GatherWindows(const ConvShape shape, Activations x, int64_t pixel,
                   int64_t count, int8_t *out, int64_t stride) {
  const int64_t image_size = shape.height * shape.width * shape.channels;
  const int8_t *end = x.data + shape.batch * image_size;
  for (OutputPixel at(shape, pixel); count > 0;) {
    const int8_t *image = x.data + at.image * image_size;
    const int64_t top = at.Top(shape), left = at.Left(shape);
    const int64_t inner =
        min(min(count, shape.out_width - at.column),
            CountInnerWindows(shape, top, left, end - image, kShortRun));
    if (inner > 0)
      GatherInnerWindows(shape,
                         image + (top * shape.width + left) * shape.channels,
                         inner, out, stride);
    else
      GatherWindow(shape, image, end, x.zero, top, left, out);
    const int64_t pixels = max(inner, 1);
    count -= pixels;
    out += pixels * stride;
    at.Advance(shape, pixels);
  }
}

} // namespace

INGOT_SHARED void IntegerConv(Env &env, ConvShape shape, Activations x,
                              const int8_t *packed_w, int8_t *scratch,
                              IntegerEpilogue epilogue) {
  const int64_t m = shape.batch * shape.out_height * shape.out_width;
  const int64_t k = shape.kernel_height * shape.kernel_width * shape.channels;
  if (IsPointwise(shape))
    return IntegerMatMul(env, m, shape.out_channels, k, x, k, packed_w, scratch,
                         epilogue);
  if (TryDirectIntegerConv(env, shape, x, packed_w, scratch, epilogue))
    return;

  const auto gather = [&](int64_t pixel, int64_t count, int8_t *buffer) {
    GatherWindows(shape, x, pixel, count, buffer, IntegerRowBytes(k));
  };
  Multiply(env, {m, shape.out_channels, k, x, -1, packed_w}, gather, scratch,
           epilogue);
}

} // namespace ingot_rt::INGOT_ISA
