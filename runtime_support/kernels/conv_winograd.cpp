// 3 x 3 convolution by Winograd's method; layout.h has the points and the
// weights' transform. For one block of tiles at a time: transform the inputs,
// multiply them by the weights at each point, and transform the sums back.

#include "kernels/conv_winograd.h"

#include "kernels/block.h"
#include "simd/memory.h"

namespace ingot_rt::INGOT_ISA {
namespace {

constexpr float kNear2 = kWinogradNear * kWinogradNear;
constexpr float kFar2 = kWinogradFar * kWinogradFar;

INGOT_INLINE VF MulAdd(float factor, VF a, VF b) {
  return MulAdd(Splat(factor), a, b);
}

// Along one axis. Result i takes the inputs by the coefficients of the
// polynomial whose roots are the finite points other than point i.
INGOT_INLINE void TransformInput(const VF (&d)[4], VF (&out)[4]) {
  out[0] = Sub(d[2], d[0]);
  out[1] = Add(d[2], d[1]);
  out[2] = Sub(d[2], d[1]);
  out[3] = Sub(d[3], d[1]);
}

INGOT_INLINE void TransformInput(const VF (&d)[6], VF (&out)[6]) {
  const VF near_even = MulAdd(-kFar2, d[2], d[4]);
  const VF near_odd = MulAdd(-kFar2, d[1], d[3]);
  const VF far_even = MulAdd(-kNear2, d[2], d[4]);
  const VF far_odd = MulAdd(-kNear2, d[1], d[3]);
  out[0] = MulAdd(-kNear2, MulAdd(-kFar2, d[0], d[2]), near_even);
  out[1] = MulAdd(kWinogradNear, near_odd, near_even);
  out[2] = MulAdd(-kWinogradNear, near_odd, near_even);
  out[3] = MulAdd(kWinogradFar, far_odd, far_even);
  out[4] = MulAdd(-kWinogradFar, far_odd, far_even);
  out[5] = MulAdd(-kNear2, near_odd, MulAdd(-kFar2, d[3], d[5]));
}

// Along one axis. Result i takes each sum by its point to the power i.
INGOT_INLINE void TransformOutput(const VF (&s)[4], VF (&out)[2]) {
  out[0] = Add(s[0], Add(s[1], s[2]));
  out[1] = Add(Sub(s[1], s[2]), s[3]);
}

INGOT_INLINE void TransformOutput(const VF (&s)[6], VF (&out)[4]) {
  const VF near_even = Add(s[1], s[2]);
  const VF near_odd = Mul(Splat(kWinogradNear), Sub(s[1], s[2]));
  const VF far_even = Add(s[3], s[4]);
  const VF far_odd = Mul(Splat(kWinogradFar), Sub(s[3], s[4]));
  out[0] = Add(s[0], Add(near_even, far_even));
  out[1] = Add(near_odd, far_odd);
  out[2] = MulAdd(kNear2, near_even, Mul(Splat(kFar2), far_even));
  out[3] = MulAdd(kNear2, near_odd, MulAdd(kFar2, far_odd, s[5]));
}

// Transforms all channels of the patch at (top, left) of `image`.
template <int Tile>
void TransformPatch(const ConvShape &shape, const float *image, int64_t top,
                    int64_t left, float *out, int64_t point_stride) {
  constexpr int kSide = Tile + 2;
  const int64_t channels = shape.channels;
  const int64_t height = shape.height;
  const int64_t width = shape.width;
  for (int64_t channel = 0; channel < channels; channel += kLanes) {
    VF rows[kSide][kSide];
    INGOT_NO_UNROLL
    for (int i = 0; i < kSide; ++i) {
      const int64_t y = top + i;
      const uint64_t columns = y >= 0 && y < height ? width : 0;
      VF line[kSide];
      INGOT_UNROLL
      for (int j = 0; j < kSide; ++j)
        line[j] =
            static_cast<uint64_t>(left + j) < columns
                ? LoadFirst(image + (y * width + left + j) * channels + channel,
                            channels - channel)
                : Splat(0.0f);
      TransformInput(line, rows[i]);
    }
    INGOT_NO_UNROLL
    for (int j = 0; j < kSide; ++j) {
      VF line[kSide];
      VF points[kSide];
      INGOT_UNROLL
      for (int i = 0; i < kSide; ++i)
        line[i] = rows[i][j];
      TransformInput(line, points);
      INGOT_UNROLL
      for (int i = 0; i < kSide; ++i)
        Store(points[i], out + (i * kSide + j) * point_stride + channel);
    }
  }
}

// Turns the sums of one tile into Tile rows of Tile pixels, each `width` wide.
// The rows lie kWinogradRun tiles apart.
template <int Tile>
void TransformSums(const float *sums, int64_t point_stride, int64_t columns,
                   int64_t width, float *out) {
  constexpr int kSide = Tile + 2;
  for (int64_t column = 0; column < columns; column += kLanes) {
    VF rows[kSide][Tile];
    INGOT_UNROLL
    for (int i = 0; i < kSide; ++i) {
      VF line[kSide];
      INGOT_UNROLL
      for (int j = 0; j < kSide; ++j)
        line[j] = Load(sums + (i * kSide + j) * point_stride + column);
      TransformOutput(line, rows[i]);
    }
    INGOT_UNROLL
    for (int j = 0; j < Tile; ++j) {
      VF line[kSide];
      VF pixels[Tile];
      INGOT_UNROLL
      for (int i = 0; i < kSide; ++i)
        line[i] = rows[i][j];
      TransformOutput(line, pixels);
      INGOT_UNROLL
      for (int i = 0; i < Tile; ++i)
        Store(pixels[i], out + (i * kWinogradRun * Tile + j) * width + column);
    }
  }
}

class Winograd {
public:
  Winograd(const ConvShape &shape, int64_t tile)
      : shape_(shape), tile_(tile), down_(ceilDiv(shape.out_height, tile)),
        across_(ceilDiv(shape.out_width, tile)),
        width_(BlockWidth(shape.out_channels)),
        input_stride_(WinogradPointStride(Tiles(), shape.channels)),
        sum_stride_(WinogradPointStride(Tiles(), width_)) {}

