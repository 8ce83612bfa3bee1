// Cutting strings into pieces, and testing them against a pattern.

#ifndef INGOT_CORE_TEXT_SPLITTING_H
#define INGOT_CORE_TEXT_SPLITTING_H

#include "ingot_runtime/core/text/strings.h"

namespace ingot_rt {

// A `pattern` is an Automaton.
void MatchStrings(Env &env, const int32_t *numbers, int64_t count,
                  const int16_t *pattern, int8_t *matches);

// These three add to the run's pieces. Those of string `i` lie from `bounds[i]`
// to `bounds[i + 1]`. They give the most that one string has.

// An empty delimiter stands for any run of spaces.
int64_t SplitStrings(Env &env, const int32_t *numbers, int64_t count,
                     int64_t delimiter, int64_t most_splits, int64_t *bounds);
// The matches of at least `shortest` characters.
int64_t FindTokens(Env &env, const char *node, const int32_t *numbers,
                   int64_t count, const int16_t *pattern, int64_t shortest,
                   int64_t *bounds);
// What lies between the matches of one pattern after another.
int64_t SeparateTokens(Env &env, const char *node, const int32_t *numbers,
                       int64_t count, const int16_t *patterns,
                       int64_t pattern_count, int64_t shortest,
                       int64_t *bounds);

// A row of `width` for each string: `opening`, the pieces, `closing`, and then
// `padding`. The first and third are left out if they are negative.
void PadPieces(Env &env, const int64_t *bounds, int64_t count, int64_t width,
               int64_t opening, int64_t closing, int64_t padding,
               int32_t *rows);

} // namespace ingot_rt

#endif // INGOT_CORE_TEXT_SPLITTING_H
