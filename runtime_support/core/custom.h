// Calling an operator that the user wrote in C.

#ifndef INGOT_CORE_CUSTOM_H
#define INGOT_CORE_CUSTOM_H

#include "ingot_runtime/core/env.h"

namespace ingot_rt {

// `layout` holds the number of inputs, and then for each tensor its type, its
// rank and its sizes. `values` is scratch, with an entry for each.
void InvokeCustom(Env &env, ingot_operator *function, const char *name,
                  const int64_t *layout, const void *const *tensors,
                  ingot_value *values, size_t count);

// `tensors` are the inputs and then the outputs.
template <size_t N, class... Elements>
INGOT_ALWAYS_INLINE void
CallCustom(Env &env, ingot_operator *function, const char *name,
           const int64_t (&layout)[N], Elements *...tensors) {
  const void *const pointers[] = {tensors...};
  ingot_value values[sizeof...(tensors)];
  InvokeCustom(env, function, name, layout, pointers, values,
               sizeof...(tensors));
}

} // namespace ingot_rt

#endif // INGOT_CORE_CUSTOM_H
