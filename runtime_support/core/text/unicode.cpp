#include "ingot_runtime/core/text/unicode.h"

#include "ingot_runtime/core/text/making.h"

namespace ingot_rt {
namespace {

constexpr int32_t kAscii = 0x80;

int EncodedLength(int32_t character) {
  return 1 + (character >= kAscii) + (character >= 0x800) +
         (character >= 0x10000);
}

// Moves `at` past a character, and gives that, or -1 if there is none.
INGOT_ALWAYS_INLINE int32_t Decode(ingot_string text, size_t &at) {
  const uint8_t lead = uint8_t(text.data[at++]);
  if (lead < kAscii)
    return lead;
  const int length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  int32_t character = lead & (0x7f >> length);
  for (int i = 1; i < length; ++i) {
    if (at == text.length || !ContinuesCharacter(text.data[at]))
      return -1;
    character = character << 6 | (text.data[at++] & 0x3f);
  }
  const bool is_surrogate = character >> 11 == 0xd800 >> 11;
  return lead < 0xc0 || lead >= 0xf8 || is_surrogate || character > 0x10ffff ||
                 EncodedLength(character) != length
             ? -1
             : character;
}

INGOT_ALWAYS_INLINE char *Encode(int32_t character, char *to) {
  const int length = EncodedLength(character);
  for (int i = length - 1; i > 0; --i, character >>= 6)
    to[i] = char(0x80 | (character & 0x3f));
  to[0] = char(length == 1 ? character : 0xff00 >> length | character);
  return to + length;
}

INGOT_ALWAYS_INLINE int32_t Map(int32_t character, const int32_t *table,
                                int64_t pairs) {
  if (character < kAscii)
    return table[character];
  const int32_t *pair = table + kAscii;
  for (int64_t left = pairs; left > 1; left -= left / 2)
    if (pair[left / 2 * 2] <= character)
      pair += left / 2 * 2;
  return pairs > 0 && pair[0] == character ? pair[1] : character;
}

bool IsAscii(ingot_string text) {
  uint8_t bits = 0;
  for (size_t i = 0; i < text.length; ++i)
    bits |= uint8_t(text.data[i]);
  return bits < kAscii;
}

} // namespace

INGOT_SHARED bool RequireUnicode(Env &env, const char *node,
                                 ingot_string text) {
  if (IsAscii(text))
    return true;
  for (size_t at = 0; at < text.length;) {
    const size_t start = at;
    if (Decode(text, at) < 0) {
      Fail(env, INGOT_ERROR_VALUE,
           "{s} gets a string that is not UTF-8, from byte {} on",
           {int64_t(start)}, &node);
      return false;
    }
  }
  return true;
}

INGOT_SHARED void MapCharacters(Env &env, const char *node,
                                const int32_t *numbers, int64_t count,
                                const int32_t *table, int64_t pairs,
                                int32_t *mapped) {
  for (int64_t i = 0; i < count; ++i) {
    const ingot_string text = GetString(env, numbers[i]);
    if (!RequireUnicode(env, node, text))
      return;
    size_t length = 0;
    for (size_t at = 0; at < text.length;)
      length += size_t(EncodedLength(Map(Decode(text, at), table, pairs)));
    char *start = AllocateCharacters(env, length), *next = start;
    if (!start)
      return;
    for (size_t at = 0; at < text.length;)
      next = Encode(Map(Decode(text, at), table, pairs), next);
    mapped[i] = AddString(env, {start, length});
  }
}

} // namespace ingot_rt
