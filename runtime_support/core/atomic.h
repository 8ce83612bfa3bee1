// Atomic updates of plain words. Bare metal has one thread, and may lack the
// instructions.

#ifndef INGOT_CORE_ATOMIC_H
#define INGOT_CORE_ATOMIC_H

#include "core/platform.h"

#if !defined(__GNUC__)
#include <intrin.h>
#endif

namespace ingot_rt {

// Orders no other memory.
INGOT_ALWAYS_INLINE bool CompareExchange(int32_t *word, int32_t expected,
                                         int32_t desired) {
#if !INGOT_HOSTED
  if (*word != expected)
    return false;
  *word = desired;
  return true;
#elif defined(__GNUC__)
  return __atomic_compare_exchange_n(word, &expected, desired, false,
                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED);
#else
  return _InterlockedCompareExchange(reinterpret_cast<volatile long *>(word),
                                     desired, expected) == expected;
#endif
}

} // namespace ingot_rt

#endif // INGOT_CORE_ATOMIC_H
