// The products and attention against plain loops in double precision.

#include "ingot_runtime/kernels/vector/attention/attention.h"
#include "ingot_runtime/kernels/vector/product/matmul.h"
#include "ingot_runtime/kernels/vector/product/matmul_packed.h"
#include "kernel_check.h"

namespace {

enum class Layout : uint8_t { RowMajor, Transposed, Spread, Reversed, OneRow };
constexpr Layout kLayouts[] = {Layout::RowMajor, Layout::Transposed,
                               Layout::Spread, Layout::Reversed,
                               Layout::OneRow};

// Two different matrices, each of which is repeated along the last axis.
constexpr Batch kBatch = {{2, 1, 2}};
constexpr int64_t kBatches = 4;

struct Operand {
  Operand(Layout layout, int64_t rows, int64_t columns)
      : values(2 * rows * columns * (layout == Layout::Spread ? 3 : 1)) {
    matrix = {values.begin(),
              {(values.end() - values.begin()) / 2, 99, 0},
              columns,
              1};
    if (layout == Layout::Transposed) {
      matrix.row_stride = 1;
      matrix.column_stride = rows;
    } else if (layout == Layout::Spread) {
      matrix.row_stride = 3 * columns;
      matrix.column_stride = 3;
    } else if (layout == Layout::Reversed) {
      matrix.data += max(rows - 1, 0) * columns;
      matrix.row_stride = -columns;
    } else if (layout == Layout::OneRow) {
      matrix.row_stride = 0;
    }
  }

  double At(int64_t batch, int64_t row, int64_t column) const {
    return matrix.data[batch / 2 * matrix.batch_stride[0] +
                       row * matrix.row_stride + column * matrix.column_stride];
  }

