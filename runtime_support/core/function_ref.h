// A reference to a callable, so that the tuned kernels compile once whatever
// the generated code hands them.

#ifndef INGOT_CORE_FUNCTION_REF_H
#define INGOT_CORE_FUNCTION_REF_H

#include "ingot_runtime/core/platform.h"

namespace ingot_rt {

// Does not own the callable, which must outlive it.
template <class... Args>
class FunctionRef {
public:
  FunctionRef() = default;

  template <class Callable>
  INGOT_ALWAYS_INLINE FunctionRef(const Callable &callable)
      : callable_(&callable), call_([](const void *erased, Args... args) {
          (*static_cast<const Callable *>(erased))(args...);
        }) {}

  INGOT_ALWAYS_INLINE void operator()(Args... args) const {
    call_(callable_, args...);
  }

  explicit operator bool() const { return call_ != nullptr; }

private:
  const void *callable_ = nullptr;
  void (*call_)(const void *, Args...) = nullptr;
};

} // namespace ingot_rt

#endif // INGOT_CORE_FUNCTION_REF_H
