#ifndef INGOT_KERNELS_VECTOR_PRODUCT_MATMUL_PACKED_H
#define INGOT_KERNELS_VECTOR_PRODUCT_MATMUL_PACKED_H

#include "ingot_runtime/kernels/vector/product/packed_product.h"

namespace ingot_rt::INGOT_ISA {

// a (m x k) times b (k x n).
void MatMulPacked(Env &env, int64_t m, int64_t n, int64_t k, const float *a,
                  int64_t a_row_stride, const PackedWeights &b, int8_t *scratch,
                  const AnyEpilogue &epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_PRODUCT_MATMUL_PACKED_H
