// 3 x 3 convolution by Winograd's method; layout.h has the points and the
// weights' transform. For one block of tiles at a time: transform the inputs,
// multiply them by the weights at each point, and transform the sums back.
//
// The transforms spread the rounding error of each input over all outputs of
// its tile. That is harmless only while every output's own window holds inputs
// of about that size. Any other tile, such as one with a NaN, a value that
// marks missing data or a window of zeros, keeps its pixels and is summed
// directly.

#include "ingot_runtime/kernels/vector/conv/conv_winograd.h"

#include "ingot_runtime/kernels/vector/product/block.h"
#include "ingot_runtime/simd/vector/memory.h"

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

// The inputs of one tile.
struct Patch {
  // These two are null in the padding.
  const float *Plane(int64_t tap) const {
    const int64_t z = front + tap * depth.dilation;
    return z >= 0 && z < depth.size
               ? image + z * shape.height * shape.width * shape.channels
               : nullptr;
  }
  const float *Pixel(int64_t tap, int64_t row, int64_t column) const {
    const int64_t y = top + row, x = left + column;
    return Plane(tap) && y >= 0 && y < shape.height && x >= 0 && x < shape.width
               ? Plane(tap) + (y * shape.width + x) * shape.channels
               : nullptr;
  }

  const ConvShape &shape;
  const ConvDepth &depth;
  const float *image;
  int64_t front, top, left;
};

bool IsAllZeros(const Patch &patch, int64_t side) {
  const int64_t channels = patch.shape.channels;
  for (int64_t i = 0; i < patch.depth.taps * side * side; ++i) {
    const float *pixel =
        patch.Pixel(i / side / side, i / side % side, i % side);
    for (int64_t c = 0; pixel && c < channels; c += kLanes)
      if (ReduceOr(Ne(LoadFirst(pixel + c, channels - c), Splat(0.0f))))
        return false;
  }
  return true;
}

// Leaves the sum of each of `Count` vectors in one lane of the first ones.
template <int Count, int LanesOfEach = kLanes>
INGOT_INLINE void SumEach(VF *v) {
  if constexpr (LanesOfEach > 1) {
    INGOT_UNROLL
    for (int i = 0; i < Count; i += 2) {
      const VF next = v[min(i + 1, Count - 1)];
      v[i / 2] = Add(EvenLanes(v[i], next), OddLanes(v[i], next));
    }
    SumEach<(Count + 1) / 2, LanesOfEach / 2>(v);
  }
}

// Takes the sum of the squares of each pixel, with each channel at its share of
// the weights. Errors add up as such squares do.
template <int Tile>
bool HidesErrors(const Patch &patch, const float *energies) {
  // A window usually holds a quarter of its patch or more, so errors stay
  // within 8 times their usual size.
  constexpr float kMostOverWindow = 256;
  float total = 0;
  float triples[Tile + 2][Tile];
  for (int i = 0; i < Tile + 2; ++i) {
    const float *row = energies + i * (Tile + 2);
    for (int j = 0; j < Tile; ++j)
      triples[i][j] = row[j] + row[j + 1] + row[j + 2];
    total += triples[i][0] + (Tile == 2 ? row[3] : triples[i][Tile - 1]);
  }
  // Squares may have underflowed.
  if (total < 0x1p-100f)
    return IsAllZeros(patch, Tile + 2);
  const ConvShape &shape = patch.shape;
  const int64_t rows = shape.out_height - shape.pad_top - patch.top;
  const int64_t columns = shape.out_width - shape.pad_left - patch.left;
  bool hides = total < 0x1p100f;
  for (int i = 0; i < Tile; ++i)
    for (int j = 0; j < Tile; ++j) {
      const float window =
          triples[i][j] + triples[i + 1][j] + triples[i + 2][j];
      hides &= i >= rows || j >= columns || window * kMostOverWindow >= total;
    }
  return hides;
}

