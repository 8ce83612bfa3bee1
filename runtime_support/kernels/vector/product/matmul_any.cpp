#include "ingot_runtime/kernels/vector/product/matmul_any.h"

#include "ingot_runtime/kernels/vector/product/tile.h"
#include "ingot_runtime/simd/vector/wide.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// Two registers to a row of a tile, or four.
constexpr int kRowVectors = kVectorRegisters > 16 ? 2 : 1;
constexpr int kMostRows = kSumRegisters / (2 * kRowVectors);
constexpr int64_t kStrip = kRowVectors * kLanes;

template <class T>
struct Strip {
  const T *a;
  int64_t a_row_stride, a_column_stride;
  const T *b;
  int64_t b_stride, depth;
  T *c;
  int64_t c_stride;
  bool accumulate;
};

template <class T, int RowCount, int Vectors>
INGOT_NOINLINE void MultiplyTile(const Strip<T> &strip, int64_t row) {
  const T *a = strip.a + row * strip.a_row_stride, *b = strip.b;
  T *c = strip.c + row * strip.c_stride;
  const auto sum_at = [&](int i) {
    return c + i / Vectors * strip.c_stride + i % Vectors * kLanes;
  };
  decltype(Splat(T())) sums[RowCount * Vectors];
  INGOT_UNROLL
  for (auto &sum : sums)
    sum = Splat(T());
  INGOT_NO_UNROLL
  for (int64_t left = strip.depth; left > 0;
       --left, a += strip.a_column_stride, b += strip.b_stride) {
    INGOT_UNROLL
    for (int i = 0; i < RowCount * Vectors; ++i)
      sums[i] = MulAdd(Splat(a[i / Vectors * strip.a_row_stride]),
                       Load(b + i % Vectors * kLanes), sums[i]);
  }
  INGOT_UNROLL
  for (int i = 0; i < RowCount * Vectors; ++i)
    Store(strip.accumulate ? Add(sums[i], Load(sum_at(i))) : sums[i],
          sum_at(i));
}

template <class T, int Vectors>
void MultiplyStrip(const Strip<T> &strip, int64_t rows, uintptr_t next,
                   int64_t next_stride) {
  // The strip at `next` is fetched a little with each tile.
  const int64_t share = ceilDiv(strip.depth, max(rows / kMostRows, 1));
  int64_t row = 0;
  for (; row + kMostRows <= rows; row += kMostRows) {
    for (int64_t i = 0; next && i < share; ++i, next += next_stride * sizeof(T))
      for (size_t at = 0; at <= kStrip * sizeof(T); at += kBufferAlignment)
        FetchLine<2>(next + at);
    MultiplyTile<T, kMostRows, Vectors>(strip, row);
  }
  for (; row + 2 <= rows; row += 2)
    MultiplyTile<T, 2, Vectors>(strip, row);
  if (row < rows)
    MultiplyTile<T, 1, Vectors>(strip, row);
}

// Copies `columns` columns to rows of `width`, which zeros fill.
template <class T>
void PackStrip(const T *b, const MatrixOf<T> &strides, int64_t depth,
               int64_t columns, int64_t width, T *out) {
  for (int64_t row = 0; row < depth; ++row) {
    INGOT_NO_UNROLL
    for (int64_t j = 0; j < width; j += kLanes)
      Store(
          LoadStrided(b + row * strides.row_stride + j * strides.column_stride,
                      strides.column_stride, FirstN(columns - j)),
          out + row * width + j);
  }
}

template <class T>
const T *StartOf(const MatrixOf<T> &matrix, const Batch &batch, int64_t index) {
  const T *data = matrix.data;
  for (int axis = 2; index != 0; index /= batch.size[axis--])
    data += index % batch.size[axis] * matrix.batch_stride[axis];
  return data;
}

template <class T>
void MultiplyAll(Env &env, const Batch &batch, int64_t m, int64_t n, int64_t k,
                 const MatrixOf<T> &a, const MatrixOf<T> &b, int8_t *scratch,
                 EpilogueOf<T> epilogue) {
  if (m == 0 || n == 0)
    return;
  const Split rows(m, kBlockRows, kRowGroup);
  const Split columns(n, kBlockColumns, kPanelWidth);
  // A strip of `b` stays in the first-level cache.
  const Split depths(k, kBlockDepth / 2 / kRowVectors);
  const int64_t stride = PadToPanels(columns.size);

  const auto run = [&](int64_t begin, int64_t end, int64_t slot) {
    T *sums = At<T>(scratch, slot * MatMulAnyScratch(m, n, k));
    T *packed = sums + SumFloats(m, n);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t across = task % columns.count,
                    down = task / columns.count % rows.count;
      const int64_t index = task / columns.count / rows.count;
      const T *left =
          StartOf(a, batch, index) + rows.Begin(down) * a.row_stride;
      const T *right =
          StartOf(b, batch, index) + columns.Begin(across) * b.column_stride;
      for (int64_t part = 0; part < depths.count; ++part)
        for (int64_t j = 0; j < columns.Size(across); j += kStrip) {
          const int64_t count = min(columns.Size(across) - j, kStrip);
          const int64_t width = count > kLanes ? kStrip : kLanes;
          Strip<T> strip = {left + depths.Begin(part) * a.column_stride,
                            a.row_stride,
                            a.column_stride,
                            right + depths.Begin(part) * b.row_stride +
                                j * b.column_stride,
                            b.row_stride,
                            depths.Size(part),
                            sums + j,
                            stride,
                            part > 0};
          const int64_t ahead = j + kStrip < columns.Size(across)
                                    ? kStrip
                                    : strip.depth * b.row_stride - j;
          const uintptr_t next =
              b.column_stride == 1
                  ? reinterpret_cast<uintptr_t>(strip.b) + ahead * sizeof(T)
                  : 0;
          if (m > kMostRows || b.column_stride != 1 || count != width) {
            PackStrip(strip.b, b, strip.depth, count, width, packed);
            strip.b = packed;
            strip.b_stride = width;
          }
          (width == kLanes ? MultiplyStrip<T, 1>
                           : MultiplyStrip<T, kRowVectors>)(strip,
                                                            rows.Size(down),
                                                            next, b.row_stride);
        }
      for (int64_t i = 0; i < rows.Size(down); i += kRowGroup)
        epilogue(index, rows.Begin(down) + i,
                 min(kRowGroup, rows.Size(down) - i), columns.Begin(across),
                 columns.Size(across), sums + i * stride, stride);
    }
  };
  ParallelFor(env,
              batch.size[0] * batch.size[1] * batch.size[2] * rows.count *
                  columns.count,
              2 * ProductCost(rows.size, columns.size, k), run);
}

} // namespace

#define INGOT_DEFINE(T)                                                        \
  INGOT_SHARED void MatMulAny(Env &env, Batch batch, int64_t m, int64_t n,     \
                              int64_t k, MatrixOf<T> a, MatrixOf<T> b,         \
                              int8_t *scratch, EpilogueOf<T> epilogue) {       \
    MultiplyAll<T>(env, batch, m, n, k, a, b, scratch, epilogue);              \
  }
INGOT_DEFINE(double)
INGOT_DEFINE(int32_t)
INGOT_DEFINE(int64_t)
#undef INGOT_DEFINE

} // namespace ingot_rt::INGOT_ISA
