// The product with 4-bit weights against plain loops on its rounded input.

#include "ingot_runtime/kernels/vector/integer/nibble_product.h"
#include "kernel_check.h"

#include <vector>

namespace {

// With `is_extreme`, every product is as large as can be, and of one sign.
void TestNibbles(int64_t m, int64_t n, const BlockLayout &layout,
                 bool is_extreme) {
  const int64_t k = layout.k, rows = layout.block_rows;
  const RandomFloats a(m * k), w(k * n), scales(ceilDiv(k, rows) * n);
  std::vector<uint8_t> values(k * n), zeros(ceilDiv(k, rows) * n, 8);
  for (size_t i = 0; !layout.centered && i < zeros.size(); ++i)
    zeros[i] = uint8_t(i * 7 % 16);
  for (int64_t i = 0; i < k * n; ++i)
    values[i] = uint8_t(is_extreme ? i % n % 2 * 15 : fabsf(w[i]) * 15.9f);
  for (int64_t i = 0; is_extreme && i < m * k; ++i)
    a[i] = float(i / k % 3 - 1);
  std::vector<double> rounded(m * k);
  for (int64_t i = 0; i < m * k; ++i) {
    const int64_t top = i % k / rows * rows;
    float largest = 0;
    for (int64_t j = top; j < min(top + rows, k); ++j)
      largest = fmaxf(largest, fabsf(a[i / k * k + j]));
    const float scale = largest / 127;
    rounded[i] = scale == 0 ? 0 : double(rintf(a[i] / scale)) * scale;
  }
  const Guarded<uint8_t> packed(ceilDiv(n, kPanelWidth) *
                                BlockPanelBytes(layout));
  PackBlocks(layout, n, values.data(), scales.begin(), zeros.data(),
             packed.begin());
  Expectation expected = {"",
                          1,
                          m,
                          n,
                          ConvScratch(m, n, RoundedRowFloats(k)) +
                              kWidenedBytes,
                          16 * SumTolerance(k)};
  sprintf(expected.description, "Nibbles %ld x %ld x %ld", m, n, k);
  CheckKernel(
      expected,
      [&](Env &env, int8_t *scratch, Epilogue epilogue) {
        MatMulNibbles(env, m, n, k, a.begin(), k, packed.begin(), layout,
                      scratch, epilogue);
      },
      [&](int64_t, int64_t row, int64_t column) {
        double sum = 0;
        for (int64_t i = 0; i < k; ++i) {
          const int64_t block = i / rows * n + column;
          sum += rounded[row * k + i] * scales[block] *
                 (values[i * n + column] - zeros[block]);
        }
        return sum;
      });
}

} // namespace

int main() {
  for (const int64_t m : {1, 2, 3, 9, 150})
    for (const int64_t centered : {0, 1}) {
      TestNibbles(m, 83, {4, 32, 70, 0, centered}, false);
      TestNibbles(m, 5, {4, 128, 290, 0, centered}, false);
      TestNibbles(m, 64, {4, 32, 64, 0, centered}, true);
    }
  return ExitStatus();
}
