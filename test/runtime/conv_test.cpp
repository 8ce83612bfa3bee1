// The convolutions against plain loops in double precision.

#include "kernel_check.h"

namespace {

struct Window {
  int64_t height, width, stride, dilation, pad;
};

struct Problem {
  Problem(int64_t height, int64_t width, int64_t channels, int64_t out_channels,
          Window window, int64_t groups)
      : shape{2,
              height,
              width,
              channels,
              OutSize(height, window.height, window),
              OutSize(width, window.width, window),
              out_channels,
              window.height,
              window.width,
              window.stride,
              window.stride,
              window.dilation,
              window.dilation,
              window.pad,
              window.pad},
        groups(groups), pixels(2 * shape.out_height * shape.out_width),
        k(window.height * window.width * channels / groups),
        x(2 * height * width * channels), w(k * out_channels) {}

  static int64_t OutSize(int64_t size, int64_t taps, Window window) {
    const int64_t room = size + 2 * window.pad - (taps - 1) * window.dilation;
    return ceilDiv(max(room, 0), window.stride);
  }

  double Exact(int64_t pixel, int64_t out_channel) const {
    const int64_t image = pixel / shape.out_width / shape.out_height;
    const int64_t top =
        pixel / shape.out_width % shape.out_height * shape.stride_h -
        shape.pad_top;
    const int64_t left =
        pixel % shape.out_width * shape.stride_w - shape.pad_left;
    double sum = 0;
    for (int64_t i = 0; i < k; ++i) {
      const int64_t channels = shape.channels / groups, tap = i / channels;
      const int64_t channel =
          out_channel * groups / shape.out_channels * channels + i % channels;
      const int64_t row = top + tap / shape.kernel_width * shape.dilation_h;
      const int64_t column = left + tap % shape.kernel_width * shape.dilation_w;
      if (row >= 0 && row < shape.height && column >= 0 && column < shape.width)
        sum += double(w[i * shape.out_channels + out_channel]) *
               x[((image * shape.height + row) * shape.width + column) *
                     shape.channels +
                 channel];
    }
    return sum;
  }

  template <class Run>
  Expectation Check(const char *name, int64_t scratch_bytes, double tolerance,
                    Run run) const {
    Expectation expected = {
        "", 1, pixels, shape.out_channels, scratch_bytes, tolerance};
    sprintf(expected.description, "%s of %ld x %ld x %ld by %ld x %ld", name,
            shape.height, shape.width, shape.channels, shape.kernel_height,
            shape.kernel_width);
    CheckKernel(expected, run, [&](int64_t, int64_t row, int64_t column) {
      return Exact(row, column);
    });
    return expected;
  }

  ConvShape shape;
  int64_t groups, pixels, k;
  RandomFloats x, w;
};

void TestConv(int64_t height, int64_t width, int64_t channels, int64_t n,
              Window window) {
  const Problem p(height, width, channels, n, window, 1);
  const Guarded<float> packed(PackedWeightCount(p.k, n));
  PackWeights(p.w.begin(), n, 1, p.k, n, packed.begin());
  const auto run = [&](Env &env, int8_t *scratch, const AnyEpilogue &epilogue) {
    Conv(env, p.shape, p.x.begin(), packed.begin(), scratch, epilogue);
  };
  const Expectation expected =
      p.Check("Conv", ConvScratch(p.pixels, n, p.k), SumTolerance(p.k), run);
  if (n % kPanelWidth == 0)
    CheckPlainEpilogues(expected, /*is_product=*/true, run);
}

void TestDepthwise(int64_t height, int64_t width, int64_t channels,
                   Window window) {
  const Problem p(height, width, channels, channels, window, channels);
  const auto run = [&](Env &env, int8_t *scratch, const AnyEpilogue &epilogue) {
    ConvDepthwise(env, p.shape, p.x.begin(), p.w.begin(), scratch, epilogue);
  };
  CheckPlainEpilogues(p.Check("ConvDepthwise", ConvDepthwiseScratch(channels),
                              SumTolerance(p.k), run),
                      /*is_product=*/false, run);
}

void TestGrouped(int64_t height, int64_t width, int64_t groups,
                 int64_t channels, int64_t filters, Window window) {
  const int64_t n = groups * filters;
  const Problem p(height, width, groups * channels, n, window, groups);
  const int64_t count = PackedWeightCount(p.k, filters);
  const Guarded<float> packed(groups * count);
  for (int64_t i = 0; i < groups; ++i)
    PackWeights(p.w.begin() + i * filters, n, 1, p.k, filters,
                packed.begin() + i * count);
  p.Check("ConvGrouped",
          ConvGroupedScratch(window.height * window.width, p.shape.channels, n),
          SumTolerance(p.k), [&](Env &env, int8_t *scratch, Epilogue epilogue) {
            ConvGrouped(env, p.shape, groups, p.x.begin(), packed.begin(),
                        scratch, epilogue);
          });
}

void TestWinograd(int64_t tile, int64_t height, int64_t width, int64_t channels,
                  int64_t n, int64_t pad) {
  const Problem p(height, width, channels, n, {3, 3, 1, 1, pad}, 1);
  const Guarded<float> packed(WinogradWeightCount(tile, channels, n));
  PackWinogradWeights(tile, p.w.begin(), channels, n, packed.begin());
  const int64_t tiles = p.shape.batch * ceilDiv(p.shape.out_height, tile) *
                        ceilDiv(p.shape.out_width, tile);
  // The larger tile's transforms magnify rounding errors.
  p.Check("ConvWinograd", ConvWinogradScratch(tile, tiles, channels, n),
          SumTolerance(p.k) * (tile == 4 ? 4 : 1),
          [&](Env &env, int8_t *scratch, Epilogue epilogue) {
            ConvWinograd(env, p.shape, tile, p.x.begin(), packed.begin(),
                         scratch, epilogue);
          });
}

} // namespace

int main() {
  const Window windows[] = {{1, 1, 1, 1, 0}, {1, 1, 2, 1, 0}, {1, 1, 1, 1, 2},
                            {3, 3, 1, 1, 1}, {3, 3, 2, 1, 1}, {3, 3, 1, 2, 2},
                            {5, 5, 1, 1, 2}, {5, 5, 2, 1, 2}, {7, 7, 1, 1, 3},
                            {7, 7, 2, 1, 3}, {1, 4, 3, 1, 0}, {4, 12, 1, 1, 5}};
  for (const Window &window : windows) {
    TestConv(11, 10, 3, 20, window);
    TestConv(3, 4, 17, 70, window);
    TestConv(7, 9, 5, 80, window);
    TestConv(0, 4, 2, 2, window);
    TestConv(3, 3, 0, 2, window);
    TestDepthwise(6, 17, 35, window);
    TestDepthwise(2, 3, 270, window);
    TestDepthwise(0, 3, 1, window);
    TestDepthwise(3, 61, 9, window);
    TestDepthwise(9, 43, 16, window);
    TestGrouped(5, 7, 3, 4, 37, window);
    TestGrouped(4, 3, 9, 1, 8, window);
    TestGrouped(0, 3, 2, 5, 3, window);
  }
  TestConv(7, 6, 230, 5, {3, 3, 1, 1, 1});

  for (const int64_t tile : {2, 4})
    for (const int64_t pad : {0, 1, 2}) {
      TestWinograd(tile, 13, 22, 5, 18, pad);
      TestWinograd(tile, 5, 3, 33, 70, pad);
      TestWinograd(tile, 1, 1, 16, 16, pad);
      TestWinograd(tile, 4, 4, 0, 3, pad);
    }
  return ExitStatus();
}
