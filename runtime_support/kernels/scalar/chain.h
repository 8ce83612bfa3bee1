// Runs a chain of chain_layout.h.

#ifndef INGOT_KERNELS_SCALAR_CHAIN_H
#define INGOT_KERNELS_SCALAR_CHAIN_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/simd/config.h"

namespace ingot_rt::INGOT_ISA {

// For each of `batch` images. The output is the input's memory only if the
// chain was planned for that.
void RunChain(Env &, const int8_t *input, const int8_t *chain, int64_t batch,
              int64_t scratch_bytes, int8_t *output, int8_t *scratch);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_SCALAR_CHAIN_H
