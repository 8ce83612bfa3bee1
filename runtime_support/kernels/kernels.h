// The tuned kernels that generated code calls.
//
// A kernel accumulates in its scratch and hands each finished tile to an
// epilogue, which does all writing of results. So the kernels compile once for
// all models. `scratch` is env.threads times the bytes that layout.h gives; it
// and packed weights are 64-byte aligned. Any size may be 0. Results do not
// depend on the thread count.

#ifndef INGOT_KERNELS_KERNELS_H
#define INGOT_KERNELS_KERNELS_H

#include "core/env.h"
#include "simd/config.h"

namespace ingot_rt::INGOT_ISA {

// Takes batch, row, rows, column, columns, the tile and its row stride. It may
// run on several threads at once, and may overwrite the tile.
//
// `column` is a multiple of 16, and so is `columns` except at the right edge.
// There, a row of the tile still has room up to the next multiple of 16.
using Epilogue =
    FunctionRef<int64_t, int64_t, int64_t, int64_t, int64_t, float *, int64_t>;

// An epilogue's `batch` is the row-major index into this.
struct Batch {
  int64_t size[3];
};

// Strides count elements, and may be anything.
struct Matrix {
  const float *data;
  int64_t batch_stride[3];
  int64_t row_stride;
  int64_t column_stride;
};

struct ConvShape {
  int64_t batch, height, width, channels;
  int64_t out_height, out_width, out_channels;
  int64_t kernel_height, kernel_width;
  int64_t stride_h, stride_w;
  int64_t dilation_h, dilation_w;
  int64_t pad_top, pad_left;
};

// a (m x k) times b (k x n), which PackWeights has packed.
void MatMulPacked(Env &env, int64_t m, int64_t n, int64_t k, const float *a,
                  int64_t a_row_stride, const float *packed_b, int8_t *scratch,
                  Epilogue epilogue);

// a (m x k) times b (k x n).
void MatMul(Env &env, Batch batch, int64_t m, int64_t n, int64_t k, Matrix a,
            Matrix b, int8_t *scratch, Epilogue epilogue);

// softmax(scores(q times k)) times v, where q is queries x depth, k is depth x
// keys and v is keys x value_depth. `scores` rewrites a tile in place. A row
// whose scores are all -infinity gives NaN, or 0 with `zero_empty_rows`.
void Attention(Env &env, Batch batch, int64_t queries, int64_t keys,
               int64_t depth, int64_t value_depth, Matrix q, Matrix k, Matrix v,
               bool zero_empty_rows, int8_t *scratch, Epilogue scores,
               Epilogue result);

// The convolutions read dense NHWC. For their epilogues the batch is 0, a row
// is an output pixel of any image, and a column is an output channel.

// One group. The weights are a (kernel_height * kernel_width * channels) x
// out_channels matrix, which PackWeights has packed.
void Conv(Env &env, ConvShape shape, const float *x, const float *packed_w,
          int8_t *scratch, Epilogue epilogue);

// One group, 3 x 3, no stride or dilation. `tile` is 2 or 4, as it was for
// PackWinogradWeights. An input that is not finite spoils its whole tile.
void ConvWinograd(Env &env, ConvShape shape, int64_t tile, const float *x,
                  const float *packed_w, int8_t *scratch, Epilogue epilogue);

// A group per channel, with as many outputs as inputs. The weights are dense,
// kernel_height x kernel_width x channels.
void ConvDepthwise(Env &env, ConvShape shape, const float *x, const float *w,
                   int8_t *scratch, Epilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_KERNELS_H
