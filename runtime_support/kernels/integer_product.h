// Products of 8-bit activations and int8 weights. The int32 sums are exact on
// every instruction set, modulo 2^32.

#ifndef INGOT_KERNELS_INTEGER_PRODUCT_H
#define INGOT_KERNELS_INTEGER_PRODUCT_H

#include "kernels/operands.h"

namespace ingot_rt::INGOT_ISA {

// PackIntegerWeights has packed the k x n weights.
void IntegerMatMul(Env &env, int64_t m, int64_t n, int64_t k, Activations a,
                   int64_t a_row_stride, const int8_t *packed_b,
                   int8_t *scratch, IntegerEpilogue epilogue);

// One group; the weights are a matrix as for Conv. Padding stands for 0.
void IntegerConv(Env &env, ConvShape shape, Activations x,
                 const int8_t *packed_w, int8_t *scratch,
                 IntegerEpilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_INTEGER_PRODUCT_H
