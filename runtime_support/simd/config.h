// What all code that is compiled once per instruction set has in common.
//
// Such code lives in ingot_rt::INGOT_ISA. Otherwise the linker would merge
// inline functions across instruction sets, and an old processor could end up
// in the copy for a new one.

#ifndef INGOT_SIMD_CONFIG_H
#define INGOT_SIMD_CONFIG_H

#include <stddef.h>
#include <stdint.h>

#ifndef INGOT_ISA
#define INGOT_ISA baseline
#endif

#define INGOT_INLINE inline __attribute__((always_inline))
#define INGOT_NOINLINE __attribute__((noinline))

// Before a loop with a constant count, whose arrays must become registers.
#ifdef __clang__
#define INGOT_UNROLL _Pragma("clang loop unroll(full)")
#else
#define INGOT_UNROLL _Pragma("GCC unroll 32")
#endif

// Before a loop that would only grow by being unrolled or vectorised.
#ifdef __clang__
#define INGOT_NO_UNROLL _Pragma("clang loop unroll(disable) vectorize(disable)")
#else
#define INGOT_NO_UNROLL _Pragma("GCC unroll 1")
#endif

#endif // INGOT_SIMD_CONFIG_H
