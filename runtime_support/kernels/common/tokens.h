// Finding the tokens of a padded batch that an output can depend on.

#ifndef INGOT_KERNELS_COMMON_TOKENS_H
#define INGOT_KERNELS_COMMON_TOKENS_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/simd/config.h"

namespace ingot_rt::INGOT_ISA {

// Keeps the `wanted` tokens of rows x length, and all that a kept one sees.
// `visible` is rows x queries x length, where a single query stands for all.
//
// Numbers the kept tokens in order, and gives their count. `slots` gets each
// token's number or -1, the next two the place of each number, and `starts` the
// first number of each row and then the count.
int64_t KeepTokens(Env &env, const int8_t *wanted, const int8_t *visible,
                   int64_t rows, int64_t queries, int64_t length,
                   int64_t *slots, int64_t *token_rows, int64_t *positions,
                   int64_t *starts);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_TOKENS_H
