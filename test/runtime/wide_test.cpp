// Vectors of 64-bit lanes against their scalar twins, and tiles of any element.

#include "ingot_runtime/generated.h"
#include "ingot_runtime/kernels/vector/product/matmul_any.h"
#include "ingot_runtime/simd/vector/transpose.h"
#include "kernel_check.h"

#include <vector>

namespace {

constexpr double kDoubles[] = {
    0.0,          -0.0, 0.5,    -2.5,  1e-310, 1 + 0x1p-24 + 0x1p-50,
    2147483647.5, -3e9, 0x1p63, -1e19, 1e300,  INFINITY,
    -INFINITY,    NAN};
constexpr int64_t kLongs[] = {0,
                              1,
                              -1,
                              7,
                              INT32_MIN,
                              int64_t{1} << 32,
                              (int64_t{1} << 60) + (int64_t{1} << 36) + 1,
                              -(int64_t{1} << 53) - 1,
                              INT64_MIN,
                              INT64_MAX};

bool Equal(double a, double b) { return Same(a, b); }
bool Equal(int64_t a, int64_t b) { return a == b; }
bool Equal(int32_t a, int32_t b) { return a == b; }
bool Equal(bool a, bool b) { return a == b; }

// `x` in one lane, and 1 in the others.
template <class T>
auto Place(T x, int64_t lane) {
  T lanes[kLanes];
  for (int64_t i = 0; i < kLanes; ++i)
    lanes[i] = i == lane ? x : 1;
  return Load(lanes);
}

template <class T, class V>
T Pick(V v, int64_t lane) {
  T lanes[kLanes];
  Store(v, lanes);
  return lanes[lane];
}

template <class T>
T Pick(Mask m, int64_t lane) {
  return MaskBits(m) >> lane & 1;
}

#define CHECK_LANE(vector, scalar)                                             \
  CHECK(Equal(Pick<decltype(scalar)>(vector, lane), scalar),                   \
        "%g, %g in lane %ld", double(a), double(b), lane)
#define CHECK_TWINS(Op) CHECK_LANE(Op(x, y), Op(a, b))

template <class T>
void TestPair(T a, T b, int64_t lane) {
  const Wide<T> x = Place(a, lane), y = Place(b, lane);
  CHECK_TWINS(Add);
  CHECK_TWINS(Sub);
  CHECK_TWINS(Mul);
  CHECK_TWINS(Min);
  CHECK_TWINS(Max);
  CHECK_TWINS(Eq);
  CHECK_TWINS(Ne);
  CHECK_TWINS(Lt);
  CHECK_TWINS(Le);
  CHECK_TWINS(Gt);
  CHECK_TWINS(Ge);
  CHECK_LANE(Abs(x), Abs(a));
  CHECK_LANE(Neg(x), Neg(a));
  CHECK_LANE(Select(Lt(x, y), x, y), Select(a < b, a, b));
  CHECK_LANE(ToFloat(x), float(a));
  CHECK(Equal(ReduceMax(x), Max(a, T(1))) &&
            Equal(ReduceMin(x), Min(a, T(1))) && Equal(ReduceMul(x), a),
        "%g", double(a));
  if constexpr (T(0.5) == 0) {
    CHECK_TWINS(Xor);
    CHECK_LANE(ToDouble(x), double(a));
    CHECK_LANE(ToInt(x), int32_t(a));
    CHECK_LANE(ToLong(ToInt(x)), int64_t{int32_t(a)});
  } else {
    CHECK_TWINS(Div);
    CHECK_LANE(Sqrt(x), Sqrt(a));
    CHECK_LANE(ToInt(x), FloatToInt<int32_t>(a));
    CHECK_LANE(ToLong(x), FloatToInt<int64_t>(a));
    CHECK_LANE(ToLong(ToFloat(x)), FloatToInt<int64_t>(float(a)));
  }
}

void TestExp() {
  std::vector<double> arguments(std::begin(kDoubles), std::end(kDoubles));
  for (int i = -80000; i < 80000; ++i)
    arguments.push_back(i * 0.0094);
  for (const double x : arguments) {
    const auto got = Pick<double>(Exp(Splat(x)), 0);
    const double want = exp(x), ulp = want - nextafter(want, 0);
    CHECK(Same(got, want) || fabs(got - want) <= 2 * ulp, "%a gives %a", x,
          got);
  }
}

template <class T>
void TestTails() {
  for (int64_t n = 1; n <= kLanes; ++n) {
    const Guarded<T> from(n), to(n);
    for (int64_t i = 0; i < n; ++i)
      from[i] = T(i + 1);
    const Wide<T> v = LoadFirst(from.begin(), n);
    StoreFirst(v, to.begin(), n);
    CHECK(ReduceAdd(v) * 2 == T(n * (n + 1)) && to[n - 1] == T(n), "%ld lanes",
          n);
  }
}

template <class T>
void TestTranspose(int64_t rows, int64_t columns, int64_t in_gap,
                   int64_t out_gap) {
  const int64_t in_stride = columns + in_gap, out_stride = rows + out_gap;
  const Guarded<T> in(rows * in_stride - in_gap),
      out(columns * out_stride - out_gap);
  for (int64_t i = 0; i < in.end() - in.begin(); ++i)
    in[i] = T(i % 251 + 1);
  TransposeTile(in.begin(), in_stride, rows, columns, out.begin(), out_stride);
  for (int64_t i = 0; i < out.end() - out.begin(); ++i) {
    const int64_t row = i % out_stride;
    CHECK(out[i] == (row < rows ? in[row * in_stride + i / out_stride] : T()),
          "%ld x %ld of %zu bytes: element %ld", rows, columns, sizeof(T), i);
  }
}

// The operands are whole numbers, so every sum is exact.
template <class T>
void TestProduct(int64_t m, int64_t n, int64_t k, bool is_transposed) {
  const Guarded<T> a(2 * m * k), b(k * n), c(2 * m * n);
  for (const Guarded<T> *operand : {&a, &b})
    for (T &x : *operand)
      x = T((&x - operand->begin()) * 7 % 23 - 11);
  const MatrixOf<T> left = {
      a.begin(), {0, 0, m * k}, is_transposed ? 1 : k, is_transposed ? m : 1};
  const MatrixOf<T> right = {
      b.begin(), {}, is_transposed ? 1 : n, is_transposed ? k : 1};
  Env env;
  env.threads = 3;
  const Guarded<int8_t> scratch(env.threads * MatMulAnyScratch(m, n, k));
  MatMulAny(env, {{1, 1, 2}}, m, n, k, left, right, scratch.begin(),
            [&](int64_t batch, int64_t row, int64_t rows, int64_t column,
                int64_t columns, const T *tile, int64_t stride) {
              for (int64_t i = 0; i < rows * columns; ++i)
                c[(batch * m + row + i / columns) * n + column + i % columns] +=
                    tile[i / columns * stride + i % columns];
            });
  for (int64_t i = 0; i < 2 * m * n; ++i) {
    T sum = 0;
    for (int64_t j = 0; j < k; ++j)
      sum += a[i / n / m * m * k + i / n % m * left.row_stride +
               j * left.column_stride] *
             b[j * right.row_stride + i % n * right.column_stride];
    CHECK(c[i] == sum, "%ld x %ld x %ld: element %ld", m, n, k, i);
  }
}

} // namespace

