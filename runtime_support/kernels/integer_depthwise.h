#ifndef INGOT_KERNELS_INTEGER_DEPTHWISE_H
#define INGOT_KERNELS_INTEGER_DEPTHWISE_H

#include "kernels/operands.h"

namespace ingot_rt::INGOT_ISA {

// As ConvDepthwise. The sums are exact for up to kMostDepthwiseTaps taps.
void IntegerDepthwise(Env &env, ConvShape shape, Activations x, const int8_t *w,
                      int8_t *scratch, IntegerEpilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_INTEGER_DEPTHWISE_H
