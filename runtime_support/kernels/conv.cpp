// Convolution as a product with packed weights. The windows of one block of
// pixels at a time are gathered into rows, which stay in cache while they meet
// every output channel.

#include "kernels/conv.h"

#include "kernels/matmul_packed.h"
#include "kernels/packed_product.h"
#include "simd/memory.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// Both write whole vectors, and so up to kLanes - 1 floats too many, unless
// that would pass `limit`.

INGOT_INLINE void Copy(const float *from, int64_t count, float *to,
                       const float *limit) {
  int64_t i = 0;
  INGOT_NO_UNROLL
  for (; i + kLanes <= count; i += kLanes)
    Store(Load(from + i), to + i);
  if (i < count)
    StoreFirst(LoadFirst(from + i, count - i), to + i, limit - (to + i));
}

INGOT_INLINE void Clear(int64_t count, float *to, const float *limit) {
  INGOT_NO_UNROLL
  for (int64_t i = 0; i < count; i += kLanes)
    StoreFirst(Splat(0.0f), to + i, limit - (to + i));
}

// Writes the window whose first tap is at (top, left) of `image`.
INGOT_INLINE void GatherWindow(const ConvShape &shape, const float *image,
                               int64_t top, int64_t left, float *out,
                               const float *limit) {
  const int64_t channels = shape.channels;
  // Taps side by side in the image are one copy, which matters with few
  // channels.
  const bool adjacent = shape.dilation_w == 1 && left >= 0 &&
                        left + shape.kernel_width <= shape.width;
  const int64_t taps = adjacent ? shape.kernel_width : 1;
  for (int64_t i = 0; i < shape.kernel_height; ++i) {
    const int64_t y = top + i * shape.dilation_h;
    for (int64_t j = 0; j < shape.kernel_width; j += taps) {
      const int64_t x = left + j * shape.dilation_w;
      if (y >= 0 && y < shape.height && x >= 0 && x < shape.width)
        Copy(image + (y * shape.width + x) * channels, taps * channels, out,
             limit);
      else
        Clear(taps * channels, out, limit);
      out += taps * channels;
    }
  }
}

void GatherWindows(const ConvShape shape, const float *x, int64_t pixel,
                   int64_t count, float *out, int64_t stride) {
  int64_t column = pixel % shape.out_width;
  int64_t row = pixel / shape.out_width % shape.out_height;
  const int64_t image_size = shape.height * shape.width * shape.channels;
  const float *image =
      x + pixel / shape.out_width / shape.out_height * image_size;
  for (const float *limit = out + count * stride; out != limit; out += stride) {
    GatherWindow(shape, image, row * shape.stride_h - shape.pad_top,
                 column * shape.stride_w - shape.pad_left, out, limit);
    if (++column < shape.out_width)
      continue;
    column = 0;
    if (++row < shape.out_height)
      continue;
    row = 0;
    image += image_size;
  }
}

// Whether each pixel is its own window.
bool IsPointwise(const ConvShape &shape) {
  return shape.kernel_height == 1 && shape.kernel_width == 1 &&
         shape.stride_h == 1 && shape.stride_w == 1 && shape.pad_top == 0 &&
         shape.pad_left == 0 && shape.out_height == shape.height &&
         shape.out_width == shape.width;
}

} // namespace

void Conv(Env &env, ConvShape shape, const float *x, const float *packed_w,
          int8_t *scratch, Epilogue epilogue) {
  const int64_t m = shape.batch * shape.out_height * shape.out_width;
  const int64_t n = shape.out_channels;
  const int64_t k = shape.kernel_height * shape.kernel_width * shape.channels;
  if (k == 0 || IsPointwise(shape)) {
    MatMulPacked(env, m, n, k, x, k, packed_w, scratch, epilogue);
    return;
  }

  const int64_t stride = PadToPanels(k);
  const auto gather = [&](int64_t pixel, int64_t count, float *buffer,
                          Rows &rows) {
    GatherWindows(shape, x, pixel, count, buffer, stride);
    rows = {buffer, stride};
  };
  Multiply(env,
           {m, n, k, packed_w, GatheredFloats(m, k) / stride, scratch,
            ConvScratch(m, n, k)},
           gather, epilogue);
}

} // namespace ingot_rt::INGOT_ISA