int main() {
  for (int64_t lane = 0; lane < kLanes; ++lane) {
    for (const double a : kDoubles)
      for (const double b : kDoubles)
        TestPair(a, b, lane);
    for (const int64_t a : kLongs)
      for (const int64_t b : kLongs)
        TestPair(a, b, lane);
  }
  TestExp();
  TestTails<double>();
  TestTails<int64_t>();

  for (const int64_t rows : {1, 2, 3, 4, 5, 9, 16, 17, 41})
    for (const int64_t columns : {1, 2, 3, 4, 7, 13, 16, 35})
      for (const int64_t gap : {0, 1, 2}) {
        TestTranspose<int8_t>(rows, columns, gap, gap / 2);
        TestTranspose<int16_t>(rows, columns, gap, gap / 2);
        TestTranspose<float>(rows, columns, gap, gap / 2);
        TestTranspose<double>(rows, columns, gap, gap / 2);
      }

  for (const bool is_transposed : {false, true})
    for (const int64_t m : {1, 9, 150})
      for (const int64_t n : {3, 32, 83})
        for (const int64_t k : {0, 5, 300}) {
          TestProduct<double>(m, n, k, is_transposed);
          TestProduct<int32_t>(m, n, k, is_transposed);
          TestProduct<int64_t>(m, n, k, is_transposed);
        }
  return ExitStatus();
}
