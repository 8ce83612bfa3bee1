#ifndef INGOT_KERNELS_VECTOR_CONV_CONV_DEPTHWISE_H
#define INGOT_KERNELS_VECTOR_CONV_CONV_DEPTHWISE_H

#include "ingot_runtime/kernels/vector/product/plain_epilogue.h"

namespace ingot_rt::INGOT_ISA {

// A group per channel, with as many outputs as inputs. The weights are dense,
// with the channels last. A plain epilogue has no addend.
void ConvDepthwise(Env &env, ConvShape shape, ConvDepth depth, const float *x,
                   const float *w, int8_t *scratch,
                   const AnyEpilogue &epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_CONV_CONV_DEPTHWISE_H
