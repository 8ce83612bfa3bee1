// What the compiler and the tuned kernels must agree on: the layout of packed
// weights, and the size of scratch. Both are the same for all instruction sets.
//
// The functions are static because this header is compiled for several
// instruction sets, whose copies the linker must not merge.

#ifndef INGOT_KERNELS_COMMON_LAYOUT_H
#define INGOT_KERNELS_COMMON_LAYOUT_H

#include <stdint.h>

namespace ingot_rt {

// `Size` below is int64_t or a symbolic size, which has its own overloads.
static constexpr int64_t min(int64_t a, int64_t b) { return a < b ? a : b; }
static constexpr int64_t max(int64_t a, int64_t b) { return a < b ? b : a; }
static constexpr int64_t ceilDiv(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

// A packed k x n matrix is a sequence of panels, each k rows of this many
// columns; zeros fill the last one. A row of a panel is one cache line.
constexpr int64_t kPanelWidth = 16;

template <class Size>
static constexpr Size PadToPanels(Size n) {
  return ceilDiv(n, kPanelWidth) * kPanelWidth;
}

template <class Size>
static constexpr Size PackedWeightCount(Size k, Size n) {
  return k * PadToPanels(n);
}

static constexpr int64_t PackedIndex(int64_t k, int64_t row, int64_t column) {
  return (column / kPanelWidth * k + row) * kPanelWidth + column % kPanelWidth;
}

// Fills PackedWeightCount(k, n) floats of `out`.
static constexpr void PackWeights(const float *b, int64_t row_stride,
                                  int64_t column_stride, int64_t k, int64_t n,
                                  float *out) {
  for (int64_t first = 0; first < n; first += kPanelWidth)
    for (int64_t row = 0; row < k; ++row)
      for (int64_t column = first; column < first + kPanelWidth; ++column)
        *out++ = column < n ? b[row * row_stride + column * column_stride] : 0;
}

// Winograd's method computes tile x tile outputs of a 3 x 3 convolution with
// one product for each of (tile + 2)^2 points. A tile of 2 interpolates at 0,
// +-1 and infinity. A tile of 4 does so at 0, these two, their negatives and
// infinity, which loses fewer digits than the textbook's 1 and 2.
constexpr float kWinogradNear = 0.625f;
constexpr float kWinogradFar = 1.5f;

static constexpr int64_t WinogradPoints(int64_t tile) {
  return (tile + 2) * (tile + 2);
}

// The weights are one packed channels x out_channels matrix for each point.
// Then come those of the direct sum, packed as one matrix, and for each channel
// its largest weight, as a share of the largest of all.
static constexpr int64_t WinogradDirectOffset(int64_t tile, int64_t channels,
                                              int64_t out_channels) {
  return WinogradPoints(tile) * PackedWeightCount(channels, out_channels);
}

static constexpr int64_t WinogradShareOffset(int64_t tile, int64_t channels,
                                             int64_t out_channels) {
  return WinogradDirectOffset(tile, channels, out_channels) +
         PackedWeightCount(9 * channels, out_channels);
}

static constexpr int64_t WinogradWeightCount(int64_t tile, int64_t channels,
                                             int64_t out_channels) {
  return WinogradShareOffset(tile, channels, out_channels) +
         PadToPanels(channels);
}

static constexpr void FindChannelShares(const float *w, int64_t channels,
                                        int64_t out_channels, float *shares) {
  // A NaN shows through any weight, so no channel counts for nothing.
  constexpr float kLeastShare = 0x1p-20f;
  float largest = 0;
  for (int64_t channel = 0; channel < PadToPanels(channels); ++channel)
    shares[channel] = 0;
  for (int64_t i = 0; i < 9 * channels * out_channels; ++i) {
    const float size = w[i] < 0 ? -w[i] : w[i];
    float &share = shares[i / out_channels % channels];
    share = share < size ? size : share;
    largest = largest < size ? size : largest;
  }
  for (int64_t channel = 0; channel < channels; ++channel)
    shares[channel] = shares[channel] > largest * kLeastShare
                          ? shares[channel] / largest
                          : kLeastShare;
}

// Fills WinogradWeightCount floats of `out` from the dense weights `w`, which
// are 3 x 3 x channels x out_channels.
static constexpr void PackWinogradWeights(int64_t tile, const float *w,
                                          int64_t channels,
                                          int64_t out_channels, float *out) {
  // Row i evaluates three taps at point i, over the product of that point's
  // distances to the other finite ones.
  const int64_t side = tile + 2;
  const double near = tile == 2 ? 1 : kWinogradNear;
  const double points[] = {0, near, -near, kWinogradFar, -kWinogradFar};
  double transform[6][3] = {};
  transform[side - 1][2] = 1;
  for (int64_t i = 0; i < side - 1; ++i) {
    double distances = 1;
    for (int64_t j = 0; j < side - 1; ++j)
      distances *= i == j ? 1 : points[i] - points[j];
    transform[i][0] = 1 / distances;
    transform[i][1] = points[i] / distances;
    transform[i][2] = points[i] * points[i] / distances;
  }

  for (int64_t point = 0; point < side * side; ++point) {
    double factors[9] = {};
    for (int64_t tap = 0; tap < 9; ++tap)
      factors[tap] =
          transform[point / side][tap / 3] * transform[point % side][tap % 3];
    float *matrix = out + point * PackedWeightCount(channels, out_channels);
    for (int64_t row = 0; row < channels; ++row)
      for (int64_t column = 0; column < PadToPanels(out_channels); ++column) {
        double sum = 0;
        for (int64_t tap = 0; tap < 9 && column < out_channels; ++tap)
          sum +=
              factors[tap] * w[(tap * channels + row) * out_channels + column];
        matrix[PackedIndex(channels, row, column)] = static_cast<float>(sum);
      }
  }
  PackWeights(w, out_channels, 1, 9 * channels, out_channels,
              out + WinogradDirectOffset(tile, channels, out_channels));
  FindChannelShares(w, channels, out_channels,
                    out + WinogradShareOffset(tile, channels, out_channels));
}

// Products work on blocks of at most this size. A block of weights (128 KB),
// the next one and the rows that meet them share the second-level cache.
constexpr int64_t kBlockRows = 144;
constexpr int64_t kBlockColumns = 64;
constexpr int64_t kBlockDepth = 512;

// The size of each part but the last, if `total` is cut into the fewest parts
// of at most `limit`, evenly and at multiples of `unit`.
static constexpr int64_t PartSize(int64_t total, int64_t limit, int64_t unit) {
  if (total <= limit)
    return total;
  return min(ceilDiv(total, ceilDiv(total, limit) * unit) * unit, limit);
}

// Rows that are gathered before a product fill at most this many floats,
// unless that is too few rows to pay for reading the weights.
constexpr int64_t kGatheredFloats = 98304;
constexpr int64_t kMinGatheredRows = 54;

// A sum of up to this many products adds them one after the other. A longer one
// would lose its later terms' digits, so it adds up the sums of segments.
constexpr int64_t kLongestPlainSum = 4096;

constexpr int64_t kAttentionRows = 24;
constexpr int64_t kWinogradTiles = 30;
constexpr int64_t kWinogradRun = 4;
constexpr int64_t kDepthwisePixels = 28;
constexpr int64_t kDepthwiseLead = 6;

// The parts of scratch, in floats. Each is a multiple of 16.

template <class Size>
static constexpr Size BlockWidth(Size n) {
  return min(PadToPanels(n), kBlockColumns);
}

template <class Size>
static constexpr Size SumFloats(Size m, Size n) {
  return min(m, kBlockRows) * BlockWidth(n);
}

template <class Size>
static constexpr Size GatheredFloats(Size m, Size k) {
  return min(min(m, kBlockRows) * PadToPanels(k),
             max(PadToPanels(k) * kMinGatheredRows, kGatheredFloats));
}

// Bytes of scratch per thread. Each is a multiple of 64, and never shrinks when
// a size grows.

constexpr int64_t kFloatBytes = 4;

// What weights in quantised blocks add to the scratch of a product.
constexpr int64_t kWidenedDepth = 64;
constexpr int64_t kWidenedBytes = kWidenedDepth * kBlockColumns * kFloatBytes;

template <class Size>
static constexpr Size MatMulPackedScratch(Size m, Size n) {
  return SumFloats(m, n) * kFloatBytes;
}

// How much of each operand a thread copies, of a product that has no weights.
constexpr int64_t kCopiedRight = kLongestPlainSum * kBlockColumns;
constexpr int64_t kCopiedLeft = (2 * kBlockDepth + kPanelWidth) * kBlockRows;

// With a line to spare, so that the rows of a wide matrix share no cache set.
template <class Size>
static constexpr Size CopiedStride(Size k) {
  return PadToPanels(k) + kPanelWidth;
}

template <class Size>
static constexpr Size MatMulScratch(Size m, Size n, Size k) {
  return (SumFloats(m, n) + min(PadToPanels(k) * PadToPanels(n), kCopiedRight) +
          min(CopiedStride(k) * min(m, kBlockRows), kCopiedLeft)) *
         kFloatBytes;
}

// Elements have up to 8 bytes, so blocks are half as deep.
template <class Size>
static constexpr Size MatMulAnyScratch(Size m, Size n, Size k) {
  return (SumFloats(m, n) + min(k, kBlockDepth / 2) * BlockWidth(n)) * 8;
}

template <class Size>
static constexpr Size AttentionScratch(Size keys, Size depth,
                                       Size value_depth) {
  const Size row =
      PadToPanels(depth) + PadToPanels(keys) + PadToPanels(value_depth);
  return (PackedWeightCount(depth, keys) +
          PackedWeightCount(keys, value_depth) + row * kAttentionRows) *
         kFloatBytes;
}

template <class Size>
static constexpr Size WidenedCacheScratch(Size keys, Size depth,
                                          Size value_depth) {
  return PadToPanels(keys) * (depth + value_depth) * kFloatBytes;
}

// m counts the output pixels of all images, n is out_channels, and k is
// kernel_height * kernel_width * channels.
template <class Size>
static constexpr Size ConvScratch(Size m, Size n, Size k) {
  return (SumFloats(m, n) + GatheredFloats(m, k)) * kFloatBytes;
}

// The floats between the matrices of two points. The extra cache line keeps the
// points of one tile out of each other's cache sets.
template <class Size>
static constexpr Size WinogradPointStride(Size tiles, Size width) {
  return min(tiles, kWinogradTiles) * PadToPanels(width) + kPanelWidth;
}

// `tiles` is batch * ceilDiv(out_height, tile) * ceilDiv(out_width, tile).
template <class Size>
static constexpr Size ConvWinogradScratch(int64_t tile, Size tiles,
                                          Size channels, Size out_channels) {
  const Size width = BlockWidth(out_channels);
  const Size point =
      WinogradPointStride(tiles, channels) + WinogradPointStride(tiles, width);
  // The last cache line says which tiles are summed directly.
  return (point * WinogradPoints(tile) + width * (kWinogradRun * tile * tile) +
          kPanelWidth) *
         kFloatBytes;
}

template <class Size>
static constexpr Size ConvDepthwiseScratch(Size channels) {
  return BlockWidth(channels) *
         ((kDepthwiseLead + kDepthwisePixels) * kFloatBytes);
}

} // namespace ingot_rt

#endif // INGOT_KERNELS_COMMON_LAYOUT_H
