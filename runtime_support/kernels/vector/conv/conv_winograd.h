#ifndef INGOT_KERNELS_VECTOR_CONV_CONV_WINOGRAD_H
#define INGOT_KERNELS_VECTOR_CONV_CONV_WINOGRAD_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

// One group, 3 x 3, no stride or dilation. `tile` is 2 or 4, as it was for
// PackWinogradWeights. A tile in which the method's rounding could show is
// summed directly. The planes that a window covers count as further channels.
void ConvWinograd(Env &env, ConvShape shape, ConvDepth depth, int64_t tile,
                  const float *x, const float *packed_w, int8_t *scratch,
                  Epilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_CONV_CONV_WINOGRAD_H
