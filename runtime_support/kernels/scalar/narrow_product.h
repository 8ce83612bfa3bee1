// Float products whose weights are stored in a FloatFormat of layout.h.

#ifndef INGOT_KERNELS_SCALAR_NARROW_PRODUCT_H
#define INGOT_KERNELS_SCALAR_NARROW_PRODUCT_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

void ScalarMatMulNarrow(Env &, int64_t m, int64_t n, int64_t k, const float *a,
                        int64_t a_row_stride, const float *b, int64_t format,
                        int64_t block_rows, int8_t *scratch, Epilogue epilogue);

void ScalarConvNarrow(Env &, ConvShape shape, const float *x, const float *w,
                      int64_t format, int64_t block_rows, int8_t *scratch,
                      Epilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_SCALAR_NARROW_PRODUCT_H
