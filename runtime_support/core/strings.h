// Outputs of strings. Within a model a string is its number in the model's
// table.

#ifndef INGOT_CORE_STRINGS_H
#define INGOT_CORE_STRINGS_H

#include "ingot_runtime/core/env.h"

namespace ingot_rt {

// Fills output `i`, which may be passed as a pointer or as a value.
void WriteStrings(Env &env, int64_t i, const int32_t *numbers, Sizes shape);
template <size_t N>
INGOT_ALWAYS_INLINE void WriteStrings(Env &env, int64_t i,
                                      const int32_t *numbers,
                                      const int64_t (&shape)[N]) {
  WriteStrings(env, i, numbers, Sizes(shape, N));
}

} // namespace ingot_rt

#endif // INGOT_CORE_STRINGS_H
