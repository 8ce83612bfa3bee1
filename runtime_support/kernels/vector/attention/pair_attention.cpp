#include "ingot_runtime/kernels/vector/attention/pair_attention.h"

#include "ingot_runtime/kernels/vector/attention/attention.h"
#include "ingot_runtime/kernels/vector/product/pack.h"
#include "ingot_runtime/kernels/vector/product/pair_product.h"

namespace ingot_rt::INGOT_ISA {

INGOT_SHARED void
AttentionPairs(Env &env, Batch batch, int64_t queries, int64_t keys,
               int64_t depth, int64_t value_depth, Matrix q, Matrix k, Matrix v,
               bool zero_empty_rows, bool zero_nan_rows, int64_t probes,
               int8_t *scratch, Epilogue scores, Epilogue result) {
  Attention(env, batch, queries, keys, depth, value_depth, q, k, v,
            zero_empty_rows, zero_nan_rows, probes, scratch, scores, result,
            queries > kRowsWithoutPacking ? BfloatPairing() : nullptr);
}

} // namespace ingot_rt::INGOT_ISA
