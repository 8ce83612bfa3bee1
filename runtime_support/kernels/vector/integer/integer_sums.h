// The best register tile of the integer kernels for this instruction set.

#ifndef INGOT_KERNELS_VECTOR_INTEGER_INTEGER_SUMS_H
#define INGOT_KERNELS_VECTOR_INTEGER_INTEGER_SUMS_H

#include "ingot_runtime/kernels/vector/integer/integer_tile.h"

namespace ingot_rt::INGOT_ISA {

#if defined(__ARM_FEATURE_MATMUL_INT8) && HWY_ARCH_ARM_A64

// Arm's i8mm multiplies two rows by two columns over eight bytes at once, so a
// vector holds 2 x 2 sums. Zipping two lines of weights gives such columns.
template <int Rows, int Panels>
struct SquareSums {
  static constexpr int kVectors = Panels * kLineVectors;
  static constexpr int kPairs = (Rows + 1) / 2;

  INGOT_INLINE SquareSums(const QuadPanels &b, int32_t zero) {
    INGOT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const int32x4_t start = Mul(b.LoadLine(-1, v), Splat(-zero)).raw.raw;
      INGOT_UNROLL
      for (auto &pair : sums) {
        pair[v][0] = vcombine_s32(vget_low_s32(start), vget_low_s32(start));
        pair[v][1] = vcombine_s32(vget_high_s32(start), vget_high_s32(start));
      }
    }
  }

  template <class FindRow>
  INGOT_INLINE void AddLines(const QuadPanels &b, int64_t first, int64_t count,
                             FindRow find_row) {
    int64_t i = 0;
    INGOT_NO_UNROLL
    for (; i + 1 < count; i += 2)
      Add<2>(b, first + i, [&](int row) { return find_row(row) + i * kQuad; });
    if (i < count)
      Add<1>(b, first + i, [&](int row) { return find_row(row) + i * kQuad; });
  }

  template <class FindRow>
  INGOT_INLINE void StoreRows(FindRow find_row) const {
    INGOT_UNROLL
    for (int row = 0; row < Rows; ++row) {
      int32_t *out = find_row(row);
      INGOT_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const auto &[left, right] = sums[row / 2][v];
        vst1q_s32(out + v * kLanes,
                  row % 2
                      ? vcombine_s32(vget_high_s32(left), vget_high_s32(right))
                      : vcombine_s32(vget_low_s32(left), vget_low_s32(right)));
      }
    }
  }

private:
  template <int Lines, class FindQuads>
  INGOT_INLINE void Add(const QuadPanels &b, int64_t line, FindQuads find) {
    const auto load = [&](int row) {
      uint64_t quads = 0;
      if (row < Rows)
        INGOT_C(memcpy)(&quads, find(row), Lines * kQuad);
      return vcreate_s8(quads);
    };
    int8x16_t a[kPairs];
    INGOT_UNROLL
    for (int pair = 0; pair < kPairs; ++pair)
      a[pair] = vcombine_s8(load(2 * pair), load(2 * pair + 1));
    b.Fetch(line);
    b.Fetch(line + Lines - 1);
    INGOT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      // A last lone line stands twice, and the second time meets zeros.
      const int32x4x2_t columns = vzipq_s32(
          b.LoadLine(line, v).raw.raw, b.LoadLine(line + Lines - 1, v).raw.raw);
      INGOT_UNROLL
      for (int i = 0; i < 2 * kPairs; ++i)
        sums[i / 2][v][i % 2] =
            vmmlaq_s32(sums[i / 2][v][i % 2], a[i / 2],
                       vreinterpretq_s8_s32(columns.val[i % 2]));
    }
  }

  int32x4_t sums[kPairs][kVectors][2];
};

// One row would leave half of each square idle.
template <int Rows, int Panels>
using IntegerSums =
    hwy::If<Rows == 1, QuadSums<Rows, Panels>, SquareSums<Rows, Panels>>;

#else

template <int Rows, int Panels>
using IntegerSums = QuadSums<Rows, Panels>;

#endif

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_INTEGER_INTEGER_SUMS_H
