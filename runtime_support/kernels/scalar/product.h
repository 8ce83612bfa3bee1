// Float products without vectors. layout.h describes weights and
// scratch.

#ifndef INGOT_KERNELS_SCALAR_PRODUCT_H
#define INGOT_KERNELS_SCALAR_PRODUCT_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

void ScalarMatMul(Env &, int64_t m, int64_t n, int64_t k, const float *a,
                  int64_t a_row_stride, const float *b, int8_t *scratch,
                  Epilogue epilogue);

void ScalarConv(Env &env, ConvShape shape, const float *x, const float *w,
                int8_t *scratch, Epilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_SCALAR_PRODUCT_H
