#ifndef INGOT_KERNELS_VECTOR_ATTENTION_PAIR_ATTENTION_H
#define INGOT_KERNELS_VECTOR_ATTENTION_PAIR_ATTENTION_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

// Attention with bfloat16 products, unless there are too few queries to pay for
// rounding the keys and values.
void AttentionPairs(Env &env, Batch batch, int64_t queries, int64_t keys,
                    int64_t depth, int64_t value_depth, Matrix q, Matrix k,
                    Matrix v, bool zero_empty_rows, bool zero_nan_rows,
                    int64_t probes, int8_t *scratch, Epilogue scores,
                    Epilogue result);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_ATTENTION_PAIR_ATTENTION_H
