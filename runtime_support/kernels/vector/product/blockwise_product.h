// MatMulPacked and Conv for weights that PackBlocks has packed, and that are
// not centered. The arithmetic is that of float32. Both take kWidenedBytes more
// scratch per thread.

#ifndef INGOT_KERNELS_VECTOR_PRODUCT_BLOCKWISE_PRODUCT_H
#define INGOT_KERNELS_VECTOR_PRODUCT_BLOCKWISE_PRODUCT_H

#include "ingot_runtime/kernels/common/operands.h"
#include "ingot_runtime/kernels/vector/product/narrow_layout.h"

namespace ingot_rt::INGOT_ISA {

void MatMulBlockwise(Env &env, int64_t m, int64_t n, int64_t k, const float *a,
                     int64_t a_row_stride, const void *packed,
                     BlockLayout layout, int8_t *scratch, Epilogue epilogue);

void ConvBlockwise(Env &env, ConvShape shape, const float *x,
                   const void *packed, BlockLayout layout, int8_t *scratch,
                   Epilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_PRODUCT_BLOCKWISE_PRODUCT_H
