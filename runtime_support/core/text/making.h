// Making strings in a run. This takes memory from the context's allocator.

#ifndef INGOT_CORE_TEXT_MAKING_H
#define INGOT_CORE_TEXT_MAKING_H

#include "ingot_runtime/core/text/strings.h"

namespace ingot_rt {

// These two give null or 0 after a failure.

// The number of a text that lasts as long as the run.
int32_t AddString(Env &env, ingot_string text);
// Room for such a text.
char *AllocateCharacters(Env &env, size_t length);

// Appends such a text to the run's pieces.
void AddPiece(Env &env, ingot_string text);

void JoinStrings(Env &env, const int32_t *a, const int32_t *b, int64_t count,
                 int32_t *joined);

} // namespace ingot_rt

#endif // INGOT_CORE_TEXT_MAKING_H
