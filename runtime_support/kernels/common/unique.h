// Grouping the equal rows of a matrix.

#ifndef INGOT_KERNELS_COMMON_UNIQUE_H
#define INGOT_KERNELS_COMMON_UNIQUE_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/simd/config.h"

namespace ingot_rt::INGOT_ISA {

// Gives the number of groups. They are in ascending order if `sorted`, and
// otherwise in order of appearance. Each array has room for `rows` entries:
// the first row of each group, the group of each row, the size of each group,
// and scratch. T is float, double or int64_t, and `rows` is below 2^32.
template <class T>
int64_t GroupRows(Env &env, const T *keys, int64_t rows, int64_t width,
                  int64_t sorted, int64_t *firsts, int64_t *groups,
                  int64_t *sizes, int64_t *scratch);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_UNIQUE_H
