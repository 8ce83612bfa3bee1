// Whether the C++ compiler's flags allow the vectors of Cortex-M55 and M85.

#ifndef INGOT_KERNELS_SCALAR_HELIUM_H
#define INGOT_KERNELS_SCALAR_HELIUM_H

#if defined(__ARM_FEATURE_MVE) && !defined(__ARM_BIG_ENDIAN)
#include <arm_mve.h>
#define INGOT_HELIUM 1
#define INGOT_HELIUM_FLOATS (__ARM_FEATURE_MVE & 2)
#else
#define INGOT_HELIUM 0
#define INGOT_HELIUM_FLOATS 0
#endif

#if INGOT_HELIUM
// Fills the lanes of `vector` from narrower elements, as `kind` says: "b.s16"
// takes signed bytes. gcc 12 gives the intrinsics for this an address register
// that the instruction cannot hold.
#define INGOT_LOAD_WIDENING(kind, vector, address)                             \
  __asm__("vldr" kind " %q0, [%1]" : "=w"(vector) : "l"(address) : "memory")
#endif

#endif // INGOT_KERNELS_SCALAR_HELIUM_H
