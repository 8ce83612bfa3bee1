// What the runtime needs to know about the compiler and the target.

#ifndef INGOT_CORE_PLATFORM_H
#define INGOT_CORE_PLATFORM_H

#include <stddef.h>
#include <stdint.h>

// Whether there is an operating system, with malloc and threads.
#ifndef INGOT_HOSTED
#if defined(__unix__) || defined(__APPLE__) || defined(_WIN32)
#define INGOT_HOSTED 1
#else
#define INGOT_HOSTED 0
#endif
#endif

// Define as 0 to leave the text of error messages out of the program.
#ifndef INGOT_MESSAGES
#define INGOT_MESSAGES 1
#endif

#if INGOT_MESSAGES
#define INGOT_NODES(names) names
#else
#define INGOT_NODES(names) ""
#endif

// Goes before each function that a source file defines for others. See
// source_folder.h.
#ifndef INGOT_SHARED
#define INGOT_SHARED
#endif

// A function in a header that several instruction sets share must be
// INGOT_ALWAYS_INLINE: of out-of-line copies the linker would keep any one.
#if defined(__GNUC__)
#define INGOT_ALWAYS_INLINE inline __attribute__((always_inline))
#define INGOT_COLD __attribute__((cold, noinline))
#define INGOT_RARELY(condition) __builtin_expect(!!(condition), 0)
// A function of the C library, which even a freestanding build may inline.
#define INGOT_C(function) __builtin_##function
#else
#include <intrin.h>
#include <math.h>
#include <string.h>
#define INGOT_C(function) ::function
#define INGOT_ALWAYS_INLINE __forceinline
#define INGOT_COLD __declspec(noinline)
#define INGOT_RARELY(condition) (condition)
#endif

namespace ingot_rt {

// Workspace, weights and allocations start on a cache line.
constexpr int64_t kBufferAlignment = 64;

constexpr float kInfinity = __builtin_bit_cast(float, 0x7f800000);
constexpr float kNan = __builtin_bit_cast(float, 0x7fc00000);

template <class Float>
INGOT_ALWAYS_INLINE constexpr bool IsNan(Float x) {
  return x != x; // NOLINT(misc-redundant-expression)
}

#if defined(__GNUC__)
INGOT_ALWAYS_INLINE int32_t LoadRelaxed(const int32_t *word) {
#if INGOT_HOSTED
  return __atomic_load_n(word, __ATOMIC_RELAXED);
#else
  return *word;
#endif
}
INGOT_ALWAYS_INLINE bool AddOverflows(int64_t a, int64_t b, int64_t *result) {
  return __builtin_add_overflow(a, b, result);
}
INGOT_ALWAYS_INLINE bool SubOverflows(int64_t a, int64_t b, int64_t *result) {
  return __builtin_sub_overflow(a, b, result);
}
INGOT_ALWAYS_INLINE bool MulOverflows(int64_t a, int64_t b, int64_t *result) {
  return __builtin_mul_overflow(a, b, result);
}
INGOT_ALWAYS_INLINE int LowestBit(uint32_t bits) { return __builtin_ctz(bits); }

// Starts loading a line into the first or second level of cache. The address
// need not exist.
template <int Level>
INGOT_ALWAYS_INLINE void FetchLine(uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void *>(address), 0, 4 - Level);
}
#else
INGOT_ALWAYS_INLINE int32_t LoadRelaxed(const int32_t *word) {
  return *static_cast<const volatile int32_t *>(word);
}
INGOT_ALWAYS_INLINE bool AddOverflows(int64_t a, int64_t b, int64_t *result) {
  *result = int64_t(uint64_t(a) + uint64_t(b));
  return ((a ^ *result) & (b ^ *result)) < 0;
}
INGOT_ALWAYS_INLINE bool SubOverflows(int64_t a, int64_t b, int64_t *result) {
  *result = int64_t(uint64_t(a) - uint64_t(b));
  return ((a ^ b) & (a ^ *result)) < 0;
}
INGOT_ALWAYS_INLINE bool MulOverflows(int64_t a, int64_t b, int64_t *result) {
  *result = int64_t(uint64_t(a) * uint64_t(b));
  return a == -1 ? b == INT64_MIN : a != 0 && *result / a != b;
}
INGOT_ALWAYS_INLINE int LowestBit(uint32_t bits) {
  unsigned long index;
  _BitScanForward(&index, bits);
  return int(index);
}
template <int Level>
INGOT_ALWAYS_INLINE void FetchLine(uintptr_t address) {
  _mm_prefetch(reinterpret_cast<const char *>(address),
               Level == 1 ? _MM_HINT_T0 : _MM_HINT_T1);
}
#endif

} // namespace ingot_rt

#endif // INGOT_CORE_PLATFORM_H
