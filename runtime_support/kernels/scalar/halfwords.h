// Two 16-bit integers in a word, which the DSP extension of Cortex-M4, M7, M33
// and M55 multiplies in one instruction. Other processors get plain arithmetic.

#ifndef INGOT_KERNELS_SCALAR_HALFWORDS_H
#define INGOT_KERNELS_SCALAR_HALFWORDS_H

#include "ingot_runtime/simd/config.h"

#if defined(__ARM_FEATURE_SIMD32) && !defined(__ARM_BIG_ENDIAN)
#include <arm_acle.h>
#define INGOT_HALFWORDS 1
#else
#define INGOT_HALFWORDS 0
#endif

namespace ingot_rt::INGOT_ISA {

#if INGOT_HALFWORDS

INGOT_INLINE uint32_t LoadWord(const int8_t *p) {
  uint32_t word;
  INGOT_C(memcpy)(&word, p, sizeof word);
  return word;
}

// Bytes 0 and 2, and bytes 1 and 3, with their signs. GCC does not merge a
// rotation into the instruction by itself.
INGOT_INLINE int32_t EvenBytes(uint32_t word) {
  return __sxtb16(int32_t(word));
}
INGOT_INLINE int32_t OddBytes(uint32_t word) {
  int32_t halves;
  __asm__("sxtb16 %0, %1, ror #8" : "=r"(halves) : "r"(word));
  return halves;
}

#endif

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_SCALAR_HALFWORDS_H
