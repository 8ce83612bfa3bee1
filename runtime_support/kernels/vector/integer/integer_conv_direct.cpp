// A tile takes any pixels of a block, so those along one side of the image can
// share it, and skip the same taps: a sixth of all in a 7 x 7 image.

#include "ingot_runtime/kernels/vector/integer/integer_conv_direct.h"

#include "ingot_runtime/kernels/vector/conv/taps.h"
#include "ingot_runtime/kernels/vector/integer/integer_sums.h"
#include "ingot_runtime/kernels/vector/product/block.h"

namespace ingot_rt::INGOT_ISA {
namespace {

constexpr int64_t kMostTaps = 32;
// With fewer, finding a tap takes too much of its time.
constexpr int64_t kFewestChannels = 32;
// A tile of fewer pixels loses more than its skipped taps gain.
constexpr int64_t kFewestSidePixels = (kQuadTileRows + 2) / 2;

enum Side { kInner, kTop, kRight, kBottom, kLeft, kSides };

struct Window {
  // Of the first tap in the input, were it there.
  int64_t offset;
  // A bit for each tap that is not padding.
  uint32_t inside;
};

uint32_t MaskTaps(Taps rows, Taps columns, int64_t kernel_width) {
  uint64_t mask = 0;
  if (columns.begin < columns.end)
    for (int64_t i = rows.begin; i < rows.end; ++i)
      mask |= ((uint64_t{1} << columns.end) - (uint64_t{1} << columns.begin))
              << i * kernel_width;
  return static_cast<uint32_t>(mask);
}

// Each side gets one corner.
Side FindSide(const ConvShape &shape, Taps rows, Taps columns) {
  const bool is_right = columns.end < shape.kernel_width;
  const bool is_bottom = rows.end < shape.kernel_height;
  if (rows.begin > 0 && !is_right)
    return kTop;
  if (is_right && !is_bottom)
    return kRight;
  if (columns.begin > 0)
    return kLeft;
  return is_bottom ? kBottom : kInner;
}

// The windows of a block of output pixels.
struct Windows {
  // `shape` is a copy, which the stores cannot alias.
  void Find(const ConvShape shape, int64_t first, int64_t count) {
    for (int64_t &size : sizes)
      size = 0;
    const int64_t span = (shape.kernel_width - 1) * shape.dilation_w + 1;
    OutputPixel at(shape, first);
    for (int64_t pixel = 0, run; pixel < count; at.Advance(shape, run)) {
      const int64_t top = at.Top(shape), left = at.Left(shape);
      const Taps rows =
          TapsInside(top, shape.height, shape.kernel_height, shape.dilation_h);
      const Taps columns =
          TapsInside(left, shape.width, shape.kernel_width, shape.dilation_w);
      // Windows between the left and the right padding have the same taps.
      run = left >= 0 && left + span <= shape.width
                ? min((shape.width - span - left) / shape.stride_w + 1,
                      min(count - pixel, shape.out_width - at.column))
                : 1;
      Window window{((at.image * shape.height + top) * shape.width + left) *
                        shape.channels,
                    MaskTaps(rows, columns, shape.kernel_width)};
      const Side side = FindSide(shape, rows, columns);
      uint8_t *listed = pixels[side] + sizes[side];
      sizes[side] += run;
      INGOT_NO_UNROLL
      for (const int64_t end = pixel + run; pixel < end; ++pixel) {
        all[pixel] = window;
        window.offset += shape.stride_w * shape.channels;
        *listed++ = static_cast<uint8_t>(pixel);
      }
    }
    for (int side = kTop; side < kSides; ++side)
      while (sizes[side] > 0 && sizes[side] < kFewestSidePixels)
        pixels[kInner][sizes[kInner]++] = pixels[side][--sizes[side]];
  }

