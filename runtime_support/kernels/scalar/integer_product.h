// Exact 8-bit products with any epilogue. The weights have 4 or 8 `bits`, as
// layout.h describes, and follow the int32 sum of each column.

#ifndef INGOT_KERNELS_SCALAR_INTEGER_PRODUCT_H
#define INGOT_KERNELS_SCALAR_INTEGER_PRODUCT_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

void ScalarIntegerMatMul(Env &, int64_t m, int64_t n, int64_t k, Activations a,
                         int64_t a_row_stride, const int8_t *b, int64_t bits,
                         int8_t *scratch, IntegerEpilogue epilogue);

void ScalarIntegerConv(Env &env, ConvShape shape, Activations x,
                       const int8_t *w, int64_t bits, int8_t *scratch,
                       IntegerEpilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_SCALAR_INTEGER_PRODUCT_H
