#include "ingot_runtime/kernels/vector/product/pack.h"

#include "ingot_runtime/kernels/vector/product/tile.h"
#include "ingot_runtime/simd/vector/memory.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// Row i of `out` gets element i of `count` vectors, which lie `stride` apart
// and have `length` elements. Lanes from `count` on are 0.
INGOT_NOINLINE void TransposeSquare(const float *in, int64_t stride,
                                    int64_t count, int64_t length, float *out,
                                    int64_t out_stride) {
  decltype(VF::raw) v[kLanes];
  INGOT_UNROLL
  for (int i = 0; i < kLanes; ++i)
    v[i] = (i < count ? LoadFirst(in + i * stride, length) : Splat(0.0f)).raw;
  detail::TransposeVectors(v);
  INGOT_UNROLL
  for (int i = 0; i < kLanes; ++i)
    if (i < length)
      Store(VF{v[i]}, out + i * out_stride);
}

// Copies the first `columns` of each row into one vector, filled up with zeros.
void CopyStrip(View in, int64_t rows, int64_t columns, float *out,
               int64_t out_stride) {
  if (in.column_stride == 1 && columns > 0) {
    INGOT_NO_UNROLL
    for (int64_t row = 0; row < rows; ++row)
      Store(LoadFirst(in.From(row, 0).data, columns), out + row * out_stride);
  } else if (in.row_stride == 1) {
    for (int64_t row = 0; row < rows; row += kLanes)
      TransposeSquare(in.data + row, in.column_stride, columns, rows - row,
                      out + row * out_stride, out_stride);
  } else {
    INGOT_NO_UNROLL
    for (int64_t row = 0; row < rows; ++row)
      Store(
          LoadStrided(in.From(row, 0).data, in.column_stride, FirstN(columns)),
          out + row * out_stride);
  }
}

// Short runs that lie far apart end before the processor sees the next coming.
constexpr int64_t kRunsAhead = 16;

void FetchRuns(const float *first, int64_t stride, int64_t runs,
               int64_t length) {
  for (int64_t run = 0; run < runs; ++run) {
    INGOT_NO_UNROLL
    for (int64_t i = 0; i < length; i += kPanelWidth)
      FetchLine<2>(reinterpret_cast<uintptr_t>(first) +
                   (run * stride + i) * kFloatBytes);
  }
}

} // namespace

INGOT_SHARED View ViewOf(const Matrix &matrix, const Batch &batch,
                         int64_t index) {
  return {FindMatrix(matrix, batch, index), matrix.row_stride,
          matrix.column_stride};
}

INGOT_SHARED Rows AsRows(View a, int64_t rows, int64_t columns, float *buffer,
                         int64_t stride) {
  if (a.column_stride == 1 || columns <= 1)
    return {a.data, a.row_stride};
  for (int64_t column = 0; column < columns; column += kLanes) {
    if (a.row_stride == 1 && column + kRunsAhead < columns)
      FetchRuns(a.From(0, column + kRunsAhead).data, a.column_stride, kLanes,
                rows);
    CopyStrip(a.From(0, column), rows, columns - column, buffer + column,
              stride);
  }
  return {buffer, stride};
}

INGOT_SHARED Panels AsPanels(View b, int64_t k, int64_t n, int64_t meeting_rows,
                             float *buffer) {
  if (b.column_stride == 1 && n % kPanelWidth == 0 &&
      meeting_rows <= kRowsWithoutPacking)
    return {b.data, b.row_stride, kPanelWidth};
  // A few rows at a time, so that each page of `b` is visited once.
  const int64_t band = b.column_stride == 1 ? kRunsAhead
                       : b.row_stride == 1  ? k
                                            : 64;
  for (int64_t row = 0; row < k; row += band) {
    if (b.column_stride == 1 && b.row_stride > n && row + band < k)
      FetchRuns(b.From(row + band, 0).data, b.row_stride, band, n);
    for (int64_t column = 0; column < PadToPanels(n); column += kLanes)
      CopyStrip(b.From(row, min(column, n - 1)), min(band, k - row), n - column,
                buffer + PackedIndex(k, row, column), kPanelWidth);
  }
  return PackedPanels(buffer, k, 0);
}

} // namespace ingot_rt::INGOT_ISA
