#ifndef INGOT_KERNELS_VECTOR_CONV_CONV_GROUPED_H
#define INGOT_KERNELS_VECTOR_CONV_CONV_GROUPED_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

// The weights are one packed matrix for each group, as Conv takes it.
void ConvGrouped(Env &env, ConvShape shape, int64_t groups, const float *x,
                 const float *packed_w, int8_t *scratch, Epilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_CONV_CONV_GROUPED_H
