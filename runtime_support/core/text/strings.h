// Strings at the model's boundary. Within a run a string is a number. One that
// equals a constant always has that constant's, so a lookup needs no text.

#ifndef INGOT_CORE_TEXT_STRINGS_H
#define INGOT_CORE_TEXT_STRINGS_H

#include "ingot_runtime/core/model.h"

namespace ingot_rt {

// The numbers below this are constants, and the negative ones are elements of
// inputs.
constexpr int32_t kFirstMadeString = 1 << 30;

// What a run has made. All of it comes from Allocate.
struct MadeStrings {
  template <class T>
  struct List {
    T *items;
    int64_t count, capacity;
  };
  List<ingot_string> strings;
  // The numbers of the parts of strings that were split.
  List<int32_t> pieces;
  char *free_characters;
  size_t room;
};

INGOT_ALWAYS_INLINE bool IsConstantString(int32_t number) {
  return uint32_t(number) < uint32_t(kFirstMadeString);
}

ingot_string GetString(const Env &env, int32_t number);
// The number of the constant that equals `text`, or else -1.
int32_t FindConstant(const Env &env, ingot_string text);
// Fails with "NODE cannot read 'TEXT': CAUSE".
INGOT_COLD void FailOnString(Env &env, const char *node, ingot_string text,
                             const char *cause);

void ReadStrings(Env &env, int64_t input, int64_t count, int32_t *numbers);

// Fills output `i`, which may be passed as a pointer or as a value.
void WriteStrings(Env &env, int64_t i, const int32_t *numbers, Sizes shape);
template <size_t N>
INGOT_ALWAYS_INLINE void WriteStrings(Env &env, int64_t i,
                                      const int32_t *numbers,
                                      const int64_t (&shape)[N]) {
  WriteStrings(env, i, numbers, Sizes(shape, N));
}

void CompareStrings(Env &env, const int32_t *a, const int32_t *b, int64_t count,
                    int8_t *same);

// Fails on the first string whose position is negative.
void RequireCategories(Env &env, const char *node, const int32_t *numbers,
                       const int32_t *positions, int64_t count);

} // namespace ingot_rt

#endif // INGOT_CORE_TEXT_STRINGS_H