  RandomFloats values;
  Matrix matrix;
};

double Dot(const Operand &a, const Operand &b, int64_t k, int64_t batch,
           int64_t row, int64_t column) {
  double sum = 0;
  for (int64_t i = 0; i < k; ++i)
    sum += a.At(batch, row, i) * b.At(batch, i, column);
  return sum;
}

void TestMatMulPacked(int64_t m, int64_t n, int64_t k) {
  const Operand a(Layout::RowMajor, m, k);
  const Operand b(Layout::Transposed, k, n);
  const Guarded<float> packed(PackedWeightCount(k, n));
  PackWeights(b.matrix.data, 1, k, k, n, packed.begin());
  Expectation expected = {
      "", 1, m, n, MatMulPackedScratch(m, n), SumTolerance(k)};
  sprintf(expected.description, "MatMulPacked %ld x %ld x %ld", m, n, k);
  const auto run = [&](Env &env, int8_t *scratch, const AnyEpilogue &epilogue) {
    MatMulPacked(env, m, n, k, a.matrix.data, k, packed.begin(), scratch,
                 epilogue);
  };
  CheckKernel(expected, run, [&](int64_t, int64_t row, int64_t column) {
    return Dot(a, b, k, 0, row, column);
  });
  if (n % kPanelWidth == 0)
    CheckPlainEpilogues(expected, /*is_product=*/true, run);
}

// Weights that no cache holds are read in another order, to the same bits.
void TestOneStream(int64_t n, int64_t k) {
  const RandomFloats a(k), packed(PackedWeightCount(k, n));
  Expectation expected = {"", 1, 1, n, MatMulPackedScratch<int64_t>(1, n), 0};
  sprintf(expected.description, "One stream of %ld x %ld", n, k);
  const auto multiply = [&](Env &env, int8_t *scratch,
                            const AnyEpilogue &epilogue) {
    MatMulPacked(env, 1, n, k, a.begin(), k, packed.begin(), scratch, epilogue);
  };
  const auto stream = [&](Env &env, int8_t *scratch,
                          const AnyEpilogue &epilogue) {
    constexpr int64_t kReadBefore = int64_t(1) << 40;
    env.one_stream_bytes = kReadBefore;
    env.row_weight_bytes = kReadBefore;
    multiply(env, scratch, epilogue);
    CHECK(env.row_weight_bytes == kReadBefore + k * n * kFloatBytes, "%s",
          expected.description);
  };
  const Guarded<float> sums(n);
  Collect(expected, 1, multiply, sums);
  CheckKernel(expected, stream,
              [&](int64_t, int64_t, int64_t column) { return sums[column]; });
  if (n % kPanelWidth == 0)
    CheckPlainEpilogues(expected, /*is_product=*/true, stream);
}

void TestMatMul(int64_t m, int64_t n, int64_t k, Layout left, Layout right) {
  const Operand a(left, m, k);
  const Operand b(right, k, n);
  Expectation expected = {
      "", kBatches, m, n, MatMulScratch(m, n, k), SumTolerance(k)};
  sprintf(expected.description, "MatMul %ld x %ld x %ld, layouts %d and %d", m,
          n, k, int(left), int(right));
  const auto run = [&](Env &env, int8_t *scratch, const AnyEpilogue &epilogue) {
    MatMul(env, kBatch, m, n, k, a.matrix, b.matrix, scratch, epilogue);
  };
  CheckKernel(expected, run, [&](int64_t batch, int64_t row, int64_t column) {
    return Dot(a, b, k, batch, row, column);
  });
  if (left == right)
    CheckPlainEpilogues(expected, /*is_product=*/true, run);
}

// A causal mask, but for rows that each try one extreme.
float MaskedScore(float score, int64_t query, int64_t key) {
  switch (query) {
  case 1:
    return -INFINITY;
  case 2:
    return score - 3.4e38f;
  case 3:
    return key == 0 ? NAN : -INFINITY;
  case 4:
    return key == 0 ? INFINITY : score;
  case 5:
    return key % 2 ? 1000.0f : score;
  default:
    return key <= query + 3 ? score / 2 : -INFINITY;
  }
}

void TestAttention(int64_t queries, int64_t keys, int64_t depth,
                   int64_t value_depth, Layout layout, bool zero_empty_rows,
                   bool zero_nan_rows = false) {
  const Operand q(layout, queries, depth);
  // As a cache lies, and for few queries is read in place.
  const bool is_cache = layout == Layout::RowMajor && zero_empty_rows;
  const Operand k(is_cache ? Layout::Transposed : layout, depth, keys);
  const Operand v(layout, keys, value_depth);
  Expectation expected = {"",
                          kBatches,
                          queries,
                          value_depth,
                          AttentionScratch(keys, depth, value_depth),
                          3e-6};
  sprintf(expected.description,
          "Attention %ld x %ld, depths %ld and %ld, layout %d", queries, keys,
          depth, value_depth, int(layout));
  const auto mask = [](int64_t, int64_t row, int64_t rows, int64_t column,
                       int64_t columns, float *tile, int64_t stride) {
    for (int64_t i = 0; i < rows; ++i)
      for (int64_t j = 0; j < columns; ++j)
        tile[i * stride + j] =
            MaskedScore(tile[i * stride + j], row + i, column + j);
  };
  const Guarded<double> scores(keys);
  const auto exact = [&](int64_t batch, int64_t row, int64_t column) {
    double largest = -INFINITY;
    for (int64_t key = 0; key < keys; ++key) {
      if (column == 0)
        scores[key] =
            MaskedScore(float(Dot(q, k, depth, batch, row, key)), row, key);
      largest =
          scores[key] > largest || isnan(scores[key]) ? scores[key] : largest;
    }
    if (keys == 0 || (zero_empty_rows && largest == -INFINITY) ||
        (zero_nan_rows && !isfinite(largest)))
      return 0.0;
    double total = 0;
    double sum = 0;
    for (int64_t key = 0; key < keys; ++key) {
      const double weight = exp(scores[key] - largest);
      total += weight;
      sum += weight * v.At(batch, key, column);
    }
    return sum / total;
  };
  CheckKernel(
      expected,
      [&](Env &env, int8_t *scratch, Epilogue epilogue) {
        Attention(env, kBatch, queries, keys, depth, value_depth, q.matrix,
                  k.matrix, v.matrix, zero_empty_rows, zero_nan_rows,
                  /*probes=*/0, scratch, mask, epilogue);
      },
      exact);
}

// Skipping hidden keys must change no bit, and must spare their scores.
template <class Mask>
void TestHiddenKeys(const char *name, int64_t probes, double most_share,
                    Mask mask, float last_value = 0) {
  constexpr int64_t kLength = 333, kDepth = 8;
  const RandomFloats q(kLength * kDepth), k(kLength * kDepth),
      v(kLength * kDepth);
  v[kLength * kDepth - 1] = last_value;
  const Expectation expected = {"hidden keys",
                                1,
                                kLength,
                                kDepth,
                                AttentionScratch(kLength, kDepth, kDepth),
                                0};
  int64_t true_scores = 0;
  const auto scores = [&](int64_t, int64_t row, int64_t rows, int64_t column,
                          int64_t columns, float *tile, int64_t stride) {
    // A probe is the same for all queries.
    true_scores += tile[0] != tile[stride] ? rows * columns : 0;
    for (int64_t i = 0; i < rows; ++i)
      for (int64_t j = 0; j < columns; ++j)
        tile[i * stride + j] = mask(tile[i * stride + j], row + i, column + j);
  };
  const Guarded<float> all(kLength * kDepth), skipping(kLength * kDepth);
  for (const bool skips : {false, true}) {
    true_scores = 0;
    Collect(
        expected, 1,
        [&](Env &env, int8_t *scratch, Epilogue epilogue) {
          Attention(env, {{1, 1, 1}}, kLength, kLength, kDepth, kDepth,
                    {q.begin(), {}, kDepth, 1}, {k.begin(), {}, 1, kDepth},
                    {v.begin(), {}, kDepth, 1}, false, false,
                    skips ? probes : 0, scratch, scores, epilogue);
        },
        skips ? skipping : all);
  }
  for (int64_t i = 0; i < kLength * kDepth; ++i)
    CHECK(Same(all[i], skipping[i]), "%s: element %ld is %g, not %g", name, i,
          skipping[i], all[i]);
  CHECK(double(true_scores) <= most_share * kLength * kLength, "%s: %ld scores",
        name, true_scores);
}

void TestHiddenKeys() {
  const auto causal = [](float x, int64_t i, int64_t j) {
    return j <= i ? x : -INFINITY;
  };
  TestHiddenKeys("causal", 1, 0.6, causal);
  TestHiddenKeys("hidden NaN", 1, 1, causal, NAN);
  TestHiddenKeys("window", 1, 0.3, [](float x, int64_t i, int64_t j) {
    return x + (j <= i && j > i - 40 ? 0 : -3.4e38f);
  });
  TestHiddenKeys("falling", 2, 0.6, [](float x, int64_t i, int64_t j) {
    return (j <= i ? 0 : -1e4f) - x;
  });
  TestHiddenKeys("scores above the mask", 2, 1.6,
                 [](float x, int64_t i, int64_t j) {
                   return (j <= i ? 0 : -1e4f) - x * 1e4f;
                 });
  TestHiddenKeys("empty rows", 1, 0.7, [](float x, int64_t i, int64_t j) {
    return x + (j <= i && j > 50 ? 0 : -3.4e38f);
  });
  TestHiddenKeys("low rows", 1, 1.6, [](float x, int64_t i, int64_t j) {
    return x + (j <= i ? -1e3f : -1020);
  });
}

} // namespace

