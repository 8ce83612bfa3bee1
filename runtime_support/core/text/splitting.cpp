#include "ingot_runtime/core/text/splitting.h"

#include "ingot_runtime/core/text/making.h"
#include "ingot_runtime/core/text/search.h"

namespace ingot_rt {
namespace {

const Automaton &AsAutomaton(const int16_t *table) {
  return *reinterpret_cast<const Automaton *>(table);
}

ingot_string Part(ingot_string text, size_t begin, size_t end) {
  return {text.data + begin, end - begin};
}

bool HasCharacters(ingot_string text, int64_t count) {
  for (size_t i = 0; i < text.length && count > 0; ++i)
    count -= !ContinuesCharacter(text.data[i]);
  return count <= 0;
}

size_t SkipCharacter(ingot_string text, size_t at) {
  do
    ++at;
  while (at < text.length && ContinuesCharacter(text.data[at]));
  return at;
}

template <class Split>
int64_t SplitEach(Env &env, const int32_t *numbers, int64_t count,
                  int64_t *bounds, const Split &split) {
  const auto count_pieces = [&] {
    return env.made_strings ? env.made_strings->pieces.count : 0;
  };
  int64_t most = 0;
  bounds[0] = count_pieces();
  for (int64_t i = 0; i < count && !Failed(env); ++i) {
    split(GetString(env, numbers[i]));
    bounds[i + 1] = count_pieces();
    most = MaxSize(most, bounds[i + 1] - bounds[i]);
  }
  return most;
}

void SplitAtSpaces(Env &env, ingot_string text, int64_t splits) {
  while (text.length > 0 && text.data[text.length - 1] == ' ')
    --text.length;
  for (size_t begin = 0; begin < text.length && !Failed(env);) {
    size_t end = begin;
    while (end < text.length && text.data[end] != ' ')
      ++end;
    if (end > begin) {
      end = splits-- == 0 ? text.length : end;
      AddPiece(env, Part(text, begin, end));
    }
    begin = end + 1;
  }
}

void SplitAtDelimiter(Env &env, ingot_string text, ingot_string delimiter,
                      int64_t splits) {
  size_t begin = 0;
  for (size_t at = 0;
       splits != 0 && at + delimiter.length <= text.length && !Failed(env);) {
    if (text.data[at] != delimiter.data[0] ||
        INGOT_C(memcmp)(text.data + at, delimiter.data, delimiter.length)) {
      ++at;
      continue;
    }
    AddPiece(env, Part(text, begin, at));
    begin = at += delimiter.length;
    --splits;
  }
  if (text.length > 0)
    AddPiece(env, Part(text, begin, text.length));
}

void Separate(Env &env, ingot_string text, const Automaton *pattern,
              int64_t patterns, int64_t shortest) {
  if (!HasCharacters(text, shortest))
    return;
  if (patterns == 0)
    return AddPiece(env, text);
  Search search(*pattern, text);
  for (size_t at = 0; at < text.length && !Failed(env);) {
    const bool found = search.FindFrom(at);
    Separate(env, Part(text, at, found ? search.begin : text.length),
             pattern->Next(), patterns - 1, shortest);
    if (!found)
      return;
    at = search.end > search.begin ? search.end
                                   : SkipCharacter(text, search.begin);
  }
}

} // namespace

INGOT_SHARED void MatchStrings(Env &env, const int32_t *numbers, int64_t count,
                               const int16_t *pattern, int8_t *matches) {
  for (int64_t i = 0; i < count; ++i) {
    const ingot_string text = GetString(env, numbers[i]);
    Search search(AsAutomaton(pattern), text);
    matches[i] = int8_t(search.Matches() && search.end == text.length);
  }
}

INGOT_SHARED int64_t SplitStrings(Env &env, const int32_t *numbers,
                                  int64_t count, int64_t delimiter,
                                  int64_t most_splits, int64_t *bounds) {
  const ingot_string between = GetString(env, int32_t(delimiter));
  return SplitEach(env, numbers, count, bounds, [&](ingot_string text) {
    if (between.length == 0)
      SplitAtSpaces(env, text, most_splits);
    else
      SplitAtDelimiter(env, text, between, most_splits);
  });
}

INGOT_SHARED int64_t FindTokens(Env &env, const char *node,
                                const int32_t *numbers, int64_t count,
                                const int16_t *pattern, int64_t shortest,
                                int64_t *bounds) {
  return SplitEach(env, numbers, count, bounds, [&](ingot_string text) {
    RequireUnicode(env, node, text);
    Search search(AsAutomaton(pattern), text);
    for (size_t at = 0; !Failed(env) && search.FindFrom(at);) {
      const ingot_string token = Part(text, search.begin, search.end);
      const bool counts = HasCharacters(token, shortest);
      if (counts)
        AddPiece(env, token);
      at = counts ? search.end : SkipCharacter(text, search.begin);
    }
  });
}

INGOT_SHARED int64_t SeparateTokens(Env &env, const char *node,
                                    const int32_t *numbers, int64_t count,
                                    const int16_t *patterns,
                                    int64_t pattern_count, int64_t shortest,
                                    int64_t *bounds) {
  return SplitEach(env, numbers, count, bounds, [&](ingot_string text) {
    if (RequireUnicode(env, node, text))
      Separate(env, text, &AsAutomaton(patterns), pattern_count, shortest);
  });
}

INGOT_SHARED void PadPieces(Env &env, const int64_t *bounds, int64_t count,
                            int64_t width, int64_t opening, int64_t closing,
                            int64_t padding, int32_t *rows) {
  for (int64_t i = 0; i < count && width > 0; ++i) {
    int32_t *next = rows + i * width, *end = next + width;
    if (opening >= 0)
      *next++ = int32_t(opening);
    for (int64_t piece = bounds[i]; piece < bounds[i + 1]; ++piece)
      *next++ = env.made_strings->pieces.items[piece];
    if (closing >= 0)
      *next++ = int32_t(closing);
    while (next < end)
      *next++ = int32_t(padding);
  }
}

} // namespace ingot_rt
