// What the tests need of the C++ library, which zig is slow to build.

#include <stdlib.h>

void *operator new(size_t bytes) { return malloc(bytes); }
void operator delete(void *memory) noexcept { free(memory); }
void operator delete(void *memory, size_t) noexcept { free(memory); }

namespace std {
inline namespace __1 {
void __libcpp_verbose_abort(const char *, ...) { abort(); }
} // namespace __1
} // namespace std
