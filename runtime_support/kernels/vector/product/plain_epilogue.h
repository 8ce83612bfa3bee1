// The commonest epilogue, which a kernel applies to its sums in their
// registers. With a shallow product, the trip through a tile in memory would
// cost a third as much again.

#ifndef INGOT_KERNELS_VECTOR_PRODUCT_PLAIN_EPILOGUE_H
#define INGOT_KERNELS_VECTOR_PRODUCT_PLAIN_EPILOGUE_H

#include "ingot_runtime/kernels/common/operands.h"
#include "ingot_runtime/simd/vector/memory.h"

namespace ingot_rt::INGOT_ISA {

// out = min(max(sum + bias + addend, low), high). The bias is one row. It and
// the addend may be null. The addend may be `out` itself, and otherwise does
// not overlap it.
struct PlainEpilogue {
  PlainEpilogue From(int64_t row, int64_t column) const {
    PlainEpilogue part = *this;
    part.out += row * out_stride + column;
    if (bias)
      part.bias += column;
    if (addend.data)
      part.addend.data += row * addend.stride + column;
    return part;
  }

  // For sums that are in memory.
  void Finish(int64_t rows, int64_t columns, Rows sums) const {
    const PlainEpilogue to = *this; // A copy, which the stores cannot alias.
    INGOT_NO_UNROLL
    for (int64_t column = 0; column < columns; column += kLanes) {
      const int64_t rest = columns - column;
      // Adding -0 changes no number.
      const VF offset =
          to.bias ? LoadFirst(to.bias + column, rest) : Splat(-0.0f);
      INGOT_NO_UNROLL
      for (int64_t row = 0; row < rows; ++row) {
        VF sum = Add(Load(sums.data + row * sums.stride + column), offset);
        if (to.addend.data)
          sum = Add(sum,
                    LoadFirst(to.addend.data + row * to.addend.stride + column,
                              rest));
        StoreFirst(AtMost(AtLeast(sum, Splat(to.low)), Splat(to.high)),
                   to.out + row * to.out_stride + column, rest);
      }
    }
  }

  float *out = nullptr;
  int64_t out_stride = 0;
  float low = -kInfinity, high = kInfinity;
  const float *bias = nullptr;
  Rows addend = {};
};

// Generated code, or the members of a PlainEpilogue.
struct AnyEpilogue {
  template <class Callable>
  INGOT_INLINE AnyEpilogue(const Callable &callable) : generated(callable) {}

  INGOT_INLINE AnyEpilogue(float *out, int64_t out_stride, float low,
                           float high, const float *bias, const float *addend,
                           int64_t addend_stride)
      : plain{out, out_stride, low, high, bias, {addend, addend_stride}} {}

  bool IsPlain() const { return !generated; }

  Epilogue generated;
  PlainEpilogue plain;
};

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_PRODUCT_PLAIN_EPILOGUE_H
