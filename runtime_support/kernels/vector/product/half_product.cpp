#include "ingot_runtime/kernels/vector/product/half_product.h"

#include "ingot_runtime/kernels/vector/conv/conv.h"
#include "ingot_runtime/kernels/vector/product/matmul_packed.h"
#include "ingot_runtime/kernels/vector/product/tile.h"
#include "ingot_runtime/simd/vector/convert.h"

namespace ingot_rt::INGOT_ISA {
namespace {

template <bool IsBfloat>
struct HalfWeights : OneProductPerStep {
  static INGOT_INLINE VF Weight(const void *row, int vector, int) {
    const int16_t *halves = static_cast<const int16_t *>(row) + vector * kLanes;
    return IsBfloat ? DecodeBF16(Load(halves)) : LoadF16(halves);
  }
};

constexpr TileTable kF16Tiles{HalfWeights<false>()};
constexpr TileTable kBF16Tiles{HalfWeights<true>()};

PackedWeights Describe(const float *packed, bool is_bfloat) {
  PackedWeights weights = packed;
  weights.row_floats = kPanelWidth / 2;
  weights.tiles = is_bfloat ? &kBF16Tiles : &kF16Tiles;
  return weights;
}

} // namespace

INGOT_SHARED void MatMulHalf(Env &env, int64_t m, int64_t n, int64_t k,
                             const float *a, int64_t a_row_stride,
                             const float *packed, bool is_bfloat,
                             int8_t *scratch, const AnyEpilogue &epilogue) {
  MatMulPacked(env, m, n, k, a, a_row_stride, Describe(packed, is_bfloat),
               scratch, epilogue);
}

INGOT_SHARED void ConvHalf(Env &env, ConvShape shape, const float *x,
                           const float *packed, bool is_bfloat, int8_t *scratch,
                           const AnyEpilogue &epilogue) {
  Conv(env, shape, x, Describe(packed, is_bfloat), scratch, epilogue);
}

} // namespace ingot_rt::INGOT_ISA
