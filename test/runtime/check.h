// A test harness small enough to compile once per instruction set, and to run
// under an emulator with nothing but the C++ library.

#ifndef INGOT_TEST_RUNTIME_CHECK_H
#define INGOT_TEST_RUNTIME_CHECK_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// 32-bit NEON has no other mode.
#ifdef __arm__
constexpr bool kFlushesDenormals = true;
#else
constexpr bool kFlushesDenormals = false;
#endif

inline int failures = 0;

// Takes a condition, then printf's arguments to describe the case.
#define CHECK(condition, ...)                                                  \
  do {                                                                         \
    if (!(condition) && ++failures <= 20) {                                    \
      printf("%s:%d: %s failed: ", __FILE__, __LINE__, #condition);            \
      printf(__VA_ARGS__);                                                     \
      printf("\n");                                                            \
    }                                                                          \
  } while (false)

inline int ExitStatus() {
  printf("%d checks failed\n", failures);
  return failures == 0 ? 0 : 1;
}

// Equal, with the same sign of zero, or both NaN.
inline bool Same(double a, double b) {
  return a == b ? signbit(a) == signbit(b) : isnan(a) && isnan(b);
}

// Zeroed elements that end where an inaccessible page begins.
template <class T>
class Guarded {
public:
  explicit Guarded(int64_t count) : count_(count) {
    const size_t page = sysconf(_SC_PAGESIZE);
    const size_t usable = (count * sizeof(T) + page - 1) / page * page;
    bytes_ = usable + page;
    mapping_ = static_cast<char *>(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (mapping_ == MAP_FAILED || mprotect(mapping_ + usable, page, PROT_NONE))
      abort();
    data_ = reinterpret_cast<T *>(mapping_ + usable) - count;
  }
  Guarded(const Guarded &) = delete;
  Guarded &operator=(const Guarded &) = delete;
  ~Guarded() { munmap(mapping_, bytes_); }

  T *begin() const { return data_; }
  T *end() const { return data_ + count_; }
  T &operator[](int64_t i) const { return data_[i]; }

private:
  int64_t count_;
  size_t bytes_;
  char *mapping_;
  T *data_;
};

#endif // INGOT_TEST_RUNTIME_CHECK_H
