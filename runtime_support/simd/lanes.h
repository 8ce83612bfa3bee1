// The target's vectors, or vectors of one lane if it has none.

#ifndef INGOT_SIMD_LANES_H
#define INGOT_SIMD_LANES_H

#include "ingot_runtime/simd/config.h"

#if INGOT_VECTORS
#include "ingot_runtime/simd/vector/loop.h"
#else
#include "ingot_runtime/simd/one_lane.h"
#endif

#endif // INGOT_SIMD_LANES_H