// Transforms all channels of one plane, which may be null, and adds to the
// squares of its pixels. It writes whole vectors.
template <int Tile>
INGOT_INLINE void TransformPlane(const Patch &patch, const float *image,
                                 const float *shares, float *out,
                                 int64_t point_stride, VF *squares) {
  constexpr int kSide = Tile + 2;
  const int64_t channels = patch.shape.channels;
  const int64_t height = image ? patch.shape.height : 0;
  const int64_t width = patch.shape.width;
  const int64_t top = patch.top, left = patch.left;
  for (int64_t channel = 0; channel < channels; channel += kLanes) {
    const VF share = LoadFirst(shares + channel, channels - channel);
    VF rows[kSide][kSide];
    INGOT_NO_UNROLL
    for (int i = 0; i < kSide; ++i) {
      const int64_t y = top + i;
      const uint64_t columns = y >= 0 && y < height ? width : 0;
      VF line[kSide];
      INGOT_UNROLL
      for (int j = 0; j < kSide; ++j) {
        line[j] =
            static_cast<uint64_t>(left + j) < columns
                ? LoadFirst(image + (y * width + left + j) * channels + channel,
                            channels - channel)
                : Splat(0.0f);
        const VF weighted = Mul(line[j], share);
        VF &sum = squares[i * kSide + j];
        sum = MulAdd(weighted, weighted, sum);
      }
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

// Transforms all of a patch, and says whether the result is of use.
template <int Tile>
bool TransformPatch(const Patch &patch, const float *shares, float *out,
                    int64_t point_stride) {
  constexpr int kPixels = (Tile + 2) * (Tile + 2);
  VF squares[kPixels];
  for (VF &sum : squares)
    sum = Splat(0.0f);
  INGOT_NO_UNROLL
  for (int64_t tap = 0; tap < patch.depth.taps; ++tap) {
    const int64_t first = tap * patch.shape.channels;
    TransformPlane<Tile>(patch, patch.Plane(tap), shares + first, out + first,
                         point_stride, squares);
  }
  SumEach<kPixels>(squares);
  float energies[PadToPanels(int64_t{kPixels})];
  for (int i = 0; i < kPixels; i += kLanes)
    Store(squares[i / kLanes], energies + i);
  return HidesErrors<Tile>(patch, energies);
}

// Puts each pixel where the transform puts a point.
void CopyPatch(const Patch &patch, int64_t side, float *out,
               int64_t point_stride) {
  const int64_t channels = patch.shape.channels;
  for (int64_t i = 0; i < side * side; ++i, out += point_stride)
    for (int64_t tap = 0; tap < patch.depth.taps; ++tap) {
      const float *pixel = patch.Pixel(tap, i / side, i % side);
      INGOT_NO_UNROLL
      for (int64_t c = 0; c < channels; c += kLanes)
        Store(pixel ? LoadFirst(pixel + c, channels - c) : Splat(0.0f),
              out + tap * channels + c);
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

// Tiles that are transformed and multiplied together.
struct TileBlock {
  bool IsDirect(int64_t i) const { return (direct >> i & 1) != 0; }
  bool IsAllDirect() const { return direct == (uint32_t{1} << count) - 1; }

  int64_t first, count;
  // Bit i is set if tile i is summed directly.
  uint32_t direct;
};
static_assert(kWinogradTiles < 32);

class Winograd {
public:
  Winograd(const ConvShape &shape, const ConvDepth &depth, int64_t tile,
           const float *packed_w)
      : shape_(shape), depth_(depth), channels_(depth.taps * shape.channels),
        tile_(tile), down_(ceilDiv(shape.out_height, tile)),
        across_(ceilDiv(shape.out_width, tile)),
        width_(BlockWidth(shape.out_channels)),
        input_stride_(WinogradPointStride(Tiles(), channels_)),
        sum_stride_(WinogradPointStride(Tiles(), width_)), packed_w_(packed_w) {
  }

  int64_t Tiles() const {
    return shape_.batch * depth_.out_size * down_ * across_;
  }

  void UseScratch(float *scratch) {
    inputs_ = scratch;
    sums_ = inputs_ + WinogradPoints(tile_) * input_stride_;
    pixels_ = sums_ + WinogradPoints(tile_) * sum_stride_;
    direct_tiles_ = static_cast<uint32_t *>(
        static_cast<void *>(pixels_ + kWinogradRun * tile_ * tile_ * width_));
  }

  void TransformInputs(const float *x, int64_t first, int64_t count) const {
    const auto transform = tile_ == 2 ? TransformPatch<2> : TransformPatch<4>;
    const int64_t image_size =
        depth_.size * shape_.height * shape_.width * shape_.channels;
    const float *shares =
        packed_w_ + WinogradShareOffset(tile_, channels_, shape_.out_channels);
    uint32_t direct = 0;
    for (int64_t i = 0; i < count; ++i) {
      const Place place = PlaceOf(first + i);
      const Patch patch = {shape_,
                           depth_,
                           x + place.plane / depth_.out_size * image_size,
                           place.plane % depth_.out_size * depth_.stride -
                               depth_.pad,
                           place.top - shape_.pad_top,
                           place.left - shape_.pad_left};
      float *points = inputs_ + i * PadToPanels(channels_);
      if (INGOT_RARELY(!transform(patch, shares, points, input_stride_))) {
        CopyPatch(patch, tile_ + 2, points, input_stride_);
        direct |= uint32_t{1} << i;
      }
    }
    *direct_tiles_ = direct;
  }

  // The block whose inputs are in the scratch.
  TileBlock Prepared(int64_t first, int64_t count) const {
    return {first, count, *direct_tiles_};
  }

  void MultiplyPoints(int64_t count, int64_t column, int64_t columns) const {
    const int64_t k = channels_;
    const int64_t matrix = PackedWeightCount(k, shape_.out_channels);
    const int64_t points = WinogradPoints(tile_);
    const int64_t next_column =
        column + columns < shape_.out_channels ? column + columns : 0;
    for (int64_t point = 0; point < points; ++point) {
      const Panels b = PackedPanels(packed_w_ + point * matrix, k, column);
      Multiply(
          {count,
           columns,
           k,
           {inputs_ + point * input_stride_, PadToPanels(k)},
           b,
           sums_ + point * sum_stride_,
           width_,
           false,
           point + 1 < points ? b.data + matrix : packed_w_ + next_column * k});
    }
  }

  // Sums the pixels of tile `index` of the block, in the layout of `pixels_`.
  void SumDirectly(int64_t index, int64_t column, int64_t columns,
                   float *out) const {
    const int64_t k = channels_;
    const float *patch = inputs_ + index * PadToPanels(k);
    Panels b = PackedPanels(
        packed_w_ + WinogradDirectOffset(tile_, k, shape_.out_channels), 9 * k,
        column);
    for (int64_t tap = 0; tap < 9; ++tap, b.data += k * b.row_stride)
      for (int64_t row = 0; row < tile_; ++row) {
        const int64_t pixel = (row + tap / 3) * (tile_ + 2) + tap % 3;
        Multiply({tile_,
                  columns,
                  k,
                  {patch + pixel * input_stride_, input_stride_},
                  b,
                  out + row * kWinogradRun * tile_ * width_,
                  width_,
                  tap > 0});
      }
  }

  // Finishes tiles that lie side by side together, for longer rows of pixels.
  void Finish(const TileBlock &block, int64_t column, int64_t columns,
              Epilogue epilogue) const {
    const auto transform = tile_ == 2 ? TransformSums<2> : TransformSums<4>;
    for (int64_t done = 0; done < block.count;) {
      const Place place = PlaceOf(block.first + done);
      const int64_t pixels = min(min(block.count - done, kWinogradRun) * tile_,
                                 shape_.out_width - place.left);
      for (int64_t pixel = 0; pixel < pixels; pixel += tile_, ++done) {
        float *out = pixels_ + pixel * width_;
        if (INGOT_RARELY(block.IsDirect(done)))
          SumDirectly(done, column, columns, out);
        else
          transform(sums_ + done * width_, sum_stride_, columns, width_, out);
      }
      for (int64_t i = 0; i < min(tile_, shape_.out_height - place.top); ++i) {
        const int64_t row = place.plane * shape_.out_height + place.top + i;
        epilogue(0, row * shape_.out_width + place.left, pixels, column,
                 columns, pixels_ + i * kWinogradRun * tile_ * width_, width_);
      }
    }
  }

private:
  // A tile's first output pixel. Planes count through all images.
  struct Place {
    int64_t plane, top, left;
  };

  Place PlaceOf(int64_t index) const {
    return {index / across_ / down_, index / across_ % down_ * tile_,
            index % across_ * tile_};
  }

  const ConvShape &shape_;
  const ConvDepth &depth_;
  int64_t channels_; // Of all the planes of a window.
  int64_t tile_;
  int64_t down_, across_; // Tiles of a plane.
  int64_t width_;         // Of a row of sums or pixels.
  int64_t input_stride_, sum_stride_;
  const float *packed_w_;
  float *inputs_ = nullptr;
  float *sums_ = nullptr;
  float *pixels_ = nullptr;
  uint32_t *direct_tiles_ = nullptr;
};

} // namespace

INGOT_SHARED void ConvWinograd(Env &env, ConvShape shape, ConvDepth depth,
                               int64_t tile, const float *x,
                               const float *packed_w, int8_t *scratch,
                               Epilogue epilogue) {
  const Winograd shared(shape, depth, tile, packed_w);
  if (shared.Tiles() == 0 || shape.out_channels == 0)
    return;
  // Threads gain more from equal blocks than from whole register tiles.
  const Split tiles(shared.Tiles(), kWinogradTiles,
                    env.threads > 1 ? 1 : kRowGroup);
  const Split columns(shape.out_channels, kBlockColumns, kPanelWidth);
  const int64_t channels = depth.taps * shape.channels;
  const int64_t bytes =
      ConvWinogradScratch(tile, shared.Tiles(), channels, shape.out_channels);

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
      const TileBlock block = winograd.Prepared(first, count);
      if (!block.IsAllDirect())
        winograd.MultiplyPoints(count, columns.Begin(part), columns.Size(part));
      winograd.Finish(block, columns.Begin(part), columns.Size(part), epilogue);
    }
  };
  ParallelFor(env, tiles.count * columns.count,
              WinogradPoints(tile) *
                  ProductCost(tiles.size, columns.size, channels),
              run);
}

} // namespace ingot_rt::INGOT_ISA
