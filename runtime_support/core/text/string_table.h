// The strings that a model knows, as the compiler lays them out.

#ifndef INGOT_CORE_TEXT_STRING_TABLE_H
#define INGOT_CORE_TEXT_STRING_TABLE_H

#include "ingot_runtime/core/platform.h"

namespace ingot_rt {

struct KnownStrings {
  // String `i` lies from `starts[i]` on, and ends in a NUL before the next.
  const char *characters;
  const uint32_t *starts;
  // Null unless runs meet other strings. A string's number plus 1 is in the
  // slot of its hash, or in a later one before the next 0.
  const uint32_t *slots;
  uint32_t slot_mask;
  uint32_t longest;
};

// FNV-1a, with the high bits folded in.
INGOT_ALWAYS_INLINE uint32_t HashText(const char *data, size_t length) {
  uint32_t hash = 2166136261U;
  for (size_t i = 0; i < length; ++i)
    hash = (hash ^ uint8_t(data[i])) * 16777619U;
  return hash ^ hash >> 15;
}

} // namespace ingot_rt

#endif // INGOT_CORE_TEXT_STRING_TABLE_H
