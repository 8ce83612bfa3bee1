// Numbers as strings, by way of the C library. The decimal point is a full stop
// in any locale.

#ifndef INGOT_CORE_TEXT_NUMERALS_H
#define INGOT_CORE_TEXT_NUMERALS_H

#include "ingot_runtime/core/text/strings.h"

namespace ingot_rt {

// Both fail on a string that is no number of the type. An integer may have a
// fraction, which is dropped.
void ParseReals(Env &env, const char *node, const int32_t *numbers,
                int64_t count, double *reals);
void ParseIntegers(Env &env, const char *node, const int32_t *numbers,
                   int64_t count, int64_t is_signed, int64_t *integers);

// With 8 digits, or else with 6 after the point.
void FormatReals(Env &env, const double *reals, int64_t count, int64_t is_fixed,
                 int32_t *numbers);
void FormatIntegers(Env &env, const int64_t *integers, int64_t count,
                    int64_t is_signed, int32_t *numbers);

} // namespace ingot_rt

#endif // INGOT_CORE_TEXT_NUMERALS_H
