// MatMulPacked and Conv with bfloat16 products and float32 sums. Activations
// are rounded on every processor, with an instruction for such products or
// without. PackHalves has packed the weights with a group of 2. Both take
// ConvScratch.

#ifndef INGOT_KERNELS_VECTOR_PRODUCT_PAIR_PRODUCT_H
#define INGOT_KERNELS_VECTOR_PRODUCT_PAIR_PRODUCT_H

#include "ingot_runtime/kernels/vector/product/plain_epilogue.h"

namespace ingot_rt::INGOT_ISA {

struct Pairing;
const Pairing *BfloatPairing();

void MatMulPairs(Env &env, int64_t m, int64_t n, int64_t k, const float *a,
                 int64_t a_row_stride, const float *packed, int8_t *scratch,
                 const AnyEpilogue &epilogue);

void ConvPairs(Env &env, ConvShape shape, const float *x, const float *packed,
               int8_t *scratch, const AnyEpilogue &epilogue);

// The same for an input that is bfloat16 already. Its depth or channels, and
// its stride, must be even. They take the scratch of MatMulPacked and Conv.

void MatMulRounded(Env &env, int64_t m, int64_t n, int64_t k, const int16_t *a,
                   int64_t a_row_stride, const float *packed, int8_t *scratch,
                   const AnyEpilogue &epilogue);

void ConvRounded(Env &env, ConvShape shape, const int16_t *x,
                 const float *packed, int8_t *scratch,
                 const AnyEpilogue &epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_PRODUCT_PAIR_PRODUCT_H
