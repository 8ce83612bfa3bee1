#ifndef INGOT_KERNELS_VECTOR_PRODUCT_MATMUL_ANY_H
#define INGOT_KERNELS_VECTOR_PRODUCT_MATMUL_ANY_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

// MatMul for the other types. Integers wrap.
void MatMulAny(Env &env, Batch batch, int64_t m, int64_t n, int64_t k,
               MatrixOf<double> a, MatrixOf<double> b, int8_t *scratch,
               EpilogueOf<double> epilogue);
void MatMulAny(Env &env, Batch batch, int64_t m, int64_t n, int64_t k,
               MatrixOf<int32_t> a, MatrixOf<int32_t> b, int8_t *scratch,
               EpilogueOf<int32_t> epilogue);
void MatMulAny(Env &env, Batch batch, int64_t m, int64_t n, int64_t k,
               MatrixOf<int64_t> a, MatrixOf<int64_t> b, int8_t *scratch,
               EpilogueOf<int64_t> epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_PRODUCT_MATMUL_ANY_H
