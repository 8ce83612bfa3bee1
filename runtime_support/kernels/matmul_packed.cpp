#include "kernels/matmul_packed.h"

#include "kernels/packed_product.h"

namespace ingot_rt::INGOT_ISA {

void MatMulPacked(Env &env, int64_t m, int64_t n, int64_t k, const float *a,
                  int64_t a_row_stride, const float *packed_b, int8_t *scratch,
                  Epilogue epilogue) {
  const auto in_place = [&](int64_t row, int64_t, float *, Rows &rows) {
    rows = {a + row * a_row_stride, a_row_stride};
  };
  Multiply(
      env,
      {m, n, k, packed_b, kBlockRows, scratch, MatMulPackedScratch(m, n, k)},
      in_place, epilogue);
}

} // namespace ingot_rt::INGOT_ISA
