#include "kernels/matmul_packed.h"

#include "kernels/packed_product.h"

namespace ingot_rt::INGOT_ISA {

void MatMulPacked(Env &env, int64_t m, int64_t n, int64_t k, const float *a,
                  int64_t a_row_stride, const float *packed_b, int8_t *scratch,
                  Epilogue epilogue) {
  Multiply(env,
           {m,
            n,
            k,
            {a, a_row_stride},
            nullptr,
            packed_b,
            kBlockRows,
            scratch,
            MatMulPackedScratch(m, n, k)},
           epilogue);
}

} // namespace ingot_rt::INGOT_ISA
