#ifndef INGOT_KERNELS_VECTOR_INTEGER_INTEGER_DEPTHWISE_H
#define INGOT_KERNELS_VECTOR_INTEGER_INTEGER_DEPTHWISE_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

// As ConvDepthwise. The sums are exact for up to kMostDepthwiseTaps taps.
void IntegerDepthwise(Env &env, ConvShape shape, Activations x, const int8_t *w,
                      int8_t *scratch, IntegerEpilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_INTEGER_INTEGER_DEPTHWISE_H
