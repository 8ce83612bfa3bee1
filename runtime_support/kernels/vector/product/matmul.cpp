// The product of two operands that are both known only at run time.

#include "ingot_runtime/kernels/vector/product/matmul.h"

#include "ingot_runtime/kernels/vector/product/pack.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// The rows of the left operand that meet one right matrix in a row.
int64_t CountMeetingRows(const Batch &batch, int64_t m, const Matrix &b) {
  for (int axis = 2;
       axis >= 0 && (batch.size[axis] == 1 || b.batch_stride[axis] == 0);
       --axis)
    m *= batch.size[axis];
  return m;
}

// Packs a band of columns over the whole depth, and treats it as weights for
// all the rows.
void MultiplyByBands(Env &env, const Batch &batch, int64_t m, int64_t n,
                     int64_t k, const Matrix &a, const Matrix &b,
                     int8_t *scratch, const AnyEpilogue &epilogue) {
  const int64_t padded = PadToPanels(k);
  const Split bands(n, kCopiedRight / padded / kBlockColumns * kBlockColumns,
                    kBlockColumns);
  const Split rows(m,
                   a.column_stride == 1 ? kBlockRows
                                        : min(kCopiedLeft / CopiedStride(k) /
                                                  kRowGroup * kRowGroup,
                                              kBlockRows),
                   kRowGroup);
  const Split depths(k, kPackedDepth, kPanelWidth);
  const int64_t parts = Count(batch) * rows.count;
  const int64_t sharing = CountMeetingRows(batch, rows.count, b);
  PreparedParts packed(env.threads);
  const auto run = [&](int64_t begin, int64_t end, int64_t slot) {
    float *sums = ThreadScratch(scratch, MatMulScratch(m, n, k), slot);
    float *band = sums + SumFloats(m, n);
    float *a_buffer = band + padded * PadToPanels(bands.size);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t index = task % parts / rows.count,
                    row_part = task % rows.count;
      const int64_t row = rows.Begin(row_part),
                    first = bands.Begin(task / parts);
      const int64_t width = bands.Size(task / parts);
      const View right = ViewOf(b, batch, index).From(0, first);
      if (packed.Claim(slot,
                       task % parts / sharing * bands.count + task / parts))
        AsPanels(right, k, width, INT64_MAX, band);
      const Rows left =
          AsRows(ViewOf(a, batch, index).From(row, 0), rows.Size(row_part), k,
                 a_buffer, CopiedStride(k));
      for (int64_t column = 0; column < width; column += kBlockColumns) {
        Block block = {rows.Size(row_part),
                       min(kBlockColumns, width - column),
                       k,
                       left,
                       PackedPanels(band, k, column),
                       sums,
                       BlockWidth(n)};
        block.next_b =
            PackedPanels(band, k,
                         column + kBlockColumns < width ? column + kBlockColumns
                                                        : 0)
                .data;
        MultiplyLeadingParts(block, depths);
        MultiplyAndFinish(block, {row, first + column, index, m}, epilogue);
      }
    }
  };
  ParallelFor(env, bands.count * parts, ProductCost(rows.size, bands.size, k),
              run);
}

} // namespace

INGOT_SHARED void MatMul(Env &env, Batch batch, int64_t m, int64_t n, int64_t k,
                         Matrix a, Matrix b, int8_t *scratch,
                         const AnyEpilogue &epilogue) {
  if (m == 0 || n == 0 || Count(batch) == 0)
    return;
  // Otherwise each block below is copied only once, or costs little to copy.
  if (k >= kBlockColumns && k <= kLongestPlainSum &&
      CountMeetingRows(batch, m, b) > kBlockRows)
    return MultiplyByBands(env, batch, m, n, k, a, b, scratch, epilogue);
  const Split rows(m, kBlockRows, kRowGroup);
  const Split columns(n, kBlockColumns, kPanelWidth);
  const Split depths(k, kBlockDepth, kPanelWidth);

  const auto run = [&](int64_t begin, int64_t end, int64_t slot) {
    float *sums = ThreadScratch(scratch, MatMulScratch(m, n, k), slot);
    float *b_buffer = sums + SumFloats(m, n);
    float *a_buffer = b_buffer + depths.size * BlockWidth(n);
    Block block = {0, 0, 0, {}, {}, sums, PadToPanels(columns.size)};
    for (int64_t task = begin; task < end; ++task) {
      const int64_t column_part = task % columns.count;
      const int64_t row_part = task / columns.count % rows.count;
      const int64_t index = task / columns.count / rows.count;
      const int64_t row = rows.Begin(row_part);
      const int64_t column = columns.Begin(column_part);
      const View left = ViewOf(a, batch, index);
      const View right = ViewOf(b, batch, index);
      block.rows = rows.Size(row_part);
      block.columns = columns.Size(column_part);

      // With one block of depth, what the last task copied may still serve.
      const bool follows = task > begin && depths.count == 1;
      const bool same_a = follows && column_part > 0;
      const bool same_b = follows && columns.count == 1 && row_part > 0;
      const auto prepare = [&](Block &part, int64_t first) {
        if (!same_a)
          part.a = AsRows(left.From(row, first), part.rows, part.depth,
                          a_buffer, CopiedStride(part.depth));
        if (!same_b)
          part.b = AsPanels(right.From(first, column), part.depth, part.columns,
                            m, b_buffer);
      };
      if (k > kLongestPlainSum) {
        block.depth = k;
        block.accumulate = false;
        MultiplyInSegments(block, prepare);
      } else {
        for (int64_t part = 0; part < depths.count; ++part) {
          block.depth = depths.Size(part);
          block.accumulate = part > 0;
          prepare(block, depths.Begin(part));
          if (part < depths.count - 1)
            Multiply(block);
        }
      }
      MultiplyAndFinish(block, {row, column, index, m}, epilogue);
    }
  };
  ParallelFor(env, Count(batch) * rows.count * columns.count,
              ProductCost(rows.size, columns.size, k), run);
}

} // namespace ingot_rt::INGOT_ISA
