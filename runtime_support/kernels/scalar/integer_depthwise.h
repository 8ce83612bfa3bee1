#ifndef INGOT_KERNELS_SCALAR_INTEGER_DEPTHWISE_H
#define INGOT_KERNELS_SCALAR_INTEGER_DEPTHWISE_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

// The weights are dense, kernel_height x kernel_width x channels.
void ScalarIntegerDepthwise(Env &, ConvShape shape, Activations x,
                            const int8_t *w, int8_t *scratch,
                            IntegerEpilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_SCALAR_INTEGER_DEPTHWISE_H
