#ifndef INGOT_KERNELS_VECTOR_PRODUCT_MATMUL_H
#define INGOT_KERNELS_VECTOR_PRODUCT_MATMUL_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

// a (m x k) times b (k x n).
void MatMul(Env &env, Batch batch, int64_t m, int64_t n, int64_t k, Matrix a,
            Matrix b, int8_t *scratch, Epilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_PRODUCT_MATMUL_H
