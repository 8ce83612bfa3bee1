// Convolution whose outputs share products, two by two.

#ifndef INGOT_KERNELS_VECTOR_CONV_CONV_PAIRED_H
#define INGOT_KERNELS_VECTOR_CONV_CONV_PAIRED_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

// One group, whose channels fill whole panels, without dilation along the rows.
// The weights come from PackPairedWeights.
void ConvPaired(Env &env, ConvShape shape, const float *x,
                const float *packed_w, int8_t *scratch, Epilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_CONV_CONV_PAIRED_H
