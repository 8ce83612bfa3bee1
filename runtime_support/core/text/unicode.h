// The characters of UTF-8.

#ifndef INGOT_CORE_TEXT_UNICODE_H
#define INGOT_CORE_TEXT_UNICODE_H

#include "ingot_runtime/core/text/strings.h"

namespace ingot_rt {

INGOT_ALWAYS_INLINE bool ContinuesCharacter(char byte) {
  return (uint8_t(byte) & 0xc0) == 0x80;
}

// Fails, and gives false, unless the text is UTF-8.
bool RequireUnicode(Env &env, const char *node, ingot_string text);

// `table` has what each ASCII character becomes, and then sorted `pairs` of
// another character and what that becomes.
void MapCharacters(Env &env, const char *node, const int32_t *numbers,
                   int64_t count, const int32_t *table, int64_t pairs,
                   int32_t *mapped);

} // namespace ingot_rt

#endif // INGOT_CORE_TEXT_UNICODE_H
