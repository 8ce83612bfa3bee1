// The processor's treatment of denormal numbers.

#ifndef INGOT_CORE_DENORMALS_H
#define INGOT_CORE_DENORMALS_H

#include "ingot_runtime/api/abi.h"
#include "ingot_runtime/core/platform.h"

#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>
#endif

namespace ingot_rt {

// Until Restore, this thread flushes denormals to zero if the context asks for
// that and keeps them otherwise, so that all threads of a run agree. Does
// nothing on processors where denormals cost nothing. A destructor would make a
// build with exceptions need the C++ library.
class DenormalMode {
public:
  explicit DenormalMode(const ingot_context &context) : saved_(Read()) {
    const uint64_t wanted = context.flags & INGOT_FLUSH_DENORMALS
                                ? saved_ | kFlushBits
                                : saved_ & ~kFlushBits;
    changed_ = wanted != saved_;
    if (changed_)
      Write(wanted);
  }
  void Restore() const {
    if (changed_)
      Write(saved_);
  }

private:
#if defined(__x86_64__) || defined(_M_X64)
  // Flush-to-zero and denormals-are-zero.
  static constexpr uint64_t kFlushBits = 0x8040;
  static uint64_t Read() { return _mm_getcsr(); }
  static void Write(uint64_t mode) { _mm_setcsr(uint32_t(mode)); }
#elif defined(__aarch64__)
  static constexpr uint64_t kFlushBits = 1 << 24;
  static uint64_t Read() {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void Write(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
  }
#else
  static constexpr uint64_t kFlushBits = 0;
  static uint64_t Read() { return 0; }
  static void Write(uint64_t) {}
#endif

  uint64_t saved_;
  bool changed_;
};

} // namespace ingot_rt

#endif // INGOT_CORE_DENORMALS_H
