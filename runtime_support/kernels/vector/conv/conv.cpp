// Convolution as a product with packed weights. The windows of one block of
// pixels at a time are gathered into rows, which stay in cache while they meet
// every output channel.

#include "ingot_runtime/kernels/vector/conv/conv.h"

#include "ingot_runtime/kernels/vector/conv/taps.h"
#include "ingot_runtime/kernels/vector/product/matmul_packed.h"
#include "ingot_runtime/simd/vector/memory.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// Writes the window whose first tap is at (top, left) of `image`.
void GatherWindow(const ConvShape shape, const float *image, int64_t top,
                  int64_t left, float *out) {
  const int64_t channels = shape.channels;
  const int64_t run = shape.kernel_width * channels;
  INGOT_NO_UNROLL
  for (int64_t i = 0; i < shape.kernel_height * run; i += kLanes)
    Store(Splat(0.0f), out + i);

  const Taps rows =
      TapsInside(top, shape.height, shape.kernel_height, shape.dilation_h);
  const Taps columns =
      TapsInside(left, shape.width, shape.kernel_width, shape.dilation_w);
  // Taps side by side in the image are one copy, which matters with few
  // channels.
  const int64_t taps = shape.dilation_w == 1 ? columns.end - columns.begin : 1;
  for (int64_t j = columns.begin; j < columns.end; j += taps) {
    const int64_t x = left + j * shape.dilation_w;
    INGOT_NO_UNROLL
    for (int64_t i = rows.begin; i < rows.end; ++i) {
      const int64_t y = top + i * shape.dilation_h;
      const float *from = image + (y * shape.width + x) * channels;
      float *to = out + i * run + j * channels;
      INGOT_NO_UNROLL
      for (int64_t rest = taps * channels; rest > 0;
           rest -= kLanes, from += kLanes, to += kLanes)
        StoreFirst(LoadFirst(from, rest), to, rest);
    }
  }
}

// The same for `pixels` windows side by side that touch no padding. It copies
// whole vectors, so it reads and writes up to kLanes - 1 floats past the last.
// A `Vectors` of 0 stands for any number in a row of taps.
template <int Vectors>
void GatherInnerWindows(const ConvShape &shape, const float *corner,
                        int64_t pixels, float *out, int64_t stride) {
  const int64_t run = shape.kernel_width * shape.channels;
  const int64_t rows = shape.kernel_height;
  const int64_t row_step = shape.dilation_h * shape.width * shape.channels;
  const int64_t pixel_step = shape.stride_w * shape.channels;
  for (; pixels > 0; --pixels, corner += pixel_step, out += stride) {
    INGOT_NO_UNROLL
    for (int64_t i = 0; i < rows; ++i) {
      const auto copy = [&](int64_t c) {
        Store(Load(corner + i * row_step + c), out + i * run + c);
      };
      if constexpr (Vectors == 0) {
        INGOT_NO_UNROLL
        for (int64_t c = 0; c < run; c += kLanes)
          copy(c);
      } else {
        INGOT_UNROLL
        for (int64_t v = 0; v < Vectors; ++v)
          copy(v * kLanes);
      }
    }
  }
}

// The same for one window that touches padding. It reads whole rows of taps and
// masks what is not in the image, so those rows must lie within the tensor.
void GatherMaskedWindow(const ConvShape &shape, const float *x, int64_t corner,
                        int64_t top, int64_t left, float *out) {
  const int64_t run = shape.kernel_width * shape.channels;
  const int64_t height = shape.kernel_height;
  const int64_t row_step = shape.dilation_h * shape.width * shape.channels;
  const Taps rows = TapsInside(top, shape.height, height, shape.dilation_h);
  const int64_t before = -left * shape.channels;
  const int64_t within = (shape.width - left) * shape.channels;
  // A row's last vector spills into the next row, so it goes first.
  for (int64_t c = (run - 1) / kLanes * kLanes; c >= 0; c -= kLanes) {
    const Mask mask = And(Not(FirstN(before - c)), FirstN(within - c));
    INGOT_NO_UNROLL
    for (int64_t i = 0; i < height; ++i)
      Store(i < rows.begin || i >= rows.end
                ? Splat(0.0f)
                : Select(mask, Load(x + (corner + i * row_step + c)),
                         Splat(0.0f)),
            out + i * run + c);
  }
}

// Whether GatherMaskedWindow would stay within the `size` floats of the tensor.
bool CanMask(const ConvShape &shape, int64_t image, int64_t size, int64_t top,
             int64_t left) {
  const int64_t bottom =
      min(top + (shape.kernel_height - 1) * shape.dilation_h, shape.height - 1);
  const auto at = [&](int64_t row, int64_t column) {
    return image + (row * shape.width + column) * shape.channels;
  };
  return shape.dilation_w == 1 && at(max(top, 0), left) >= 0 &&
         at(bottom, left + shape.kernel_width) + kLanes <= size;
}

