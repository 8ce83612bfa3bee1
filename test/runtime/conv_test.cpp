// The convolutions against plain loops in double precision.

#include "conv_problem.h"
#include "ingot_runtime/kernels/vector/conv/conv.h"
#include "ingot_runtime/kernels/vector/conv/conv_depthwise.h"
#include "ingot_runtime/kernels/vector/conv/conv_grouped.h"
#include "ingot_runtime/kernels/vector/conv/conv_winograd.h"

namespace {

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
