#ifndef INGOT_KERNELS_VECTOR_CONV_CONV_H
#define INGOT_KERNELS_VECTOR_CONV_CONV_H

#include "ingot_runtime/kernels/vector/product/packed_product.h"

namespace ingot_rt::INGOT_ISA {

// One group. The weights are a (kernel_height * kernel_width * channels) x
// out_channels matrix.
void Conv(Env &env, ConvShape shape, const float *x, const PackedWeights &w,
          int8_t *scratch, const AnyEpilogue &epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_CONV_CONV_H
