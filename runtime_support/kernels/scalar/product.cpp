#include "ingot_runtime/kernels/scalar/product.h"

#include "ingot_runtime/kernels/scalar/windows.h"
#include "ingot_runtime/simd/scalar.h"

namespace ingot_rt::INGOT_ISA {
namespace {

using scalar::kFloatRows;
constexpr int kColumns = 4;

// 16 sums and 8 operands fit the 32 registers of an Arm floating-point unit. At
// the right edge the last column is computed several times.
template <int Rows>
INGOT_NOINLINE void MultiplyRows(const float *a, int a_stride, const float *b,
                                 int n, int k, float *c) {
  for (int column = 0; column < n; column += kColumns) {
    const float *rows[Rows], *weights[kColumns];
    float sums[Rows][kColumns];
    INGOT_UNROLL
    for (int j = 0; j < kColumns; ++j) {
      weights[j] = b + Min(column + j, n - 1) * k;
      INGOT_UNROLL
      for (int i = 0; i < Rows; ++i) {
        rows[i] = a + i * a_stride;
        sums[i][j] = 0;
      }
    }
    for (const float *end = a + k; rows[0] != end;) {
      float x[Rows];
      INGOT_UNROLL
      for (int i = 0; i < Rows; ++i)
        x[i] = *rows[i]++;
      INGOT_UNROLL
      for (int j = 0; j < kColumns; ++j) {
        const float weight = *weights[j]++;
        INGOT_UNROLL
        for (int i = 0; i < Rows; ++i)
          sums[i][j] = MulAdd(x[i], weight, sums[i][j]);
      }
    }
    INGOT_UNROLL
    for (int j = 0; j < kColumns; ++j) {
      float *out = c + Min(column + j, n - 1);
      INGOT_UNROLL
      for (int i = 0; i < Rows; ++i, out += n)
        *out = sums[i][j];
    }
  }
}

void Multiply(const float *a, int a_stride, int rows, const float *b, int n,
              int k, float *c) {
  if (rows == kFloatRows)
    return MultiplyRows<kFloatRows>(a, a_stride, b, n, k, c);
  for (int i = 0; i < rows; ++i)
    MultiplyRows<1>(a + i * a_stride, 0, b, n, k, c + i * n);
}

} // namespace

INGOT_SHARED void ScalarMatMul(Env &, int64_t m, int64_t n, int64_t k,
                               const float *a, int64_t a_row_stride,
                               const float *b, int8_t *scratch,
                               Epilogue epilogue) {
  float *sums = At<float>(scratch, 0);
  for (int row = 0; row < int(m); row += kFloatRows) {
    const int rows = Min(int(m) - row, kFloatRows);
    Multiply(a + row * int(a_row_stride), int(a_row_stride), rows, b, int(n),
             int(k), sums);
    epilogue(0, row, rows, 0, n, sums, n);
  }
}

INGOT_SHARED void ScalarConv(Env &env, ConvShape shape, const float *x,
                             const float *w, int8_t *scratch,
                             Epilogue epilogue) {
  WindowWalk walk(shape);
  const int n = int(shape.out_channels), k = walk.taps * walk.channels;
  if (IsPointwise(shape))
    return ScalarMatMul(env, walk.pixels, n, k, x, k, w, scratch, epilogue);
  float *sums = At<float>(scratch, 0), *windows = sums + kFloatRows * n;
  for (int row = 0; row < walk.pixels; row += kFloatRows) {
    const int rows = Min(walk.pixels - row, kFloatRows);
    for (int i = 0; i < rows; ++i)
      walk.Gather(x, 0.0f, windows + i * k);
    Multiply(windows, k, rows, w, n, k, sums);
    epilogue(0, row, rows, 0, n, sums, n);
  }
}

} // namespace ingot_rt::INGOT_ISA
