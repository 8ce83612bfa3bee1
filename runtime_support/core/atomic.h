// Atomic updates of plain words. Bare metal has one thread, and may lack the
// instructions.

#ifndef INGOT_CORE_ATOMIC_H
#define INGOT_CORE_ATOMIC_H

#include "ingot_runtime/core/platform.h"

namespace ingot_rt {

// Sequentially consistent, as are those below.
INGOT_ALWAYS_INLINE bool CompareExchange(int32_t *word, int32_t expected,
                                         int32_t desired) {
#if !INGOT_HOSTED
  if (*word != expected)
    return false;
  *word = desired;
  return true;
#elif defined(__GNUC__)
  return __atomic_compare_exchange_n(word, &expected, desired, false,
                                     __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
#else
  return _InterlockedCompareExchange(reinterpret_cast<volatile long *>(word),
                                     desired, expected) == expected;
#endif
}

#if defined(__GNUC__)
INGOT_ALWAYS_INLINE uintptr_t Load(const uintptr_t *word) {
  return __atomic_load_n(word, __ATOMIC_SEQ_CST);
}
INGOT_ALWAYS_INLINE void Store(uintptr_t *word, uintptr_t value) {
  __atomic_store_n(word, value, __ATOMIC_SEQ_CST);
}
INGOT_ALWAYS_INLINE bool CompareExchange(uintptr_t *word, uintptr_t expected,
                                         uintptr_t desired) {
  return __atomic_compare_exchange_n(word, &expected, desired, false,
                                     __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}
#else
INGOT_ALWAYS_INLINE bool CompareExchange(uintptr_t *word, uintptr_t expected,
                                         uintptr_t desired) {
  return _InterlockedCompareExchangePointer(
             reinterpret_cast<void *volatile *>(word),
             reinterpret_cast<void *>(desired),
             reinterpret_cast<void *>(expected)) ==
         reinterpret_cast<void *>(expected);
}
INGOT_ALWAYS_INLINE uintptr_t Load(const uintptr_t *word) {
  return *static_cast<const volatile uintptr_t *>(word);
}
INGOT_ALWAYS_INLINE void Store(uintptr_t *word, uintptr_t value) {
  _InterlockedExchangePointer(reinterpret_cast<void *volatile *>(word),
                              reinterpret_cast<void *>(value));
}
#endif

} // namespace ingot_rt

#endif // INGOT_CORE_ATOMIC_H