int main() {
  for (int64_t m = 0; m <= 13; ++m)
    for (const int64_t n : {0, 1, 17, 48, 64, 100})
      for (const int64_t k : {0, 1, 19})
        TestMatMulPacked(m, n, k);
  TestMatMulPacked(1, 300, 1100);
  TestMatMulPacked(31, 130, 769);
  TestMatMulPacked(301, 70, 130);
  TestMatMulPacked(289, 200, 7);
  TestMatMulPacked(31, 144, 769);
  TestMatMulPacked(9, 80, 400);
  TestMatMulPacked(301, 80, 24);
  for (const int64_t n : {1, 48, 100, 208})
    for (const int64_t k : {0, 1, 19, 1100})
      TestOneStream(n, k);

  for (const Layout left : kLayouts)
    for (const Layout right : kLayouts) {
      TestMatMul(1, 32, 20, left, right);
      TestMatMul(21, 67, 35, left, right);
      TestMatMul(150, 5, 3, left, right);
      TestMatMul(3, 18, 530, left, right);
      TestMatMul(2, 2, 0, left, right);
      TestMatMul(0, 2, 2, left, right);
    }

  for (const Layout layout : kLayouts)
    for (const bool zero_empty_rows : {false, true}) {
      TestAttention(1, 65, 64, 64, layout, zero_empty_rows);
      TestAttention(7, 37, 21, 83, layout, zero_empty_rows, true);
      TestAttention(16, 16, 32, 32, layout, zero_empty_rows);
      TestAttention(49, 49, 7, 70, layout, zero_empty_rows);
      TestAttention(30, 130, 16, 3, layout, zero_empty_rows);
      TestAttention(30, 49, 8, 8, layout, zero_empty_rows, true);
      TestAttention(7, 0, 4, 4, layout, zero_empty_rows);
      TestAttention(7, 3, 0, 4, layout, zero_empty_rows);
      TestAttention(0, 3, 4, 4, layout, zero_empty_rows);
    }
  TestHiddenKeys();
  return ExitStatus();
}
