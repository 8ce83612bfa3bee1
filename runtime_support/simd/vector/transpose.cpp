#include "ingot_runtime/simd/vector/transpose.h"

namespace ingot_rt::INGOT_ISA {
namespace {

template <class T>
struct Tile {
  using Tag = hn::CappedTag<T, 16>;
  using Vector = hn::Vec<Tag>;
  static constexpr int64_t kSide = hn::MaxLanes(Tag());
  static constexpr int64_t kMostWoven = 4;

  INGOT_INLINE void MoveElements(int64_t first_row,
                                 int64_t first_column) const {
    INGOT_NO_UNROLL
    for (int64_t i = first_row; i < rows; ++i) {
      INGOT_NO_UNROLL
      for (int64_t j = first_column; j < columns; ++j)
        out[j * out_stride + i] = in[i * in_stride + j];
    }
  }

  // For rows that start `Stride` elements apart.
  template <int Stride>
  INGOT_INLINE void Unweave() const {
    // A vector must not take in the gap after the last row.
    const int64_t end = rows - (columns < Stride);
    INGOT_NO_UNROLL
    for (int64_t next = 0; next < end; next += kSide) {
      const int64_t i = Min(next, end - kSide);
      Vector v[Stride];
      if constexpr (Stride == 2)
        hn::LoadInterleaved2(Tag(), in + i * Stride, v[0], v[1]);
      else if constexpr (Stride == 3)
        hn::LoadInterleaved3(Tag(), in + i * Stride, v[0], v[1], v[2]);
      else
        hn::LoadInterleaved4(Tag(), in + i * Stride, v[0], v[1], v[2], v[3]);
      INGOT_UNROLL
      for (int j = 0; j < Stride; ++j)
        if (j < columns)
          hn::StoreU(v[j], Tag(), out + j * out_stride + i);
    }
    MoveElements(end, 0);
  }

  // For `Rows` rows whose result has no gaps.
  template <int Rows>
  INGOT_INLINE void Weave() const {
    INGOT_NO_UNROLL
    for (int64_t next = 0; next < columns; next += kSide) {
      const int64_t j = Min(next, columns - kSide);
      const auto row = [&](int i) {
        return hn::LoadU(Tag(), in + i * in_stride + j);
      };
      if constexpr (Rows == 2)
        hn::StoreInterleaved2(row(0), row(1), Tag(), out + j * Rows);
      else if constexpr (Rows == 3)
        hn::StoreInterleaved3(row(0), row(1), row(2), Tag(), out + j * Rows);
      else
        hn::StoreInterleaved4(row(0), row(1), row(2), row(3), Tag(),
                              out + j * Rows);
    }
  }

  // The last square of a row or a column overlaps the one before it.
  template <class SquareTag, bool Whole>
  INGOT_INLINE void MoveStrip(int64_t first, int64_t end) const {
    constexpr int64_t kCount = hn::MaxLanes(SquareTag());
    const SquareTag tag;
    const int64_t height = Whole ? kCount : Min(rows, kCount);
    const int64_t width = Whole ? kCount : Min(columns, kCount);
    INGOT_NO_UNROLL
    for (int64_t top = 0; top < rows; top += kCount) {
      const int64_t i = Min(top, rows - height);
      INGOT_NO_UNROLL
      for (int64_t left = first; left < end; left += kCount) {
        const int64_t j = Min(left, columns - width);
        const T *from = in + i * in_stride + j;
        hn::Vec<SquareTag> v[kCount];
        INGOT_UNROLL
        for (int64_t n = 0; n < kCount; from += ++n < height ? in_stride : 0)
          v[n] = Whole ? hn::LoadU(tag, from)
                       : hn::LoadN(tag, from, size_t(width));
        detail::TransposeVectors(v);
        T *to = out + j * out_stride + i;
        INGOT_UNROLL
        for (int64_t n = 0; n < kCount; ++n) {
          if constexpr (Whole)
            hn::StoreU(v[n], tag, to + n * out_stride);
          else if (n < width)
            hn::StoreN(v[n], tag, to + n * out_stride, size_t(height));
        }
      }
    }
  }

  // Rows at round distances share cache sets, and so push out lines that are
  // half done. If those are the result's, a few are finished at a time.
  template <class SquareTag, bool Whole>
  INGOT_INLINE void MoveSquares() const {
    constexpr int64_t kStrip = HWY_MAX(hn::MaxLanes(SquareTag()), 8);
    constexpr int64_t kRound = 512 / sizeof(T);
    const int64_t strip =
        out_stride > in_stride && out_stride % kRound == 0 ? kStrip : columns;
    INGOT_NO_UNROLL
    for (int64_t first = 0; first < columns; first += strip)
      MoveStrip<SquareTag, Whole>(first, Min(first + strip, columns));
  }

  // In the largest squares that fit.
  template <class SquareTag>
  INGOT_INLINE void MoveAny() const {
    constexpr int64_t kCount = hn::MaxLanes(SquareTag());
    const int64_t side = Min(rows, columns);
    if constexpr (kCount == 1) {
      MoveElements(0, 0);
    } else {
      if (side >= kCount)
        return MoveSquares<SquareTag, true>();
      // Masks cost little there, and two overlapping squares would cost more.
      if constexpr (kIsAvx512 && kCount > 2)
        if (side > kCount / 2)
          return MoveSquares<SquareTag, false>();
      MoveAny<hn::Half<SquareTag>>();
    }
  }

  const T *in;
  int64_t in_stride, rows, columns;
  T *out;
  int64_t out_stride;
};

} // namespace

template <class T>
void detail::TransposeBits(const T *in, int64_t in_stride, int64_t rows,
                           int64_t columns, T *out, int64_t out_stride) {
  using Moved = Tile<T>;
  const Moved tile = {in, in_stride, rows, columns, out, out_stride};
  if ((rows == 1 && out_stride == 1) || (columns == 1 && in_stride == 1)) {
    for (int64_t i = 0; i < rows * columns; ++i)
      out[i] = in[i];
    return;
  }
  // 32-bit NEON interleaves no 64-bit lanes.
  if constexpr (!HWY_ARCH_ARM_V7 || sizeof(T) < 8) {
    if (rows > Moved::kSide && columns > 0 && columns <= in_stride &&
        in_stride >= 2 && in_stride <= Moved::kMostWoven) {
      if (in_stride == 2)
        return tile.template Unweave<2>();
      return in_stride == 3 ? tile.template Unweave<3>()
                            : tile.template Unweave<4>();
    }
    if (columns >= Moved::kSide && out_stride == rows && rows >= 2 &&
        rows <= Moved::kMostWoven) {
      if (rows == 2)
        return tile.template Weave<2>();
      return rows == 3 ? tile.template Weave<3>() : tile.template Weave<4>();
    }
  }
  tile.template MoveAny<typename Moved::Tag>();
}

#define INGOT_INSTANTIATE(T)                                                   \
  template void detail::TransposeBits(const T *, int64_t, int64_t, int64_t,    \
                                      T *, int64_t)
INGOT_INSTANTIATE(uint8_t);
INGOT_INSTANTIATE(uint16_t);
INGOT_INSTANTIATE(uint32_t);
INGOT_INSTANTIATE(uint64_t);
#undef INGOT_INSTANTIATE

} // namespace ingot_rt::INGOT_ISA
