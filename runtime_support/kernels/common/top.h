// The largest or smallest elements of each row.

#ifndef INGOT_KERNELS_COMMON_TOP_H
#define INGOT_KERNELS_COMMON_TOP_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/simd/config.h"

namespace ingot_rt::INGOT_ISA {

// Writes the indices of `k` elements of each row, in order. Of equal elements
// the earlier comes first. T is float, double or int64_t, and `width` is below
// 2^32. Each thread has `scratch_bytes`, with room for 2 * min(2 * k, width)
// indices.
template <class T>
void FindTop(Env &env, const T *keys, int64_t rows, int64_t width, int64_t k,
             int64_t largest, int64_t scratch_bytes, int64_t *indices,
             int8_t *scratch);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_TOP_H
