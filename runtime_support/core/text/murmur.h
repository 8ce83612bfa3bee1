// MurmurHash3 of 32 bits, which scikit-learn's hashing transformers use.

#ifndef INGOT_CORE_TEXT_MURMUR_H
#define INGOT_CORE_TEXT_MURMUR_H

#include "ingot_runtime/core/text/strings.h"

namespace ingot_rt {

void HashStrings(Env &env, const int32_t *numbers, int64_t count, int64_t seed,
                 int32_t *hashes);
// Of the bytes of each element.
void HashNumbers(Env &env, const void *elements, int64_t count, int64_t width,
                 int64_t seed, int32_t *hashes);

} // namespace ingot_rt

#endif // INGOT_CORE_TEXT_MURMUR_H
