#include "ingot_runtime/kernels/vector/product/matmul_packed.h"

namespace ingot_rt::INGOT_ISA {

INGOT_SHARED void MatMulPacked(Env &env, int64_t m, int64_t n, int64_t k,
                               const float *a, int64_t a_row_stride,
                               const PackedWeights &b, int8_t *scratch,
                               const AnyEpilogue &epilogue) {
  const bool copies = b.pairing && k > 0;
  Multiply(env,
           {m,
            n,
            k,
            {a, a_row_stride},
            nullptr,
            b,
            copies ? min(GatheredFloats(m, k) / PairStride(k), kBlockRows)
                   : kBlockRows,
            scratch,
            copies ? ConvScratch(m, n, k) : MatMulPackedScratch(m, n)},
           epilogue);
}

} // namespace ingot_rt::INGOT_ISA
