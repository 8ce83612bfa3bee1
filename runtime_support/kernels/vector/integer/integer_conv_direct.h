// An integer convolution that reads its windows where they lie, and leaves out
// the taps that meet only padding.

#ifndef INGOT_KERNELS_VECTOR_INTEGER_INTEGER_CONV_DIRECT_H
#define INGOT_KERNELS_VECTOR_INTEGER_INTEGER_CONV_DIRECT_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

// As IntegerConv. Returns false, having done nothing, if the windows have to be
// gathered.
bool TryDirectIntegerConv(Env &env, const ConvShape &shape, Activations x,
                          const int8_t *packed_w, int8_t *scratch,
                          IntegerEpilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_INTEGER_INTEGER_CONV_DIRECT_H
