// The kernels for narrow weights against plain loops on the numbers that those
// stand for.

#include "conv_problem.h"
#include "ingot_runtime/core/narrow_float.h"
#include "ingot_runtime/kernels/vector/product/blockwise_product.h"
#include "ingot_runtime/kernels/vector/product/half_product.h"
#include "ingot_runtime/kernels/vector/product/pair_product.h"

#include <vector>

namespace {

float ToBfloat(float x) { return DecodeBF16(EncodeBF16(x)); }

// A problem of pointwise windows is also a product.
bool IsProduct(const Problem &p) { return IsPointwise(p.shape); }

int64_t GetScratch(const Problem &p, bool gathers) {
  const int64_t n = p.shape.out_channels;
  return gathers ? ConvScratch(p.pixels, n, p.k)
                 : MatMulPackedScratch(p.pixels, n);
}

struct Halves : Guarded<int16_t> {
  Halves(const Problem &p, bool is_bfloat, int64_t group)
      : Guarded(PackedHalfBytes(p.k, p.shape.out_channels, group) / 2) {
    PackHalves(p.w.begin(), p.k, p.shape.out_channels, group,
               is_bfloat ? EncodeBF16 : EncodeF16, begin());
    for (float &weight : p.w)
      weight = is_bfloat ? ToBfloat(weight) : DecodeF16(EncodeF16(weight));
  }
  const float *Get() const { return reinterpret_cast<const float *>(begin()); }
};

void TestHalves(const Problem &p, bool is_bfloat) {
  const Halves packed(p, is_bfloat, 1);
  const auto run = [&](Env &env, int8_t *scratch, const AnyEpilogue &epilogue) {
    if (IsProduct(p))
      MatMulHalf(env, p.pixels, p.shape.out_channels, p.k, p.x.begin(), p.k,
                 packed.Get(), is_bfloat, scratch, epilogue);
    else
      ConvHalf(env, p.shape, p.x.begin(), packed.Get(), is_bfloat, scratch,
               epilogue);
  };
  const Expectation expected =
      p.Check("Half", GetScratch(p, !IsProduct(p)), SumTolerance(p.k), run);
  if (p.shape.out_channels % kPanelWidth == 0)
    CheckPlainEpilogues(expected, /*is_product=*/true, run);
}

void TestPairs(const Problem &p) {
  const int64_t n = p.shape.out_channels, count = p.x.end() - p.x.begin();
  const Halves packed(p, /*is_bfloat=*/true, 2);
  const Guarded<float> exact(count);
  const Guarded<int16_t> rounded(count);
  for (int64_t i = 0; i < count; ++i) {
    exact[i] = p.x[i];
    rounded[i] = EncodeBF16(p.x[i]);
    p.x[i] = ToBfloat(p.x[i]);
  }
  p.Check("Pairs", GetScratch(p, true), SumTolerance(p.k),
          [&](Env &env, int8_t *scratch, const AnyEpilogue &epilogue) {
            if (IsProduct(p))
              MatMulPairs(env, p.pixels, n, p.k, exact.begin(), p.k,
                          packed.Get(), scratch, epilogue);
            else
              ConvPairs(env, p.shape, exact.begin(), packed.Get(), scratch,
                        epilogue);
          });
  if (p.shape.channels % 2 != 0)
    return;
  p.Check("Rounded", GetScratch(p, !IsProduct(p)), SumTolerance(p.k),
          [&](Env &env, int8_t *scratch, const AnyEpilogue &epilogue) {
            if (IsProduct(p))
              MatMulRounded(env, p.pixels, n, p.k, rounded.begin(), p.k,
                            packed.Get(), scratch, epilogue);
            else
              ConvRounded(env, p.shape, rounded.begin(), packed.Get(), scratch,
                          epilogue);
          });
}

void TestBlocks(const Problem &p, int64_t bits) {
  const int64_t n = p.shape.out_channels, most = (1 << bits) - 1;
  const BlockLayout layout = {bits, 32, p.k, 0};
  const RandomFloats scales(ceilDiv(p.k, layout.block_rows) * n);
  std::vector<uint8_t> values(p.k * n), zeros;
  for (float &scale : scales) {
    zeros.push_back(uint8_t(zeros.size() * 7 & most));
    scale /= float(most);
  }
  for (int64_t i = 0; i < p.k * n; ++i) {
    const int64_t block = i / n / layout.block_rows * n + i % n;
    values[i] = uint8_t(int64_t(fabsf(p.w[i]) * 1000) & most);
    p.w[i] = float(values[i] - zeros[block]) * scales[block];
  }
  const Guarded<uint8_t> packed(ceilDiv(n, kPanelWidth) *
                                BlockPanelBytes(layout));
  PackBlocks(layout, n, values.data(), scales.begin(), zeros.data(),
             packed.begin());
  p.Check("Blockwise", GetScratch(p, !IsProduct(p)) + kWidenedBytes,
          SumTolerance(p.k), [&](Env &env, int8_t *scratch, Epilogue epilogue) {
            if (IsProduct(p))
              MatMulBlockwise(env, p.pixels, n, p.k, p.x.begin(), p.k,
                              packed.begin(), layout, scratch, epilogue);
            else
              ConvBlockwise(env, p.shape, p.x.begin(), packed.begin(), layout,
                            scratch, epilogue);
          });
}

} // namespace

int main() {
  for (const Window window : {Window{1, 1, 1, 1, 0}, Window{3, 3, 2, 1, 1}})
    for (const int64_t width : {1, 7, 80})
      for (const int64_t channels : {5, 32, 70})
        for (const int64_t n : {3, 80}) {
          const auto make = [&] {
            return Problem(1, width, channels, n, window, 1);
          };
          TestHalves(make(), /*is_bfloat=*/false);
          TestHalves(make(), /*is_bfloat=*/true);
          TestPairs(make());
          TestBlocks(make(), 4);
          TestBlocks(make(), 8);
        }
  return ExitStatus();
}
