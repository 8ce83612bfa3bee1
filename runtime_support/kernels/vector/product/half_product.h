// MatMulPacked and Conv for weights that PackHalves has packed with a group
// of 1. They are widened in registers, and the arithmetic is that of float32.

#ifndef INGOT_KERNELS_VECTOR_PRODUCT_HALF_PRODUCT_H
#define INGOT_KERNELS_VECTOR_PRODUCT_HALF_PRODUCT_H

#include "ingot_runtime/kernels/vector/product/plain_epilogue.h"

namespace ingot_rt::INGOT_ISA {

void MatMulHalf(Env &env, int64_t m, int64_t n, int64_t k, const float *a,
                int64_t a_row_stride, const float *packed, bool is_bfloat,
                int8_t *scratch, const AnyEpilogue &epilogue);

void ConvHalf(Env &env, ConvShape shape, const float *x, const float *packed,
              bool is_bfloat, int8_t *scratch, const AnyEpilogue &epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_PRODUCT_HALF_PRODUCT_H
