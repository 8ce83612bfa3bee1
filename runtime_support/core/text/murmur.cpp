#include "ingot_runtime/core/text/murmur.h"

namespace ingot_rt {
namespace {

uint32_t RotateLeft(uint32_t x, int bits) {
  return x << bits | x >> (32 - bits);
}

int32_t Hash(ingot_string text, uint32_t state) {
  for (size_t at = 0; at < text.length; at += 4) {
    const bool is_whole = text.length - at >= 4;
    uint32_t word = 0;
    for (size_t i = is_whole ? 4 : text.length - at; i-- > 0;)
      word = word << 8 | uint8_t(text.data[at + i]);
    state ^= RotateLeft(word * 0xcc9e2d51U, 15) * 0x1b873593U;
    if (is_whole)
      state = RotateLeft(state, 13) * 5 + 0xe6546b64U;
  }
  state ^= uint32_t(text.length);
  state = (state ^ state >> 16) * 0x85ebca6bU;
  state = (state ^ state >> 13) * 0xc2b2ae35U;
  return int32_t(state ^ state >> 16);
}

} // namespace

INGOT_SHARED void HashStrings(Env &env, const int32_t *numbers, int64_t count,
                              int64_t seed, int32_t *hashes) {
  for (int64_t i = 0; i < count; ++i)
    hashes[i] = Hash(GetString(env, numbers[i]), uint32_t(seed));
}

INGOT_SHARED void HashNumbers(Env &, const void *elements, int64_t count,
                              int64_t width, int64_t seed, int32_t *hashes) {
  for (int64_t i = 0; i < count; ++i)
    hashes[i] =
        Hash({static_cast<const char *>(elements) + i * width, size_t(width)},
             uint32_t(seed));
}

} // namespace ingot_rt
