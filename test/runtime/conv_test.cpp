// The convolutions against plain loops in double precision.

#include "conv_problem.h"
#include "ingot_runtime/kernels/vector/conv/conv.h"
#include "ingot_runtime/kernels/vector/conv/conv_depthwise.h"
#include "ingot_runtime/kernels/vector/conv/conv_paired.h"
#include "ingot_runtime/kernels/vector/conv/conv_planar.h"
#include "ingot_runtime/kernels/vector/conv/conv_winograd.h"
#include "ingot_runtime/kernels/vector/conv/paired_layout.h"
#include "ingot_runtime/kernels/vector/conv/planar_layout.h"

#include <algorithm>
#include <vector>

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
  CheckPlainEpilogues(expected, /*is_product=*/true, run);
}

void TestDepthwise(int64_t height, int64_t width, int64_t channels,
                   Window window, ConvDepth depth = {}) {
  const Problem p(height, width, channels, channels, window, channels, depth);
  const auto run = [&](Env &env, int8_t *scratch, const AnyEpilogue &epilogue) {
    ConvDepthwise(env, p.shape, depth, p.x.begin(), p.w.begin(), scratch,
                  epilogue);
  };
  CheckPlainEpilogues(p.Check("ConvDepthwise", ConvDepthwiseScratch(channels),
                              SumTolerance(p.k), run),
                      /*is_product=*/false, run);
}

// The same input with its channels first.
Matrix MoveChannelsFirst(const Problem &p, float *moved) {
  const int64_t channels = p.shape.channels,
                plane = p.shape.height * p.shape.width;
  const int64_t volume = p.depth.size * plane;
  for (int64_t i = 0; i < 2 * volume * channels; ++i)
    moved[(i / channels / volume * channels + i % channels) * volume +
          i / channels % volume] = p.x[i];
  return {moved, {volume * channels, plane, p.shape.width}, 1, volume};
}

void TestPlanar(int64_t height, int64_t width, int64_t groups, int64_t chunk,
                int64_t channels, int64_t filters, Window window,
                ConvDepth depth = {}) {
  const int64_t n = groups * filters, all = groups * channels;
  const Problem p(height, width, all, n, window, groups, depth);
  const Guarded<float> moved(p.x.end() - p.x.begin());
  const Matrix channels_last = {
      p.x.begin(),
      {depth.size * height * width * all, height * width * all, width * all},
      all,
      1};
  const int64_t tap = channels * n;
  const Matrix w = {
      p.w.begin(),
      {window.height * window.width * tap, window.width * tap, tap},
      n,
      1};
  const int64_t floats = PlanarFloats(chunk * channels, chunk * filters,
                                      depth.taps * window.height * window.width,
                                      p.shape.out_height * p.shape.out_width);
  std::vector<float> sums(p.pixels * n);
  std::vector<int> visits(sums.size());
  for (const Matrix &x : {channels_last, MoveChannelsFirst(p, moved.begin())})
    p.Check("ConvPlanar", ConvPlanarScratch(floats, p.k), SumTolerance(p.k),
            [&](Env &env, int8_t *scratch, Epilogue epilogue) {
              visits.assign(sums.size(), 0);
              ConvPlanar(
                  env, p.shape, depth, groups, chunk, x, w, scratch,
                  [&](int64_t image, int64_t row, int64_t rows, int64_t column,
                      int64_t columns, const float *tile, int64_t stride) {
                    CHECK(columns == chunk * filters, "%ld columns", columns);
                    for (int64_t i = 0; i < rows * columns; ++i) {
                      const int64_t at =
                          (image * p.pixels / 2 + row + i % rows) * n + column +
                          i / rows;
                      sums.at(at) = tile[i / rows * stride + i % rows];
                      ++visits.at(at);
                    }
                  });
              for (const int count : visits)
                CHECK(count == 1, "%d visits", count);
              // Hands the sums on in the tiles that the check knows.
              std::vector<float> line(PadToPanels(n));
              for (int64_t pixel = 0; pixel < p.pixels; ++pixel) {
                std::copy_n(&sums[pixel * n], n, line.begin());
                epilogue(0, pixel, 1, 0, n, line.data(), 0);
              }
            });
}

// Unless `stray` is 0, it replaces a few inputs.
void TestPaired(int64_t height, int64_t width, int64_t channels, int64_t n,
                Window window, float stray = 0) {
  const Problem p(height, width, channels, n, window, 1);
  if (stray != 0)
    for (int64_t pixel = 0; pixel < 2 * height * width; pixel += 31)
      p.x[pixel * channels + pixel % channels] = stray;
  const PairedDepths depths(window.height, window.width, window.stride,
                            channels);
  const Guarded<float> packed(PackedWeightCount(depths.OfWeights(), n));
  PackPairedWeights(p.w.begin(), window.height, window.width, window.stride,
                    channels, n, packed.begin());
  const int64_t pairs = 2 * p.shape.out_height * ceilDiv(p.shape.out_width, 2);
  // A difference times a sum of weights is up to twice a plain product.
  p.Check("ConvPaired", ConvPairedScratch(pairs, depths.OfInputs()),
          2 * SumTolerance(p.k),
          [&](Env &env, int8_t *scratch, Epilogue epilogue) {
            ConvPaired(env, p.shape, p.x.begin(), packed.begin(), scratch,
                       epilogue);
          });
}

