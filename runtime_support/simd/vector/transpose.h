// Exchanging rows and columns in memory.

#ifndef INGOT_SIMD_VECTOR_TRANSPOSE_H
#define INGOT_SIMD_VECTOR_TRANSPOSE_H

#include "ingot_runtime/simd/scalar.h"
#include "ingot_runtime/simd/vector/simd.h"

namespace ingot_rt::INGOT_ISA {

namespace detail {

// T is an unsigned integer.
template <class T>
void TransposeBits(const T *in, int64_t in_stride, int64_t rows,
                   int64_t columns, T *out, int64_t out_stride);

} // namespace detail

// out[j * out_stride + i] = in[i * in_stride + j], for `rows` values of i and
// `columns` of j. Nothing else is written, and nothing is read before the first
// of these elements or after the last.
template <class T>
INGOT_INLINE void TransposeTile(const T *in, int64_t in_stride, int64_t rows,
                                int64_t columns, T *out, int64_t out_stride) {
  using Bits = typename detail::IntegersOfSize<sizeof(T)>::Unsigned;
  detail::TransposeBits(reinterpret_cast<const Bits *>(in), in_stride, rows,
                        columns, reinterpret_cast<Bits *>(out), out_stride);
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_VECTOR_TRANSPOSE_H