  Window all[kIntegerBlockRows];
  // For each side, indices of `all` and their number.
  uint8_t pixels[kSides][kIntegerBlockRows];
  int64_t sizes[kSides];
};
static_assert(kIntegerBlockRows <= 256);

struct Input {
  Activations x;
  int64_t channels, taps;
  // From a window's first tap to each.
  int64_t tap_offsets[kMostTaps];
};

struct Tile {
  template <int Rows, int Panels>
  INGOT_NOINLINE void Multiply() const {
    const QuadPanels weights = b;
    const int64_t quads = input.channels / kQuad;
    // Padding holds the zero point, and adds nothing only if that is 0.
    uint32_t wanted = input.x.zero == 0 ? 0 : ~uint32_t{0};
    INGOT_UNROLL
    for (int row = 0; row < Rows; ++row)
      wanted |= windows[pixels[row]].inside;

    IntegerSums<Rows, Panels> sums(weights, input.x.zero);
    INGOT_NO_UNROLL
    for (int64_t tap = 0; tap < input.taps; ++tap) {
      if (!(wanted >> tap & 1))
        continue;
      const int8_t *a[Rows];
      INGOT_UNROLL
      for (int row = 0; row < Rows; ++row) {
        const Window &window = windows[pixels[row]];
        a[row] = window.inside >> tap & 1
                     ? input.x.data + (window.offset + input.tap_offsets[tap])
                     : padding;
      }
      sums.AddLines(weights, tap * quads, quads,
                    [&](int row) { return a[row]; });
    }
    sums.StoreRows([&](int row) { return c + pixels[row] * c_stride; });
  }

  const Input &input;
  const int8_t *padding;
  const Window *windows;
  const uint8_t *pixels;
  QuadPanels b;
  int32_t *c;
  int64_t c_stride;
};

// Multiplies all windows by one block of columns.
void MultiplyBlock(const Tile &block, const Windows &windows, int64_t panels) {
  int64_t pass = 0;
  for (int64_t panel = 0; panel < panels; panel += kQuadTilePanels) {
    for (int side = 0; side < kSides; ++side) {
      const int64_t size = windows.sizes[side];
      for (int64_t first = 0, count; first < size; first += count) {
        count = NextTileRows(size - first, kQuadTileRows);
        Tile tile = block;
        tile.pixels = windows.pixels[side] + first;
        tile.b = block.b.ForTile(panel, panels, pass++);
        tile.c += panel * kPanelWidth;
        MultiplyQuadTile(tile, count, panels - panel);
      }
    }
  }
}

} // namespace

INGOT_SHARED bool TryDirectIntegerConv(Env &env, const ConvShape &shape,
                                       Activations x, const int8_t *packed_w,
                                       int8_t *scratch,
                                       IntegerEpilogue epilogue) {
  const int64_t taps = shape.kernel_height * shape.kernel_width;
  const int64_t m = shape.batch * shape.out_height * shape.out_width;
  const int64_t n = shape.out_channels, k = taps * shape.channels;
  // Chains of lines come in no order. A block's sums, and a pixel of padding,
  // take the room of the gathered rows.
  if (kHasSmallQuads || x.is_signed != kDotTakesSigned || m == 0 || n == 0 ||
      taps > kMostTaps || shape.channels < kFewestChannels ||
      shape.channels % kQuad != 0 || k < kBlockColumns * kQuad)
    return false;

  Input input{x, shape.channels, taps, {}};
  for (int64_t tap = 0; tap < taps; ++tap)
    input.tap_offsets[tap] =
        (tap / shape.kernel_width * shape.dilation_h * shape.width +
         tap % shape.kernel_width * shape.dilation_w) *
        shape.channels;

  const Split rows(m, kIntegerBlockRows, kIntegerTileRows);
  const Split columns(n, kBlockColumns, kPanelWidth);
  const int64_t stride = PadToPanels(columns.size);
  const auto run = [&](int64_t begin, int64_t end, int64_t slot) {
    int8_t *own = scratch + slot * IntegerProductScratch(m, n, k);
    int32_t *sums = At<int32_t>(own, 0);
    int8_t *padding = own + rows.size * stride * kQuad;
    INGOT_C(memset)(padding, x.zero, static_cast<size_t>(shape.channels));
    Windows windows;
    for (int64_t item = begin; item < end; ++item) {
      const int64_t part = item / columns.count, across = item % columns.count;
      const int64_t row = rows.Begin(part), count = rows.Size(part);
      const int64_t column = columns.Begin(across);
      if (item == begin || across == 0)
        windows.Find(shape, row, count);
      const QuadPanels b{packed_w + PackedIntegerBytes(k, column),
                         IntegerPanelBytes(k)};
      MultiplyBlock({input, padding, windows.all, nullptr, b, sums, stride},
                    windows, ceilDiv(columns.Size(across), kPanelWidth));
      for (int64_t i = 0; i < count; i += kIntegerTileRows)
        epilogue(0, row + i, min(kIntegerTileRows, count - i), column,
                 columns.Size(across), sums + i * stride, stride);
    }
  };
  ParallelFor(env, rows.count * columns.count,
              ProductCost(rows.size, columns.size, k / 2), run);
  return true;
}

} // namespace ingot_rt::INGOT_ISA
