// Two rows at a time are widened to int16, less their zero point, and then meet
// two columns at a time.

#include "ingot_runtime/kernels/scalar/integer_product.h"

#include "ingot_runtime/kernels/scalar/halfwords.h"
#include "ingot_runtime/kernels/scalar/windows.h"
#include "ingot_runtime/simd/scalar.h"

namespace ingot_rt::INGOT_ISA {
namespace {

using scalar::kIntegerRows;

class Product {
public:
  Product(int n, int k, Activations a, const int8_t *b, int8_t *scratch)
      : n_(n), k_(k), quads_((k + 3) / 4), a_(a), b_(b),
        sums_(At<int32_t>(scratch, 0)), wide_(sums_ + kIntegerRows * n) {}

  // Room for a row that has to be gathered.
  int8_t *Spare() const {
    return reinterpret_cast<int8_t *>(wide_ + quads_ * 4);
  }

  // Each four elements of the two rows take four words: elements 0 and 2 of the
  // first row, those of the second, and then elements 1 and 3 likewise.
  void Widen(const int8_t *row, int which) const {
    int32_t *out = wide_ + which;
    int i = 0;
#if INGOT_HALFWORDS
    const uint32_t flip = a_.is_signed ? 0 : 0x80808080;
    const int32_t offsets = BothHalves(a_.is_signed ? -a_.zero : 128 - a_.zero);
    for (const int whole = k_ & ~3; i < whole; i += 4, out += 4) {
      const uint32_t word = LoadWord(row + i) ^ flip;
      out[0] = EvenBytes(word, offsets);
      out[2] = OddBytes(word, offsets);
    }
#endif
    const auto element = [&](int at) {
      return at < k_
                 ? uint32_t(uint16_t(
                       (a_.is_signed ? row[at] : uint8_t(row[at])) - a_.zero))
                 : 0;
    };
    for (; i < k_; i += 4, out += 4)
      for (int odd = 0; odd < 2; ++odd)
        out[2 * odd] = int32_t(element(i + odd) | element(i + odd + 2) << 16);
  }

  void Finish(int row, int rows, IntegerEpilogue epilogue) const {
    // Copies, which the stores cannot alias.
    const int n = n_, k = k_;
    const int32_t *const wide = wide_, *const end = wide + quads_ * 4;
    const int8_t *weights = b_;
    int32_t sums[4], *upper = sums_, *lower = upper + n;
    for (const int32_t *last = upper + (n & ~1); upper != last;
         upper += 2, lower += 2, weights += 2 * k) {
      MultiplyTile(wide, end, weights, weights + k, sums);
      upper[0] = sums[0], upper[1] = sums[2];
      lower[0] = sums[1], lower[1] = sums[3];
    }
    if (n % 2 != 0) {
      MultiplyTile(wide, end, weights, weights, sums);
      upper[0] = sums[0], lower[0] = sums[1];
    }
    epilogue(0, row, rows, 0, n, sums_, n);
  }

private:
#if INGOT_HALFWORDS
  static INGOT_INLINE void MultiplyTile(const int32_t *x, const int32_t *end,
                                        const int8_t *left, const int8_t *right,
                                        int32_t (&sums)[4]) {
    int32_t a = 0, b = 0, c = 0, d = 0;
    do {
      const uint32_t first = LoadWord(left), second = LoadWord(right);
      a = __smlad(x[0], EvenBytes(first), a);
      b = __smlad(x[1], EvenBytes(first), b);
      c = __smlad(x[0], EvenBytes(second), c);
      d = __smlad(x[1], EvenBytes(second), d);
      const int32_t first_odd = OddBytes(first), second_odd = OddBytes(second);
      a = __smlad(x[2], first_odd, a);
      b = __smlad(x[3], first_odd, b);
      c = __smlad(x[2], second_odd, c);
      d = __smlad(x[3], second_odd, d);
      x += 4, left += 4, right += 4;
    } while (x != end);
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
  }
#else
  static INGOT_INLINE void MultiplyTile(const int32_t *x, const int32_t *end,
                                        const int8_t *left, const int8_t *right,
                                        int32_t (&sums)[4]) {
    int32_t a = 0, b = 0, c = 0, d = 0;
    for (; x != end; x += 4, left += 4, right += 4) {
      INGOT_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int32_t upper = int16_t(x[i % 2 * 2] >> i / 2 * 16);
        const int32_t lower = int16_t(x[i % 2 * 2 + 1] >> i / 2 * 16);
        a = MulAdd<int32_t>(upper, left[i], a);
        b = MulAdd<int32_t>(lower, left[i], b);
        c = MulAdd<int32_t>(upper, right[i], c);
        d = MulAdd<int32_t>(lower, right[i], d);
      }
    }
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
  }
#endif

  const int n_, k_, quads_;
  const Activations a_;
  const int8_t *const b_;
  int32_t *const sums_, *const wide_;
};

} // namespace

INGOT_SHARED void ScalarIntegerMatMul(Env &, int64_t m, int64_t n, int64_t k,
                                      Activations a, int64_t a_row_stride,
                                      const int8_t *b, int8_t *scratch,
                                      IntegerEpilogue epilogue) {
  const Product product(int(n), int(k), a, b, scratch);
  for (int row = 0; row < int(m); row += kIntegerRows) {
    const int rows = Min(int(m) - row, kIntegerRows);
    for (int i = 0; i < rows; ++i)
      product.Widen(a.data + (row + i) * int(a_row_stride), i);
    product.Finish(row, rows, epilogue);
  }
}

INGOT_SHARED void ScalarIntegerConv(Env &env, ConvShape shape, Activations x,
                                    const int8_t *w, int8_t *scratch,
                                    IntegerEpilogue epilogue) {
  WindowWalk walk(shape);
  const int n = int(shape.out_channels), k = walk.taps * walk.channels;
  if (IsPointwise(shape))
    return ScalarIntegerMatMul(env, walk.pixels, n, k, x, k, w, scratch,
                               epilogue);
  const Product product(n, k, x, w, scratch);
  for (int row = 0; row < walk.pixels; row += kIntegerRows) {
    const int rows = Min(walk.pixels - row, kIntegerRows);
    for (int i = 0; i < rows; ++i) {
      walk.Gather(x.data, int8_t(x.zero), product.Spare());
      product.Widen(product.Spare(), i);
    }
    product.Finish(row, rows, epilogue);
  }
}

} // namespace ingot_rt::INGOT_ISA
