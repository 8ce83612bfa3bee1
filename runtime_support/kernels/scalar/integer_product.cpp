#include "ingot_runtime/kernels/scalar/integer_product.h"

#include "ingot_runtime/kernels/scalar/integer_sums.h"
#include "ingot_runtime/kernels/scalar/windows.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// `get_row(row, room)` gives signed bytes, which it may write to `room`.
template <class GetRow>
INGOT_INLINE void Multiply(int m, int n, int k, Activations a, const int8_t *b,
                           int bits, int8_t *scratch, IntegerEpilogue epilogue,
                           const GetRow &get_row) {
  const auto *totals = reinterpret_cast<const int32_t *>(b);
  const int32_t zero = a.is_signed ? a.zero : a.zero - 128;
  auto *tile = At<int32_t>(scratch, 0);
  int8_t *rest = scratch + (m > 1 ? scalar::kIntegerRows : 1) * n * 4;
  int8_t *room = rest + scalar::SumsScratch(m, k, bits);
  MultiplyIntegers(
      {b + n * 4, k, n, bits}, m, rest,
      [&](int row) { return get_row(row, room); },
      [&](int row, int rows, int column, int columns, const int32_t *sums) {
        for (int i = 0; i < rows; ++i)
          for (int j = 0; j < columns; ++j)
            tile[i * n + column + j] =
                int32_t(uint32_t(sums[i * kSumColumns + j]) -
                        uint32_t(zero * totals[column + j]));
        if (column + columns == n)
          epilogue(0, row, rows, 0, n, tile, n);
      });
}

} // namespace

INGOT_SHARED void ScalarIntegerMatMul(Env &, int64_t m, int64_t n, int64_t k,
                                      Activations a, int64_t a_row_stride,
                                      const int8_t *b, int64_t bits,
                                      int8_t *scratch,
                                      IntegerEpilogue epilogue) {
  Multiply(int(m), int(n), int(k), a, b, int(bits), scratch, epilogue,
           [&](int row, int8_t *room) {
             const int8_t *x = a.data + row * int(a_row_stride);
             if (!a.is_signed)
               CopyBytes(x, int(k), room, /*flip=*/true);
             return a.is_signed ? x : room;
           });
}

INGOT_SHARED void ScalarIntegerConv(Env &env, ConvShape shape, Activations x,
                                    const int8_t *w, int64_t bits,
                                    int8_t *scratch, IntegerEpilogue epilogue) {
  WindowWalk walk(shape);
  const int n = int(shape.out_channels), k = walk.taps * walk.channels;
  if (IsPointwise(shape))
    return ScalarIntegerMatMul(env, walk.pixels, n, k, x, k, w, bits, scratch,
                               epilogue);
  const auto padding = int8_t(x.is_signed ? x.zero : x.zero - 128);
  Multiply(walk.pixels, n, k, x, w, int(bits), scratch, epilogue,
           [&](int, int8_t *room) {
             walk.Gather(x.data, room,
                         [&](const int8_t *from, int count, int8_t *to) {
                           if (from)
                             CopyBytes(from, count, to, !x.is_signed);
                           else
                             FillBytes(padding, count, to);
                         });
             return room;
           });
}

} // namespace ingot_rt::INGOT_ISA
