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

#endif // INGOT_KERNELS_SCALAR_HELIUM_H
