// Brings operands with any strides into the forms that a block's product reads.

#ifndef INGOT_KERNELS_VECTOR_PRODUCT_PACK_H
#define INGOT_KERNELS_VECTOR_PRODUCT_PACK_H

#include "ingot_runtime/kernels/vector/product/block.h"

namespace ingot_rt::INGOT_ISA {

// One matrix of a batch.
struct View {
  View From(int64_t row, int64_t column) const {
    return {data + row * row_stride + column * column_stride, row_stride,
            column_stride};
  }

  const float *data;
  int64_t row_stride;
  int64_t column_stride;
};

template <class T>
const T *FindMatrix(const MatrixOf<T> &matrix, const Batch &batch,
                    int64_t index) {
  const T *data = matrix.data;
  for (int axis = 2; index != 0; index /= batch.size[axis--])
    data += index % batch.size[axis] * matrix.batch_stride[axis];
  return data;
}

View ViewOf(const Matrix &matrix, const Batch &batch, int64_t index);

inline int64_t Count(const Batch &batch) {
  return batch.size[0] * batch.size[1] * batch.size[2];
}

// `a` in place if its rows are contiguous, else a copy in `buffer`, whose rows
// lie `stride` apart: at least PadToPanels(columns).
Rows AsRows(View a, int64_t rows, int64_t columns, float *buffer,
            int64_t stride);

// Too few rows to pay for a copy of the operand that they meet.
constexpr int64_t kRowsWithoutPacking = 3 * kRowGroup;

// `b` in place if it can be and few rows will meet it, else packed in
// `buffer`, which has room for PackedWeightCount(k, n) floats.
Panels AsPanels(View b, int64_t k, int64_t n, int64_t meeting_rows,
                float *buffer);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_PRODUCT_PACK_H