void TestWinograd(int64_t tile, int64_t height, int64_t width, int64_t channels,
                  int64_t n, int64_t pad, ConvDepth depth = {}) {
  const Problem p(height, width, channels, n, {3, 3, 1, 1, pad}, 1, depth);
  // The planes come after the taps within one.
  std::vector<float> w(p.k * n);
  const int64_t block = channels * n, all = depth.taps * channels;
  for (int64_t i = 0; i < p.k * n; ++i)
    w[(i / block % 9 * depth.taps + i / block / 9) * block + i % block] =
        p.w[i];
  // Beside these zeros, tiles are summed directly.
  if (depth.taps > 1)
    for (int64_t i = 0; i < depth.size * height * width * channels; ++i)
      p.x[i] *= i / channels % width < 4 ? 0 : 1;
  const Guarded<float> packed(WinogradWeightCount(tile, all, n));
  PackWinogradWeights(tile, w.data(), all, n, packed.begin());
  const int64_t tiles = p.shape.batch * depth.out_size *
                        ceilDiv(p.shape.out_height, tile) *
                        ceilDiv(p.shape.out_width, tile);
  // The larger tile's transforms magnify rounding errors.
  p.Check("ConvWinograd", ConvWinogradScratch(tile, tiles, all, n),
          SumTolerance(p.k) * (tile == 4 ? 4 : 1),
          [&](Env &env, int8_t *scratch, Epilogue epilogue) {
            ConvWinograd(env, p.shape, depth, tile, p.x.begin(), packed.begin(),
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
    TestPlanar(5, 7, 3, 1, 4, 37, window);
    TestPlanar(4, 3, 9, 3, 1, 8, window);
    TestPlanar(19, 150, 1, 1, 3, 1, window);
    TestPlanar(12, 21, 2, 2, 9, 2, window);
    TestPlanar(0, 3, 2, 2, 5, 3, window);
    TestPlanar(3, 3, 1, 1, 0, 3, window);
  }
  // Rows of taps that lie wholly in the padding, for some rows or for all.
  TestConv(8, 10, 7, 80, {3, 3, 1, 12, 12});
  TestConv(20, 9, 3, 20, {3, 3, 1, 8, 8});
  TestConv(2, 9, 3, 20, {2, 2, 1, 8, 9});
  TestConv(7, 6, 230, 5, {3, 3, 1, 1, 1});
  // Tiles that must shrink, taps that share no copy, and a long sum.
  TestPlanar(30, 70, 1, 1, 130, 3, {3, 3, 1, 1, 1});
  TestPlanar(20, 20, 1, 1, 5, 7, {3, 3, 1, 18, 18});
  TestPlanar(9, 40, 1, 1, 2, 5, {3, 5, 4, 6, 7});
  TestPlanar(1, 200, 1, 1, 40, 7, {1, 128, 1, 1, 0});

  for (const Window window :
       {Window{1, 2, 1, 1, 0}, Window{1, 3, 2, 1, 0}, Window{3, 3, 2, 1, 1},
        Window{1, 7, 1, 1, 3}, Window{2, 8, 3, 1, 4}}) {
    TestPaired(3, 21, 16, 70, window);
    TestPaired(2, 2, 32, 5, window);
    TestPaired(0, 8, 16, 16, window);
    for (const float stray : {INFINITY, NAN})
      TestPaired(3, 20, 16, 18, window, stray);
  }
  // Several blocks of pairs, of filters and of depth.
  TestPaired(1, 150, 16, 280, {1, 3, 1, 1, 0});
  TestPaired(1, 12, 272, 20, {1, 5, 1, 1, 0});

  for (const ConvDepth depth :
       {ConvDepth{4, 4, 3, 1, 1, 1}, ConvDepth{5, 3, 2, 2, 3, 2},
        ConvDepth{1, 5, 1, 1, 1, 2}}) {
    for (const Window window : {Window{1, 1, 1, 1, 0}, Window{3, 3, 2, 1, 1},
                                Window{2, 4, 1, 2, 3}}) {
      TestDepthwise(5, 31, 70, window, depth);
      TestPlanar(6, 18, 2, 2, 3, 5, window, depth);
    }
    TestWinograd(4, 7, 13, 21, 18, 1, depth);
    TestWinograd(2, 5, 9, 16, 16, 0, depth);
  }

  for (const int64_t tile : {2, 4})
    for (const int64_t pad : {0, 1, 2}) {
      TestWinograd(tile, 13, 22, 5, 18, pad);
      TestWinograd(tile, 5, 3, 33, 70, pad);
      TestWinograd(tile, 1, 1, 16, 16, pad);
      TestWinograd(tile, 4, 4, 0, 3, pad);
    }
  return ExitStatus();
}
