#ifndef INGOT_KERNELS_VECTOR_INTEGER_INTEGER_CONV_H
#define INGOT_KERNELS_VECTOR_INTEGER_INTEGER_CONV_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

// One group; the weights are a matrix as for Conv, which PackIntegerWeights has
// packed. Padding stands for 0.
void IntegerConv(Env &env, ConvShape shape, Activations x,
                 const int8_t *packed_w, int8_t *scratch,
                 IntegerEpilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_INTEGER_INTEGER_CONV_H
