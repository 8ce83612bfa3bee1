// The discrete Fourier transform of any length, in n log n steps.

#ifndef INGOT_KERNELS_COMMON_FOURIER_H
#define INGOT_KERNELS_COMMON_FOURIER_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/simd/config.h"

namespace ingot_rt::INGOT_ISA {

// Transforms each row, in double. `im` is not read unless `is_complex`. T is
// float or double. `tables` has room for 18 * length numbers, and each thread's
// `scratch_bytes` for 8 * length.
template <class T>
void TransformRows(Env &env, const T *re, const T *im, int64_t is_complex,
                   int64_t rows, int64_t length, int64_t scratch_bytes,
                   T *out_re, T *out_im, double *tables, int8_t *scratch);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_FOURIER_H
