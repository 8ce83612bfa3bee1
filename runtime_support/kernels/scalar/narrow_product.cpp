#include "ingot_runtime/kernels/scalar/narrow_product.h"

#include "ingot_runtime/core/narrow_float.h"
#include "ingot_runtime/kernels/scalar/float_sums.h"

namespace ingot_rt::INGOT_ISA {
namespace {

struct HalfWeights {
  using Stored = uint16_t;
  static INGOT_INLINE float Load(const uint16_t *w) {
#if defined(__arm__) && defined(__ARM_FP) && (__ARM_FP & 2)
    float x = __builtin_bit_cast(float, uint32_t{*w});
    __asm__("vcvtb.f32.f16 %0, %0" : "+t"(x));
    return x;
#else
    return DecodeF16(int16_t(*w));
#endif
  }
#if INGOT_HELIUM_FLOATS
  static INGOT_INLINE float32x4_t LoadFour(const uint16_t *w) {
    // Binutils 2.40 encodes any other register than q0 wrongly.
    float32x4_t floats;
    __asm__("vldrh.u32 q0, [%1]\n vcvtb.f32.f16 q0, q0\n vmov %q0, q0"
            : "=w"(floats)
            : "l"(w)
            : "q0", "memory");
    return floats;
  }
#endif
};

struct BfloatWeights {
  using Stored = uint16_t;
  static INGOT_INLINE float Load(const uint16_t *w) {
    return DecodeBF16(int16_t(*w));
  }
#if INGOT_HELIUM_FLOATS
  static INGOT_INLINE float32x4_t LoadFour(const uint16_t *w) {
    uint32x4_t bits;
    INGOT_LOAD_WIDENING("h.u32", bits, w);
    return vreinterpretq_f32_u32(vshlq_n_u32(bits, 16));
  }
#endif
};

// Adds one block of a column to the sums of `Rows` rows, which lie `n` apart.
template <int Rows, bool kNibbles>
INGOT_NOINLINE void AddBlock(const float *a, int a_stride,
                             const uint8_t *values, int count, int zero,
                             float scale, float *c, int n) {
  float sums[Rows];
  INGOT_UNROLL
  for (float &sum : sums)
    sum = 0;
  int at = 0;
#if INGOT_HELIUM_FLOATS
  if constexpr (!kNibbles) {
    float32x4_t parts[Rows];
    INGOT_UNROLL
    for (float32x4_t &part : parts)
      part = vdupq_n_f32(0);
    for (; at + 4 <= count; at += 4) {
      int32x4_t stored;
      INGOT_LOAD_WIDENING("b.u32", stored, values + at);
      const float32x4_t weights = vcvtq_f32_s32(vsubq_n_s32(stored, zero));
      INGOT_UNROLL
      for (int i = 0; i < Rows; ++i)
        parts[i] =
            vfmaq_f32(parts[i], vldrwq_f32(a + i * a_stride + at), weights);
    }
    INGOT_UNROLL
    for (int i = 0; i < Rows; ++i)
      sums[i] = (parts[i][0] + parts[i][1]) + (parts[i][2] + parts[i][3]);
  }
#endif
  for (; at < count; ++at) {
    const int value =
        kNibbles ? values[at >> 1] >> (at & 1) * 4 & 15 : values[at];
    const auto weight = float(value - zero);
    INGOT_UNROLL
    for (int i = 0; i < Rows; ++i)
      sums[i] = MulAdd(a[i * a_stride + at], weight, sums[i]);
  }
  INGOT_UNROLL
  for (int i = 0; i < Rows; ++i)
    c[i * n] = MulAdd(sums[i], scale, c[i * n]);
}

struct NarrowColumns {
  void operator()(const float *a, int a_stride, int rows, int n, int k,
                  float *c) const {
    const auto *halves = static_cast<const uint16_t *>(data);
    if (format == scalar::kHalves)
      FloatColumns<HalfWeights>{halves}(a, a_stride, rows, n, k, c);
    else if (format == scalar::kBfloats)
      FloatColumns<BfloatWeights>{halves}(a, a_stride, rows, n, k, c);
    else if ((format & ~scalar::kCentered) == scalar::kNibbles)
      MultiplyBlocks<true>(a, a_stride, rows, n, k, c);
    else
      MultiplyBlocks<false>(a, a_stride, rows, n, k, c);
  }

  template <bool kNibbles>
  void MultiplyBlocks(const float *a, int a_stride, int rows, int n, int k,
                      float *c) const {
    const auto *block = static_cast<const uint8_t *>(data);
    const bool is_centered = format & scalar::kCentered;
    for (int i = 0; i < rows * n; ++i)
      c[i] = 0;
    for (int column = 0; column < n; ++column)
      for (int top = 0; top < k; top += block_rows) {
        const int count = Min(block_rows, k - top);
        const int zero = is_centered ? (kNibbles ? 8 : 128) : block[4];
        const uint8_t *values = block + 4 + !is_centered;
        float scale;
        INGOT_C(memcpy)(&scale, block, sizeof scale);
        if (rows == scalar::kFloatRows)
          AddBlock<scalar::kFloatRows, kNibbles>(
              a + top, a_stride, values, count, zero, scale, c + column, n);
        for (int i = 0; rows != scalar::kFloatRows && i < rows; ++i)
          AddBlock<1, kNibbles>(a + i * a_stride + top, 0, values, count, zero,
                                scale, c + i * n + column, 0);
        block += scalar::BlockBytes(format, count);
      }
  }

  const void *data;
  int format, block_rows;
};

} // namespace

INGOT_SHARED void ScalarMatMulNarrow(Env &, int64_t m, int64_t n, int64_t k,
                                     const float *a, int64_t a_row_stride,
                                     const float *b, int64_t format,
                                     int64_t block_rows, int8_t *scratch,
                                     Epilogue epilogue) {
  MultiplyFloats(int(m), int(n), int(k), a, int(a_row_stride),
                 NarrowColumns{b, int(format), int(block_rows)}, scratch,
                 epilogue);
}

INGOT_SHARED void ScalarConvNarrow(Env &, ConvShape shape, const float *x,
                                   const float *w, int64_t format,
                                   int64_t block_rows, int8_t *scratch,
                                   Epilogue epilogue) {
  ConvolveFloats(shape, x, NarrowColumns{w, int(format), int(block_rows)},
                 scratch, epilogue);
}

} // namespace ingot_rt::INGOT_ISA
