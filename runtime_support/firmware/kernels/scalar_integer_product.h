// Exact 8-bit products without vectors. scalar_layout.h describes weights and
// scratch.

#ifndef INGOT_FIRMWARE_KERNELS_SCALAR_INTEGER_PRODUCT_H
#define INGOT_FIRMWARE_KERNELS_SCALAR_INTEGER_PRODUCT_H

#include "kernels/operands.h"

namespace ingot_rt::INGOT_ISA {

void IntegerMatMul(Env &, int64_t m, int64_t n, int64_t k, Activations a,
                   int64_t a_row_stride, const int8_t *b, int8_t *scratch,
                   IntegerEpilogue epilogue);

void IntegerConv(Env &env, ConvShape shape, Activations x, const int8_t *w,
                 int8_t *scratch, IntegerEpilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_FIRMWARE_KERNELS_SCALAR_INTEGER_PRODUCT_H
