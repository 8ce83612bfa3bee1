// Float products for microcontrollers, whatever their weights are stored as.

#ifndef INGOT_KERNELS_SCALAR_FLOAT_SUMS_H
#define INGOT_KERNELS_SCALAR_FLOAT_SUMS_H

#include "ingot_runtime/kernels/scalar/helium.h"
#include "ingot_runtime/kernels/scalar/windows.h"
#include "ingot_runtime/simd/scalar.h"

namespace ingot_rt::INGOT_ISA {

// How to read weights of float32.
struct PlainWeights {
  using Stored = float;
  static INGOT_INLINE float Load(const float *w) { return *w; }
#if INGOT_HELIUM_FLOATS
  static INGOT_INLINE float32x4_t LoadFour(const float *w) {
    return vldrwq_f32(w);
  }
#endif
};

constexpr int kFloatColumns = 4;

// Sums `Rows` rows against `n` columns of `k` weights. At the right edge the
// last column is computed several times.
template <class Weights, int Rows>
INGOT_NOINLINE void MultiplyRows(const float *a, int a_stride,
                                 const typename Weights::Stored *b, int n,
                                 int k, float *c) {
  for (int column = 0; column < n; column += kFloatColumns) {
    const float *rows[Rows];
    const typename Weights::Stored *weights[kFloatColumns];
    // With 8 operands, these fit the 32 registers of an Arm floating-point
    // unit.
    float sums[Rows][kFloatColumns];
    INGOT_UNROLL
    for (int j = 0; j < kFloatColumns; ++j) {
      weights[j] = b + Min(column + j, n - 1) * k;
      INGOT_UNROLL
      for (int i = 0; i < Rows; ++i) {
        rows[i] = a + i * a_stride;
        sums[i][j] = 0;
      }
    }
#if INGOT_HELIUM_FLOATS
    static_assert(Rows == 1, "there are 8 vectors");
    float32x4_t parts[kFloatColumns];
    INGOT_UNROLL
    for (float32x4_t &part : parts)
      part = vdupq_n_f32(0);
    INGOT_ROLLED
    for (unsigned left = unsigned(k) / 4; left > 0; --left, rows[0] += 4) {
      const float32x4_t x = vldrwq_f32(rows[0]);
      INGOT_UNROLL
      for (int j = 0; j < kFloatColumns; ++j) {
        parts[j] = vfmaq_f32(parts[j], x, Weights::LoadFour(weights[j]));
        weights[j] += 4;
      }
    }
    INGOT_UNROLL
    for (int j = 0; j < kFloatColumns; ++j)
      sums[0][j] = (parts[j][0] + parts[j][1]) + (parts[j][2] + parts[j][3]);
#endif
    INGOT_ROLLED
    for (const float *end = a + k; rows[0] != end;) {
      float x[Rows];
      INGOT_UNROLL
      for (int i = 0; i < Rows; ++i)
        x[i] = *rows[i]++;
      INGOT_UNROLL
      for (int j = 0; j < kFloatColumns; ++j) {
        const float weight = Weights::Load(weights[j]++);
        INGOT_UNROLL
        for (int i = 0; i < Rows; ++i)
          sums[i][j] = MulAdd(x[i], weight, sums[i][j]);
      }
    }
    INGOT_UNROLL
    for (int j = 0; j < kFloatColumns; ++j) {
      float *out = c + Min(column + j, n - 1);
      INGOT_UNROLL
      for (int i = 0; i < Rows; ++i, out += n)
        *out = sums[i][j];
    }
  }
}

template <class Weights>
struct FloatColumns {
  void operator()(const float *a, int a_stride, int rows, int n, int k,
                  float *c) const {
    if constexpr (!INGOT_HELIUM_FLOATS)
      if (rows == scalar::kFloatRows)
        return MultiplyRows<Weights, scalar::kFloatRows>(a, a_stride, b, n, k,
                                                         c);
    for (int i = 0; i < rows; ++i)
      MultiplyRows<Weights, 1>(a + i * a_stride, 0, b, n, k, c + i * n);
  }

  const typename Weights::Stored *b;
};

// In both, `multiply` is called as FloatColumns is, for a few rows at a time.

template <class Multiply>
void MultiplyFloats(int m, int n, int k, const float *a, int a_stride,
                    const Multiply &multiply, int8_t *scratch,
                    Epilogue epilogue) {
  float *sums = At<float>(scratch, 0);
  for (int row = 0; row < m; row += scalar::kFloatRows) {
    const int rows = Min(m - row, scalar::kFloatRows);
    multiply(a + row * a_stride, a_stride, rows, n, k, sums);
    epilogue(0, row, rows, 0, n, sums, n);
  }
}

template <class Multiply>
void ConvolveFloats(const ConvShape &shape, const float *x,
                    const Multiply &multiply, int8_t *scratch,
                    Epilogue epilogue) {
  WindowWalk walk(shape);
  const int n = int(shape.out_channels), k = walk.taps * walk.channels;
  if (IsPointwise(shape))
    return MultiplyFloats(walk.pixels, n, k, x, k, multiply, scratch, epilogue);
  const auto copy = [](const float *from, int count, float *to) {
#if INGOT_HELIUM_FLOATS
    for (; from && count >= 4; count -= 4, from += 4, to += 4)
      vstrwq_f32(to, vldrwq_f32(from));
#endif
    for (const float *end = to + count; to != end; ++to)
      *to = from ? *from++ : 0;
  };
  float *sums = At<float>(scratch, 0);
  float *windows = sums + Min(walk.pixels, scalar::kFloatRows) * n;
  for (int row = 0; row < walk.pixels; row += scalar::kFloatRows) {
    const int rows = Min(walk.pixels - row, scalar::kFloatRows);
    for (int i = 0; i < rows; ++i)
      walk.Gather(x, windows + i * k, copy);
    multiply(windows, k, rows, n, k, sums);
    epilogue(0, row, rows, 0, n, sums, n);
  }
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_SCALAR_FLOAT_SUMS_H
