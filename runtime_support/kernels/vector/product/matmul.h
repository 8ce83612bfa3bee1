#ifndef INGOT_KERNELS_VECTOR_PRODUCT_MATMUL_H
#define INGOT_KERNELS_VECTOR_PRODUCT_MATMUL_H

#include "ingot_runtime/kernels/vector/product/plain_epilogue.h"

namespace ingot_rt::INGOT_ISA {

// a (m x k) times b (k x n). A plain epilogue counts rows through the batch.
void MatMul(Env &env, Batch batch, int64_t m, int64_t n, int64_t k, Matrix a,
            Matrix b, int8_t *scratch, const AnyEpilogue &epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_PRODUCT_MATMUL_H
