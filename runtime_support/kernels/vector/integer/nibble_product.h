// The product with 4-bit weights that PackBlocks has packed, for a model that
// lets the other operand be rounded to 8 bits, with a scale for each block.

#ifndef INGOT_KERNELS_VECTOR_INTEGER_NIBBLE_PRODUCT_H
#define INGOT_KERNELS_VECTOR_INTEGER_NIBBLE_PRODUCT_H

#include "ingot_runtime/kernels/common/operands.h"
#include "ingot_runtime/kernels/vector/product/narrow_layout.h"

namespace ingot_rt::INGOT_ISA {

// Blocks hold whole groups of kRoundedGroup rows. The scratch per thread is
// ConvScratch(m, n, RoundedRowFloats(k)) + kWidenedBytes.
void MatMulNibbles(Env &env, int64_t m, int64_t n, int64_t k, const float *a,
                   int64_t a_row_stride, const void *packed, BlockLayout layout,
                   int8_t *scratch, Epilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_INTEGER_NIBBLE_PRODUCT_H
