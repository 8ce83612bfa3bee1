// What all code that is compiled once per instruction set has in common.
//
// Such code lives in ingot_rt::INGOT_ISA. Otherwise the linker would merge
// inline functions across instruction sets, and an old processor could end up
// in the copy for a new one.

#ifndef INGOT_SIMD_CONFIG_H
#define INGOT_SIMD_CONFIG_H

#include "ingot_runtime/core/platform.h"

#ifndef INGOT_ISA
#define INGOT_ISA baseline
#endif

// Define as 0 for a target that Highway has no vectors for.
#ifndef INGOT_VECTORS
#define INGOT_VECTORS 1
#endif

#define INGOT_INLINE INGOT_ALWAYS_INLINE

#if defined(__GNUC__)
#define INGOT_IS_CONSTANT(value) __builtin_constant_p(value)
#define INGOT_INLINE_LAMBDA __attribute__((always_inline))
#else
#define INGOT_INLINE_LAMBDA
#define INGOT_IS_CONSTANT(value) false
#endif

// INGOT_UNROLL goes before a loop with a constant count, whose arrays must
// become registers; INGOT_NO_UNROLL before one that would only grow by being
// unrolled or vectorised.
#if defined(__clang__)
#define INGOT_NOINLINE __attribute__((noinline))
#define INGOT_UNROLL _Pragma("clang loop unroll(full)")
#define INGOT_NO_UNROLL _Pragma("clang loop unroll(disable) vectorize(disable)")
#elif defined(__GNUC__)
#define INGOT_NOINLINE __attribute__((noinline))
#define INGOT_UNROLL _Pragma("GCC unroll 32")
#define INGOT_NO_UNROLL _Pragma("GCC unroll 1")
#else
#define INGOT_NOINLINE __declspec(noinline)
#define INGOT_UNROLL
#define INGOT_NO_UNROLL
#endif

// The same for a loop of any form, which gcc leaves alone unasked.
#if defined(__clang__)
#define INGOT_ROLLED INGOT_NO_UNROLL
#else
#define INGOT_ROLLED
#endif

#endif // INGOT_SIMD_CONFIG_H