  int64_t Tiles() const { return shape_.batch * down_ * across_; }

  void UseScratch(float *scratch) {
    inputs_ = scratch;
    sums_ = inputs_ + WinogradPoints(tile_) * input_stride_;
    pixels_ = sums_ + WinogradPoints(tile_) * sum_stride_;
  }

  void TransformInputs(const float *x, int64_t first, int64_t count) const {
    const auto transform = tile_ == 2 ? TransformPatch<2> : TransformPatch<4>;
    const int64_t image_size = shape_.height * shape_.width * shape_.channels;
    for (int64_t i = 0; i < count; ++i) {
      const Place place = PlaceOf(first + i);
      transform(shape_, x + place.image * image_size,
                place.top - shape_.pad_top, place.left - shape_.pad_left,
                inputs_ + i * PadToPanels(shape_.channels), input_stride_);
    }
  }

  void MultiplyPoints(const float *packed_w, int64_t count, int64_t column,
                      int64_t columns) const {
    const int64_t k = shape_.channels;
    const int64_t matrix = PackedWeightCount(k, shape_.out_channels);
    const int64_t points = WinogradPoints(tile_);
    const int64_t next_column =
        column + columns < shape_.out_channels ? column + columns : 0;
    for (int64_t point = 0; point < points; ++point) {
      const Panels b = PackedPanels(packed_w + point * matrix, k, column);
      Multiply(
          {count,
           columns,
           k,
           {inputs_ + point * input_stride_, PadToPanels(k)},
           b,
           sums_ + point * sum_stride_,
           width_,
           false,
           point + 1 < points ? b.data + matrix : packed_w + next_column * k});
    }
  }

  // Finishes tiles that lie side by side together, for longer rows of pixels.
  void Finish(int64_t first, int64_t count, int64_t column, int64_t columns,
              Epilogue epilogue) const {
    const auto transform = tile_ == 2 ? TransformSums<2> : TransformSums<4>;
    for (int64_t done = 0; done < count;) {
      const Place place = PlaceOf(first + done);
      const int64_t pixels = min(min(count - done, kWinogradRun) * tile_,
                                 shape_.out_width - place.left);
      for (int64_t pixel = 0; pixel < pixels; pixel += tile_, ++done)
        transform(sums_ + done * width_, sum_stride_, columns, width_,
                  pixels_ + pixel * width_);
      for (int64_t i = 0; i < min(tile_, shape_.out_height - place.top); ++i) {
        const int64_t row = place.image * shape_.out_height + place.top + i;
        epilogue(0, row * shape_.out_width + place.left, pixels, column,
                 columns, pixels_ + i * kWinogradRun * tile_ * width_, width_);
      }
    }
  }

private:
  // A tile's first output pixel.
  struct Place {
    int64_t image, top, left;
  };

  Place PlaceOf(int64_t index) const {
    return {index / across_ / down_, index / across_ % down_ * tile_,
            index % across_ * tile_};
  }

  const ConvShape &shape_;
  int64_t tile_;
  int64_t down_, across_; // Tiles of an image.
  int64_t width_;         // Of a row of sums or pixels.
  int64_t input_stride_, sum_stride_;
  float *inputs_ = nullptr;
  float *sums_ = nullptr;
  float *pixels_ = nullptr;
};

} // namespace

void ConvWinograd(Env &env, ConvShape shape, int64_t tile, const float *x,
                  const float *packed_w, int8_t *scratch, Epilogue epilogue) {
  const Winograd shared(shape, tile);
  if (shared.Tiles() == 0 || shape.out_channels == 0)
    return;
  // Threads gain more from equal blocks than from whole register tiles.
  const Split tiles(shared.Tiles(), kWinogradTiles,
                    env.threads > 1 ? 1 : kRowGroup);
  const Split columns(shape.out_channels, kBlockColumns, kPanelWidth);
  const int64_t bytes = ConvWinogradScratch(tile, shared.Tiles(),
                                            shape.channels, shape.out_channels);

  PreparedParts transformed(env.threads);
  const auto run = [&](int64_t begin, int64_t end, int64_t slot) {
    Winograd winograd = shared;
    winograd.UseScratch(ThreadScratch(scratch, bytes, slot));
    for (int64_t task = begin; task < end; ++task) {
      const int64_t first = tiles.Begin(task / columns.count);
      const int64_t count = tiles.Size(task / columns.count);
      const int64_t part = task % columns.count;
      if (transformed.Claim(slot, first))
        winograd.TransformInputs(x, first, count);
      winograd.MultiplyPoints(packed_w, count, columns.Begin(part),
                              columns.Size(part));
      winograd.Finish(first, count, columns.Begin(part), columns.Size(part),
                      epilogue);
    }
  };
  ParallelFor(env, tiles.count * columns.count,
              WinogradPoints(tile) *
                  ProductCost(tiles.size, columns.size, shape.channels),
              run);
}

} // namespace ingot_rt::INGOT_ISA
