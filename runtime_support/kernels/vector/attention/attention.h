#ifndef INGOT_KERNELS_VECTOR_ATTENTION_ATTENTION_H
#define INGOT_KERNELS_VECTOR_ATTENTION_ATTENTION_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

struct Pairing;

// softmax(scores(q times k)) times v, where q is queries x depth, k is depth x
// keys and v is keys x value_depth. `scores` rewrites a tile in place. A row
// whose scores are all -infinity gives NaN, or 0 with `zero_empty_rows`.
// With `zero_nan_rows`, every row of weights that would be NaN is 0. With
// `pairing`, both products round their operands as that says.
//
// If `probes` is 0, a tile of scores has all keys. Otherwise it has any of
// them, `scores` must be monotonic in each score, and for 1 must never fall.
// Keys that it hides are then skipped, which changes no weight.
void Attention(Env &env, Batch batch, int64_t queries, int64_t keys,
               int64_t depth, int64_t value_depth, Matrix q, Matrix k, Matrix v,
               bool zero_empty_rows, bool zero_nan_rows, int64_t probes,
               int8_t *scratch, Epilogue scores, Epilogue result,
               const Pairing *pairing = nullptr);

// The same with keys and values in float16, and WidenedCacheScratch more bytes.
void AttentionHalves(Env &env, Batch batch, int64_t queries, int64_t keys,
                     int64_t depth, int64_t value_depth, Matrix q,
                     MatrixOf<int16_t> k, MatrixOf<int16_t> v,
                     bool zero_empty_rows, bool zero_nan_rows, int64_t probes,
                     int8_t *scratch, Epilogue scores, Epilogue result);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_ATTENTION_ATTENTION_H
