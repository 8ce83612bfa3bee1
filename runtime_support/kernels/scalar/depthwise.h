#ifndef INGOT_KERNELS_SCALAR_DEPTHWISE_H
#define INGOT_KERNELS_SCALAR_DEPTHWISE_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

// The weights are dense, kernel_height x kernel_width x channels.
void ScalarConvDepthwise(Env &, ConvShape shape, const float *x, const float *w,
                         int8_t *scratch, Epilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_SCALAR_DEPTHWISE_H
