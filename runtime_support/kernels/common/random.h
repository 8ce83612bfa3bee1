// Keys for random draws, which generated code then computes by itself.

#ifndef INGOT_KERNELS_COMMON_RANDOM_H
#define INGOT_KERNELS_COMMON_RANDOM_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/simd/config.h"

namespace ingot_rt::INGOT_ISA {

// Advances the context's `random_state`.
INGOT_INLINE void NextRandomKey(Env &env, int64_t seed, int64_t *key) {
  // SplitMix64's finaliser, so that neighbouring states and seeds share
  // nothing.
  const auto mix = [](uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  };
  *key = int64_t(mix(mix(++env.context->random_state) + uint64_t(seed)));
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_RANDOM_H
