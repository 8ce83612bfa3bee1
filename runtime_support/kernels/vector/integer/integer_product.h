// Products of 8-bit activations and int8 weights. The int32 sums are exact on
// every instruction set, modulo 2^32.

#ifndef INGOT_KERNELS_VECTOR_INTEGER_INTEGER_PRODUCT_H
#define INGOT_KERNELS_VECTOR_INTEGER_INTEGER_PRODUCT_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

// PackIntegerWeights has packed the k x n weights.
void IntegerMatMul(Env &env, int64_t m, int64_t n, int64_t k, Activations a,
                   int64_t a_row_stride, const int8_t *packed_b,
                   int8_t *scratch, IntegerEpilogue epilogue);

// Takes row, rows and a buffer, into which it copies those rows of the left
// operand, IntegerRowBytes(k) apart.
using GatherRows = FunctionRef<int64_t, int64_t, int8_t *>;

struct IntegerProduct {
  int64_t m, n, k;
  Activations a;
  // The stride at which the rows lie in `a`, or -1 if they must be gathered.
  int64_t a_stride;
  const int8_t *packed_b;
};

void Multiply(Env &env, const IntegerProduct &product, GatherRows gather,
              int8_t *scratch, IntegerEpilogue epilogue);

// For a GatherRows. May write up to kShortRun bytes, if as many can be read
// before `end`.
constexpr int64_t kShortRun = 32;
INGOT_INLINE void CopyRun(const int8_t *from, const int8_t *end, int64_t bytes,
                          int8_t *to) {
  if (bytes <= kShortRun && end - from >= kShortRun)
    INGOT_C(memcpy)(to, from, kShortRun);
  else if (bytes > 0)
    INGOT_C(memcpy)(to, from, static_cast<size_t>(bytes));
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_INTEGER_INTEGER_PRODUCT_H
