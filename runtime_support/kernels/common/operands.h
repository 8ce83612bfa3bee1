// What generated code hands to the tuned kernels.
//
// A kernel accumulates in its scratch and hands each finished tile to an
// epilogue, which does all writing of results. So the kernels compile once for
// all models. `scratch` is env.threads times the bytes that layout.h gives; it
// and packed weights are 64-byte aligned. Any size may be 0. Results do not
// depend on the thread count.

#ifndef INGOT_KERNELS_COMMON_OPERANDS_H
#define INGOT_KERNELS_COMMON_OPERANDS_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/kernels/common/layout.h"
#include "ingot_runtime/simd/config.h"

namespace ingot_rt::INGOT_ISA {

// Takes batch, row, rows, column, columns, the tile and its row stride. It may
// run on several threads at once, and may overwrite the tile.
//
// A tile has PartSize(n, kBlockColumns, kPanelWidth) of the n columns, or fewer
// at the right edge, unless its kernel says otherwise. A row of a tile has
// room up to the next multiple of 16.
template <class T>
using EpilogueOf =
    FunctionRef<int64_t, int64_t, int64_t, int64_t, int64_t, T *, int64_t>;

using Epilogue = EpilogueOf<float>;
using IntegerEpilogue = EpilogueOf<int32_t>;

// Each 8-bit element stands for its value less `zero`, which is in the same
// range.
struct Activations {
  const int8_t *data;
  int32_t zero;
  bool is_signed;
};

// For an epilogue: starts fetching `count` elements from `offset` on.
template <class T>
INGOT_INLINE void Prefetch(Env &, const T *buffer, int64_t offset,
                           int64_t count) {
  constexpr int64_t kLine = kBufferAlignment / sizeof(T);
  // No tile is wider.
  INGOT_UNROLL
  for (int64_t i = 0; i < kBlockColumns; i += kLine)
    if (i < count)
      FetchLine<1>(reinterpret_cast<uintptr_t>(buffer + offset + i));
}

// A matrix whose rows are contiguous.
struct Rows {
  const float *data;
  int64_t stride;
};

// An epilogue's `batch` is the row-major index into this.
struct Batch {
  int64_t size[3];
};

// Strides count elements, and may be anything.
template <class T>
struct MatrixOf {
  const T *data;
  int64_t batch_stride[3];
  int64_t row_stride;
  int64_t column_stride;
};

using Matrix = MatrixOf<float>;

// The convolutions read dense NHWC. For their epilogues the batch is 0, a row
// is an output pixel of any image, and a column is an output channel.
struct ConvShape {
  int64_t batch, height, width, channels;
  int64_t out_height, out_width, out_channels;
  int64_t kernel_height, kernel_width;
  int64_t stride_h, stride_w;
  int64_t dilation_h, dilation_w;
  int64_t pad_top, pad_left;
};

// The first spatial axis of a volume, whose other two a ConvShape describes.
struct ConvDepth {
  int64_t size = 1, out_size = 1, taps = 1, stride = 1, dilation = 1, pad = 0;
};

// Whether each pixel is its own window.
INGOT_INLINE bool IsPointwise(const ConvShape &shape) {
  return shape.kernel_height == 1 && shape.kernel_width == 1 &&
         shape.stride_h == 1 && shape.stride_w == 1 && shape.pad_top == 0 &&
         shape.pad_left == 0 && shape.out_height == shape.height &&
         shape.out_width == shape.width;
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_OPERANDS_H
