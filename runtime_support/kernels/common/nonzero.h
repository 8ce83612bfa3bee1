// Finding the true elements of a tensor of bools.

#ifndef INGOT_KERNELS_COMMON_NONZERO_H
#define INGOT_KERNELS_COMMON_NONZERO_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/simd/config.h"

namespace ingot_rt::INGOT_ISA {

int64_t CountTrue(Env &env, const int8_t *mask, int64_t size);

// Writes their indices, with a row of `count` for each axis.
void FindTrue(Env &env, const int8_t *mask, int64_t count, Sizes shape,
              int64_t *indices);
template <size_t N>
INGOT_INLINE void FindTrue(Env &env, const int8_t *mask, int64_t count,
                           const int64_t (&shape)[N], int64_t *indices) {
  FindTrue(env, mask, count, Sizes(shape, N), indices);
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_NONZERO_H
