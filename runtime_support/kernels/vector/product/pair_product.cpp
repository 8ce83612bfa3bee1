#include "ingot_runtime/kernels/vector/product/pair_product.h"

#include "ingot_runtime/kernels/vector/conv/conv.h"
#include "ingot_runtime/kernels/vector/product/matmul_packed.h"
#include "ingot_runtime/kernels/vector/product/tile.h"
#include "ingot_runtime/simd/vector/dot.h"

namespace ingot_rt::INGOT_ISA {
namespace {

#ifdef __AVX512BF16__

struct PairWeights : OneProductPerStep {
  static INGOT_INLINE VF Weight(const float *row, int vector, int) {
    return Load(row + vector * kLanes);
  }
  static INGOT_INLINE VF Accumulate(VF x, VF weight, VF sum) {
    return DotPairs(x, weight, sum);
  }
};

#else

struct PairWeights : OneProductPerStep {
  static constexpr int kProducts = 2;
  static INGOT_INLINE VF Factor(float pair, int product) {
    return OfPair(Splat(pair), product);
  }
  static INGOT_INLINE VF Weight(const float *row, int vector, int product) {
    return OfPair(Load(row + vector * kLanes), product);
  }
};

#endif

constexpr TileTable kPairTiles{PairWeights()};

void PairColumns(Rows a, int64_t rows, int64_t k, float *out, int64_t stride) {
  for (; rows > 0; --rows, a.data += a.stride, out += stride) {
    int64_t i = 0;
    INGOT_NO_UNROLL
    for (; i + 2 * kLanes <= k; i += 2 * kLanes)
      Store(RoundToPairs(Load(a.data + i), Load(a.data + i + kLanes)),
            out + i / 2);
    if (i < k) {
      const int64_t next = i + kLanes;
      const VF high =
          next < k ? LoadFirst(a.data + next, k - next) : Splat(0.0f);
      Store(RoundToPairs(LoadFirst(a.data + i, k - i), high), out + i / 2);
    }
  }
}

void PairRows(float *panel, int64_t k) {
  INGOT_NO_UNROLL
  for (int64_t row = 0; row < k; row += 2) {
    INGOT_UNROLL
    for (int64_t i = 0; i < kPanelWidth; i += kLanes) {
      const float *from = panel + row * kPanelWidth + i;
      const VF even = Load(from);
      const VF odd = row + 1 < k ? Load(from + kPanelWidth) : Splat(0.0f);
      Store(RoundToPairs(ZipLower(even, odd), ZipUpper(even, odd)),
            panel + row / 2 * kPanelWidth + i);
    }
  }
}

constexpr Pairing kPairing = {&kPairTiles, PairColumns, PairRows};

PackedWeights Describe(const float *packed,
                       const Pairing *pairing = &kPairing) {
  PackedWeights weights = packed;
  weights.tiles = &kPairTiles;
  weights.pairing = pairing;
  return weights;
}

const float *AsPairs(const void *halves) {
  return static_cast<const float *>(halves);
}

} // namespace

INGOT_SHARED const Pairing *BfloatPairing() { return &kPairing; }

INGOT_SHARED void MatMulPairs(Env &env, int64_t m, int64_t n, int64_t k,
                              const float *a, int64_t a_row_stride,
                              const float *packed, int8_t *scratch,
                              const AnyEpilogue &epilogue) {
  MatMulPacked(env, m, n, k, a, a_row_stride, Describe(packed), scratch,
               epilogue);
}

INGOT_SHARED void ConvPairs(Env &env, ConvShape shape, const float *x,
                            const float *packed, int8_t *scratch,
                            const AnyEpilogue &epilogue) {
  Conv(env, shape, x, Describe(packed), scratch, epilogue);
}

INGOT_SHARED void MatMulRounded(Env &env, int64_t m, int64_t n, int64_t k,
                                const int16_t *a, int64_t a_row_stride,
                                const float *packed, int8_t *scratch,
                                const AnyEpilogue &epilogue) {
  MatMulPacked(env, m, n, k / 2, AsPairs(a), a_row_stride / 2,
               Describe(packed, nullptr), scratch, epilogue);
}

INGOT_SHARED void ConvRounded(Env &env, ConvShape shape, const int16_t *x,
                              const float *packed, int8_t *scratch,
                              const AnyEpilogue &epilogue) {
  shape.channels /= 2;
  Conv(env, shape, AsPairs(x), Describe(packed, nullptr), scratch, epilogue);
}

} // namespace ingot_rt::INGOT_ISA
