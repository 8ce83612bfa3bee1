#include "ingot_runtime/core/text/numerals.h"

#include "ingot_runtime/core/text/making.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

namespace ingot_rt {
namespace {

// Enough for the largest double, written in full.
constexpr size_t kLongestNumeral = 400;

bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// `parse` takes a C string, and where to leave the end of the number.
template <class Parse>
void ParseEach(Env &env, const char *node, const int32_t *numbers,
               int64_t count, const Parse &parse) {
  const char point = *localeconv()->decimal_point;
  for (int64_t i = 0; i < count; ++i) {
    const ingot_string text = GetString(env, numbers[i]);
    if (text.length > kLongestNumeral)
      return FailOnString(env, node, text, "it is too long for a number");
    char numeral[kLongestNumeral + 1], *end = nullptr;
    for (size_t at = 0; at < text.length; ++at)
      numeral[at] = text.data[at] == '.'     ? point
                    : text.data[at] == point ? '?'
                                             : text.data[at];
    numeral[text.length] = '\0';
    if (!parse(i, numeral, &end, point))
      return FailOnString(env, node, text, "it is out of range");
    while (end != numeral && IsSpace(*end))
      ++end;
    if (end == numeral || end != numeral + text.length)
      return FailOnString(env, node, text, "it is not a number of that type");
  }
}

int32_t AddNumeral(Env &env, const char *numeral, int length) {
  char *text = AllocateCharacters(env, size_t(length));
  if (!text)
    return 0;
  const char point = *localeconv()->decimal_point;
  for (int i = 0; i < length; ++i)
    text[i] = numeral[i] == point ? '.' : numeral[i];
  return AddString(env, {text, size_t(length)});
}

} // namespace

INGOT_SHARED void ParseReals(Env &env, const char *node, const int32_t *numbers,
                             int64_t count, double *reals) {
  ParseEach(env, node, numbers, count,
            [&](int64_t i, const char *numeral, char **end, char) {
              errno = 0;
              reals[i] = strtod(numeral, end);
              return errno != ERANGE || (reals[i] > -1 && reals[i] < 1);
            });
}

INGOT_SHARED void ParseIntegers(Env &env, const char *node,
                                const int32_t *numbers, int64_t count,
                                int64_t is_signed, int64_t *integers) {
  ParseEach(env, node, numbers, count,
            [&](int64_t i, const char *numeral, char **end, char point) {
              errno = 0;
              integers[i] = is_signed ? strtoll(numeral, end, 10)
                                      : int64_t(strtoull(numeral, end, 10));
              if (*end != numeral && **end == point)
                do
                  ++*end;
                while (**end >= '0' && **end <= '9');
              return errno != ERANGE;
            });
}

INGOT_SHARED void FormatReals(Env &env, const double *reals, int64_t count,
                              int64_t is_fixed, int32_t *numbers) {
  char numeral[kLongestNumeral];
  for (int64_t i = 0; i < count && !Failed(env); ++i) {
    const double x = reals[i];
    if (!is_fixed && IsNan(x))
      numbers[i] = AddNumeral(env, "NaN", 3);
    else if (!is_fixed && IsNan(x * 0))
      numbers[i] = AddNumeral(env, x < 0 ? "-INF" : "INF", x < 0 ? 4 : 3);
    else
      numbers[i] = AddNumeral(
          env, numeral,
          snprintf(numeral, sizeof(numeral), is_fixed ? "%f" : "%.8g", x));
  }
}

INGOT_SHARED void FormatIntegers(Env &env, const int64_t *integers,
                                 int64_t count, int64_t is_signed,
                                 int32_t *numbers) {
  char numeral[24];
  for (int64_t i = 0; i < count && !Failed(env); ++i)
    numbers[i] = AddNumeral(env, numeral,
                            snprintf(numeral, sizeof(numeral),
                                     is_signed ? "%lld" : "%llu",
                                     static_cast<long long>(integers[i])));
}

} // namespace ingot_rt
