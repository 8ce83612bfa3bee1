// The integer kernels against plain loops. Their sums are exact.

#include "conv_problem.h"
#include "ingot_runtime/kernels/vector/integer/integer_conv.h"
#include "ingot_runtime/kernels/vector/integer/integer_depthwise.h"
#include "ingot_runtime/kernels/vector/integer/integer_packing.h"
#include "ingot_runtime/kernels/vector/integer/integer_product.h"

#include <vector>

namespace {

struct Format {
  bool is_signed;
  int32_t zero;
  // With 128 most pairs of weights overflow 16 bits, and with 40 none does. The
  // smaller they are, the longer the chains of lines.
  float largest_weight;
};

// Turns the operands of a problem into whole numbers, and keeps their bytes.
struct Quantized {
  Quantized(const Problem &p, Format format)
      : x(p.x.end() - p.x.begin()), w(p.k * p.shape.out_channels),
        packed(PackedIntegerBytes(p.k, p.shape.out_channels)),
        activations{x.begin(), format.zero, format.is_signed} {
    for (int64_t i = 0; i < x.end() - x.begin(); ++i) {
      const int value =
          int(floorf(p.x[i] * 127.9f)) + (format.is_signed ? 0 : 128);
      x[i] = int8_t(value);
      p.x[i] = float(value - format.zero);
    }
    for (int64_t i = 0; i < w.end() - w.begin(); ++i) {
      w[i] = int8_t(floorf(p.w[i] * (format.largest_weight - 0.1f)));
      p.w[i] = w[i];
    }
    PackIntegerWeights(w.begin(), p.k, p.shape.out_channels, packed.begin());
  }

  Guarded<int8_t> x, w, packed;
  Activations activations;
};

// All sums here are below 2^24, and so are exact as floats too.
template <class Run>
void Check(const Problem &p, const char *name, int64_t scratch, Run run) {
  p.Check(name, scratch, 0, [&](Env &env, int8_t *room, Epilogue epilogue) {
    run(env, room,
        [&](int64_t batch, int64_t row, int64_t rows, int64_t column,
            int64_t columns, int32_t *tile, int64_t stride) {
          std::vector<float> sums(rows * stride);
          for (int64_t i = 0; i < rows; ++i)
            for (int64_t j = 0; j < columns; ++j)
              sums[i * stride + j] = float(tile[i * stride + j]);
          epilogue(batch, row, rows, column, columns, sums.data(), stride);
        });
  });
}

void TestProduct(int64_t m, int64_t n, int64_t k, Format format) {
  const Problem p(1, m, k, n, {1, 1, 1, 1, 0}, 1);
  const Quantized q(p, format);
  Check(p, "IntegerMatMul", IntegerProductScratch(p.pixels, n, k),
        [&](Env &env, int8_t *scratch, IntegerEpilogue epilogue) {
          IntegerMatMul(env, p.pixels, n, k, q.activations, k, q.packed.begin(),
                        scratch, epilogue);
        });
}

void TestConv(int64_t channels, int64_t n, Window window, Format format) {
  const Problem p(7, 9, channels, n, window, 1);
  const Quantized q(p, format);
  Check(p, "IntegerConv", IntegerProductScratch(p.pixels, n, p.k),
        [&](Env &env, int8_t *scratch, IntegerEpilogue epilogue) {
          IntegerConv(env, p.shape, q.activations, q.packed.begin(), scratch,
                      epilogue);
        });
}

void TestDepthwise(int64_t channels, Window window, Format format) {
  const Problem p(6, 11, channels, channels, window, channels);
  const Quantized q(p, format);
  Check(p, "IntegerDepthwise", ConvDepthwiseScratch(channels),
        [&](Env &env, int8_t *scratch, IntegerEpilogue epilogue) {
          IntegerDepthwise(env, p.shape, q.activations, q.w.begin(), scratch,
                           epilogue);
        });
}

} // namespace

int main() {
  for (const Format format :
       {Format{false, 0, 128}, Format{false, 255, 40}, Format{true, -128, 128},
        Format{true, 0, 75}, Format{false, 3, 26}, Format{true, 9, 16}}) {
    for (const int64_t m : {0, 1, 4, 7, 80})
      for (const int64_t n : {1, 17, 80})
        for (const int64_t k : {1, 4, 13, 40, 150})
          TestProduct(m, n, k, format);
    for (const Window window : {Window{3, 3, 1, 1, 1}, Window{3, 3, 2, 1, 1},
                                Window{2, 5, 1, 2, 2}}) {
      TestConv(3, 20, window, format);
      TestConv(36, 33, window, format);
      for (const int64_t channels : {2, 16, 70})
        TestDepthwise(channels, window, format);
    }
  }
  return ExitStatus();
}