void GatherWindows(const ConvShape &shape, const float *x, int64_t pixel,
                   int64_t count, float *out, int64_t stride) {
  const int64_t image_size = shape.height * shape.width * shape.channels;
  const int64_t run = shape.kernel_width * shape.channels;
  const auto gather_inner = run <= kLanes       ? GatherInnerWindows<1>
                            : run <= 2 * kLanes ? GatherInnerWindows<2>
                                                : GatherInnerWindows<0>;
  for (OutputPixel at(shape, pixel); count > 0;) {
    const float *image = x + at.image * image_size;
    const int64_t top = at.Top(shape), left = at.Left(shape);
    // The last window must not write past its row.
    int64_t pixels =
        min(min(count - 1, shape.out_width - at.column),
            CountInnerWindows(shape, top, left,
                              (shape.batch - at.image) * image_size, kLanes));
    if (pixels > 0) {
      gather_inner(shape, image + (top * shape.width + left) * shape.channels,
                   pixels, out, stride);
    } else if (count > 1 && CanMask(shape, at.image * image_size,
                                    shape.batch * image_size, top, left)) {
      GatherMaskedWindow(shape, image,
                         (top * shape.width + left) * shape.channels, top, left,
                         out);
    } else {
      GatherWindow(shape, image, top, left, out);
    }
    pixels = max(pixels, 1);
    count -= pixels;
    out += pixels * stride;
    at.Advance(shape, pixels);
  }
}

void MultiplyWindows(Env &env, const ConvShape &shape, const float *x,
                     const PackedWeights &w, int8_t *scratch,
                     const AnyEpilogue &epilogue) {
  const int64_t m = shape.batch * shape.out_height * shape.out_width;
  const int64_t n = shape.out_channels;
  const int64_t k = shape.kernel_height * shape.kernel_width * shape.channels;
  if (k == 0 || IsPointwise(shape)) {
    MatMulPacked(env, m, n, k, x, k, w, scratch, epilogue);
    return;
  }

  const int64_t stride = PadToPanels(k);
  const auto gather_windows = [&](int64_t pixel, int64_t count, float *buffer) {
    GatherWindows(shape, x, pixel, count, buffer, stride);
  };
  const Gather gather = gather_windows;
  Multiply(env,
           {m,
            n,
            k,
            {nullptr, stride},
            &gather,
            w,
            GatheredFloats(m, k) / stride,
            scratch,
            ConvScratch(m, n, k)},
           epilogue);
}

// Whether so many rows of taps lie in the padding that it pays to read the
// weights once for each band of rows that have the same taps inside.
bool GainsFromBands(const ConvShape &shape) {
  constexpr int64_t kFewestBandPixels = 64;
  return shape.stride_h == 1 && shape.dilation_h > 1 &&
         shape.dilation_h * shape.out_width >= kFewestBandPixels &&
         2 * (shape.kernel_height - 1) * shape.dilation_h >= shape.height;
}

} // namespace

INGOT_SHARED void Conv(Env &env, ConvShape shape, const float *x,
                       const PackedWeights &w, int8_t *scratch,
                       const AnyEpilogue &epilogue) {
  if (w.multiply || w.pairing || !GainsFromBands(shape))
    return MultiplyWindows(env, shape, x, w, scratch, epilogue);

  const int64_t run = shape.kernel_width * shape.channels;
  const auto find_taps = [&](int64_t row) {
    const Taps taps = TapsInside(row - shape.pad_top, shape.height,
                                 shape.kernel_height, shape.dilation_h);
    return taps.begin < taps.end ? taps : Taps{0, 0};
  };
  for (int64_t image = 0; image < shape.batch; ++image)
    for (int64_t row = 0, end = 0; row < shape.out_height; row = end) {
      const Taps taps = find_taps(row);
      while (end < shape.out_height && find_taps(end).begin == taps.begin &&
             find_taps(end).end == taps.end)
        ++end;
      ConvShape band = shape;
      band.batch = 1;
      band.out_height = end - row;
      band.kernel_height = taps.end - taps.begin;
      band.pad_top -= row + taps.begin * shape.dilation_h;
      PackedWeights part = w;
      part.data += taps.begin * run * w.row_floats;
      part.unused_rows = (shape.kernel_height - band.kernel_height) * run;

      const int64_t first = (image * shape.out_height + row) * shape.out_width;
      const auto shifted = [&](int64_t batch, int64_t pixel, auto... rest) {
        epilogue.generated(batch, first + pixel, rest...);
      };
      AnyEpilogue to = epilogue;
      if (epilogue.IsPlain())
        to.plain = epilogue.plain.From(first, 0);
      else
        to.generated = shifted;
      MultiplyWindows(env, band,
                      x + image * shape.height * shape.width * shape.channels,
                      part, scratch, to);
    }
}

} // namespace ingot_rt::INGOT_ISA
