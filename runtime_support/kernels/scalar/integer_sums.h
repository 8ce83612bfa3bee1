// Exact sums of products of signed bytes, by Helium, by the DSP instructions or
// in plain C++. Zero points are left to the caller.

#ifndef INGOT_KERNELS_SCALAR_INTEGER_SUMS_H
#define INGOT_KERNELS_SCALAR_INTEGER_SUMS_H

#include "ingot_runtime/kernels/scalar/halfwords.h"
#include "ingot_runtime/kernels/scalar/helium.h"
#include "ingot_runtime/kernels/scalar/layout.h"

namespace ingot_rt::INGOT_ISA {

// The most sums of a row that are made at a time.
constexpr int kSumColumns = 32;
// Widening two rows pays where it halves the work on the weights.
constexpr bool kPairsRows = INGOT_HALFWORDS && !INGOT_HELIUM;

// Copies, or with `flip` turns unsigned bytes into signed ones 128 lower.
void CopyBytes(const int8_t *from, int count, int8_t *to, bool flip = false);
// Where that is a few instructions, without the call.
INGOT_INLINE void CopyRun(const int8_t *from, int count, int8_t *to) {
#if INGOT_HELIUM
  __asm__ volatile("wlstp.8 lr, %[count], 2f\n"
                   "1: vldrb.8 q0, [%[from]], #16\n vstrb.8 q0, [%[to]], #16\n"
                   "letp lr, 1b\n 2:"
                   : [from] "+r"(from), [to] "+r"(to)
                   : [count] "r"(count)
                   : "q0", "lr", "memory");
#else
  CopyBytes(from, count, to);
#endif
}
void FillBytes(int8_t value, int count, int8_t *to);

void SumRow(const int8_t *row, const int8_t *columns, int k, int count,
            int32_t *sums);
// `wide` is row 0 or 1 of a pair.
void WidenRow(const int8_t *row, int k, int32_t *wide);
// The sums of the second row lie kSumColumns further on.
void SumPair(const int32_t *wide, const int8_t *columns, int k, int count,
             int32_t *sums);
// Gives 16 times each weight.
void UnpackNibbles(const int8_t *columns, int k, int count, int8_t *bytes);

// For `count` channels from `offset` on in the `taps` pixels, sums over those.
// Their weights lie `channels` apart. With kFlips they are unsigned, as for
// CopyBytes.
template <bool kFlips>
void SumChannels(const int8_t *const *pixels, int taps, int offset,
                 const int8_t *weights, int channels, int count, int32_t *sums);

struct IntegerMatrix {
  const int8_t *columns;
  int k, n, bits;
};

// Takes each row from `get_row(row)`, and hands its sums, or those of two rows,
// to `finish(row, rows, column, columns, sums)`. Needs SumsScratch.
template <class GetRow, class Finish>
INGOT_INLINE void MultiplyIntegers(IntegerMatrix w, int rows, int8_t *scratch,
                                   const GetRow &get_row,
                                   const Finish &finish) {
  const bool unpacks = w.bits == 4;
  const int tile = unpacks ? scalar::kNibbleColumns : kSumColumns;
  auto *wide = reinterpret_cast<int32_t *>(scratch);
  int8_t *unpacked = scratch + (rows > 1 ? (w.k + 7) / 8 * 32 : 0);
  int32_t sums[2 * kSumColumns];
  for (int row = 0; row < rows;) {
    const int taken = kPairsRows && row + 1 < rows ? 2 : 1;
    const int8_t *x = nullptr;
    for (int i = 0; i < taken; ++i) {
      x = get_row(row + i);
      if (kPairsRows && taken == 2)
        WidenRow(x, w.k, wide + i);
    }
    for (int column = 0; column < w.n; column += tile) {
      const int count = w.n - column < tile ? w.n - column : tile;
      const int8_t *columns = w.columns + column * w.k;
      if (unpacks) {
        UnpackNibbles(w.columns + column * ((w.k + 7) / 8 * 4), w.k, count,
                      unpacked);
        columns = unpacked;
      }
      if (kPairsRows && taken == 2)
        SumPair(wide, columns, w.k, count, sums);
      else
        SumRow(x, columns, w.k, count, sums);
      for (int i = 0; unpacks && i < taken; ++i)
        for (int j = 0; j < count; ++j)
          sums[i * kSumColumns + j] /= 16;
      finish(row, taken, column, count, sums);
    }
    row += taken;
  }
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_SCALAR_INTEGER_SUMS_H
