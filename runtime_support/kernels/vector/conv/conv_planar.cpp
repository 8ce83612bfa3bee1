// The inputs of a tile of pixels are copied to a padded plane for each channel,
// in which every tap finds those of neighbouring pixels side by side. The rows
// of the tile are then one run of lanes, and the sums need no tests.

#include "ingot_runtime/kernels/vector/conv/conv_planar.h"

#include "ingot_runtime/kernels/vector/conv/planar_layout.h"
#include "ingot_runtime/kernels/vector/conv/taps.h"
#include "ingot_runtime/kernels/vector/product/tile.h"
#include "ingot_runtime/simd/vector/transpose.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// How a plane holds one axis. Taps whose positions differ by whole strides
// share a phase: a copy of every stride-th input, which they read at an offset.
struct Phases {
  // Taps share nothing if that takes less room, or makes a phase longer than
  // `longest`.
  Phases(int64_t taps, int64_t stride, int64_t dilation, int64_t outputs,
         int64_t longest) {
    while (count < taps && count * dilation % stride != 0)
      ++count;
    shift = count * dilation / stride;
    length = outputs + (taps - 1) / count * shift;
    if (length > longest || count * length > taps * outputs) {
      count = taps;
      length = outputs;
    }
  }

  int64_t PhaseOf(int64_t tap) const { return tap % count; }
  int64_t OffsetOf(int64_t tap) const { return tap / count * shift; }

  int64_t count = 1, shift, length;
};

// An odd number of cache lines, so that channels use all sets of a cache.
int64_t SpreadPitch(int64_t floats) {
  return PadToPanels(floats) | kPanelWidth;
}

Split SplitColumns(const ConvShape &shape, int64_t pixels) {
  // The more rows a tile has, the fewer inputs are copied for two tiles.
  const int64_t rows = shape.kernel_height == 1 ? 1 : min(shape.out_height, 8);
  return {shape.out_width,
          max(pixels / rows / kPanelWidth * kPanelWidth, kFewestPlanarPixels),
          kPanelWidth};
}

Split SplitRows(const ConvShape &shape, int64_t pixels, int64_t columns) {
  const bool fills_registers =
      shape.kernel_height == 1 && columns >= 4 * kFewestPlanarPixels;
  return {shape.out_height, fills_registers ? 1 : max(pixels / columns, 1)};
}

// Tiles of at most `pixels` pixels.
struct Tiling {
  Tiling(const ConvShape &shape, int64_t planes, int64_t pixels)
      : columns(SplitColumns(shape, pixels)),
        rows(SplitRows(shape, pixels, columns.size)),
        down(shape.kernel_height, shape.stride_h, shape.dilation_h, rows.size,
             INT64_MAX),
        // Lanes between two rows are wasted.
        across(shape.kernel_width, shape.stride_w, shape.dilation_w,
               columns.size, rows.size == 1 ? INT64_MAX : columns.size * 3 / 2),
        phase_floats(down.length * across.length),
        channel_floats(planes * down.count * across.count * phase_floats),
        channel_pitch(SpreadPitch(channel_floats + kPanelWidth)),
        sum_pitch(
            SpreadPitch(CountLanes(rows.size, columns.size) + kPanelWidth)) {}

  int64_t CountLanes(int64_t height, int64_t width) const {
    return (height - 1) * across.length + width;
  }

  int64_t PhaseStart(int64_t plane, int64_t row_phase,
                     int64_t column_phase) const {
    return ((plane * down.count + row_phase) * across.count + column_phase) *
           phase_floats;
  }

  Split columns, rows;
  Phases down, across;
  int64_t phase_floats, channel_floats, channel_pitch, sum_pitch;
};

// Where the two factors of a product lie.
struct Term {
  int64_t input, weight;
};

// Where the vectors of a tile of pixels start, in the planes and in the sums
// alike. They follow each other across the gaps between rows, unless there are
// fewer of them if each row has its own.
class Vectors {
public:
  Vectors(int64_t height, int64_t width, int64_t pitch)
      : count_(ceilDiv((height - 1) * pitch + width, kLanes)), per_row_(count_),
        pitch_(pitch) {
    if (height * ceilDiv(width, kLanes) < count_) {
      per_row_ = ceilDiv(width, kLanes);
      count_ = height * per_row_;
    }
  }

  int64_t CountLeft() const { return count_; }

  INGOT_INLINE int64_t TakeNext() {
    const int64_t start = row_ + column_ * kLanes;
    --count_;
    if (++column_ == per_row_) {
      column_ = 0;
      row_ += pitch_;
    }
    return start;
  }

private:
  int64_t count_, per_row_, pitch_, row_ = 0, column_ = 0;
};

constexpr int kTileVectors = kVectorRegisters > 16 ? 4 : 2;
constexpr int kTileFilters = kSumRegisters / kTileVectors;

// A tile of few filters has room for more vectors, and needs them to hide the
// latency of its sums.
constexpr int WideTileVectors(int64_t filters) {
  return filters == 1                  ? 8
         : 2 * filters <= kTileFilters ? 2 * kTileVectors
                                       : kTileVectors;
}

struct Sums {
  const float *inputs, *weights;
  int64_t filter_stride;
  const Term *first, *end;
  float *out;
  int64_t out_pitch;
  bool accumulates;
};

template <int Filters, int Count>
void SumTile(const Sums &shared_tile, const int64_t *shared_starts) {
  // Copies, which the stores cannot alias.
  const Sums tile = shared_tile;
  int64_t starts[Count];
  INGOT_UNROLL
  for (int v = 0; v < Count; ++v)
    starts[v] = shared_starts[v];
  VF sums[Filters][Count];
  ForEachSum(sums, [](VF &sum, int, int) { sum = Splat(0.0f); });
  INGOT_NO_UNROLL
  for (const Term *term = tile.first; term != tile.end; ++term) {
    const float *x = tile.inputs + term->input,
                *w = tile.weights + term->weight;
    ForEachSum(sums, [&](VF &sum, int filter, int lane) {
      sum = MulAdd(Splat(w[filter * tile.filter_stride]),
                   Load(x + starts[lane / kLanes]), sum);
    });
  }
  const auto place = [&](int filter, int lane) {
    return tile.out + filter * tile.out_pitch + starts[lane / kLanes];
  };
  if (INGOT_RARELY(tile.accumulates))
    ForEachSum(sums, [&](VF &sum, int filter, int lane) {
      sum = Add(sum, Load(place(filter, lane)));
    });
  ForEachSum(sums, [&](VF &sum, int filter, int lane) {
    Store(sum, place(filter, lane));
  });
}

// By filters and vectors, each less 1. The last column is for wide tiles.
struct SumTable {
  template <int Index = 0>
  constexpr void Fill() {
    constexpr int kFilters = Index / (kTileVectors + 1) + 1;
    constexpr int kColumn = Index % (kTileVectors + 1);
    entries[kFilters - 1][kColumn] = SumTile < kFilters,
                       kColumn < kTileVectors ? kColumn + 1
                                              : WideTileVectors(kFilters) > ;
    if constexpr (Index + 1 < kTileFilters * (kTileVectors + 1))
      Fill<Index + 1>();
  }

  constexpr SumTable() { Fill(); }

  void (*entries[kTileFilters][kTileVectors + 1])(const Sums &,
                                                  const int64_t *) = {};
};

constexpr SumTable kSumTiles;

// Asks for the next tile's inputs a little at a time. With channels first they
// are more streams than a processor follows.
constexpr int64_t kFollowedStreams = 4;
struct Lookahead {
  INGOT_INLINE void Step() {
    for (int64_t n = min(per_step, runs - done); n > 0; --n, ++done) {
      const uintptr_t run =
          address + (done / rows * channel_stride + done % rows * row_stride) *
                        kFloatBytes;
      INGOT_NO_UNROLL
      for (int64_t at = 0; at < bytes; at += kBufferAlignment)
        FetchLine<2>(run + at);
    }
  }

  uintptr_t address = 0;
  int64_t channel_stride = 0, row_stride = 0, rows = 0, bytes = 0;
  int64_t runs = 0, per_step = 0, done = 0;
};

// Sums the `filters` of one group.
void SumGroup(const Sums &all, int64_t filters, Vectors vectors,
              Lookahead &next) {
  const int64_t wide = WideTileVectors(filters);
  const int64_t depth = all.end - all.first;
  // A long sum adds up segments, about as many as each has terms.
  int64_t segment = depth <= kLongestPlainSum ? depth : kSegmentDepth;
  while (segment * segment < depth)
    segment *= 2;
  while (const int64_t left = vectors.CountLeft()) {
    const int64_t width =
        left >= wide ? wide : NextTileRows(left, kTileVectors);
    int64_t starts[WideTileVectors(1)];
    INGOT_NO_UNROLL
    for (int64_t v = 0; v < width; ++v)
      starts[v] = vectors.TakeNext();
    Sums tile = all;
    do {
      tile.end = tile.first + min(segment, all.end - tile.first);
      for (int64_t filter = 0, count = 0; filter < filters; filter += count) {
        count = NextTileRows(filters - filter, kTileFilters);
        next.Step();
        tile.weights = all.weights + filter * all.filter_stride;
        tile.out = all.out + filter * all.out_pitch;
        kSumTiles.entries[count - 1][min(width - 1, kTileVectors)](tile,
                                                                   starts);
      }
      tile.first = tile.end;
      tile.accumulates = true;
    } while (tile.first != all.end);
  }
}

// The last vector of a run overlaps the one before it.
template <int Step>
INGOT_INLINE void CopyRun(const float *from, int64_t count, float *to) {
  const auto copy = [&](int64_t i) {
    Store(LoadStrided(from + i * Step, Step, Splat(true)), to + i);
  };
  INGOT_NO_UNROLL
  for (int64_t i = 0; i < count - kLanes; i += kLanes)
    copy(i);
  copy(count - kLanes);
}

// Copies `count` pixels of a row, which lie `step` apart, to their planes.
INGOT_INLINE void CopyPixels(const float *from, int64_t step,
                             int64_t channel_stride, int64_t count,
                             int64_t channels, float *to, int64_t pitch) {
  if (channel_stride == 1 && step > 1)
    return TransposeTile(from, step, count, channels, to, pitch);
  INGOT_NO_UNROLL
  for (; channels > 0; --channels, from += channel_stride, to += pitch) {
    if (count >= kLanes && step == 1) {
      CopyRun<1>(from, count, to);
    } else if (count >= kLanes && step == 2) {
      CopyRun<2>(from, count, to);
    } else {
      INGOT_NO_UNROLL
      for (int64_t i = 0; i < count; ++i)
        to[i] = from[i * step];
    }
  }
}

// Moves rows that lie `pitch` apart up to each other.
INGOT_INLINE void CloseGaps(float *rows, int64_t height, int64_t width,
                            int64_t pitch) {
  INGOT_NO_UNROLL
  for (int64_t row = 1; row < height; ++row) {
    const float *from = rows + row * pitch;
    float *to = rows + row * width;
    // Whether a whole vector would run into the next row before that is moved.
    const bool is_tight = (row + 1) * (pitch - width) < kLanes;
    INGOT_NO_UNROLL
    for (int64_t i = 0; i < width; i += kLanes)
      StoreFirst(Load(from + i), to + i, is_tight ? width - i : kLanes);
  }
}

// The first output pixel of a tile.
struct Corner {
  int64_t image, plane, row, column;
};

struct Planes {
  void Clear(int64_t first) const {
    for (int64_t channel = 0; channel < channels; ++channel) {
      INGOT_NO_UNROLL
      for (int64_t i = first; i < tiling.channel_pitch; i += kLanes)
        Store(Splat(0.0f), data + channel * tiling.channel_pitch + i);
    }
  }

  // `x` starts at the first channel.
  void Fill(const Matrix &x, const Corner &corner) const {
    const Phases &down = tiling.down, &across = tiling.across;
    const int64_t front = corner.plane * depth.stride - depth.pad;
    const int64_t top = corner.row * shape.stride_h - shape.pad_top;
    const int64_t left = corner.column * shape.stride_w - shape.pad_left;
    const Taps planes =
        TapsInside(front, depth.size, depth.taps, depth.dilation);
    const bool is_inside = planes.end - planes.begin == depth.taps &&
                           top >= 0 && left >= 0 &&
                           top + (down.count - 1) * shape.dilation_h +
                                   (down.length - 1) * shape.stride_h <
                               shape.height &&
                           left + (across.count - 1) * shape.dilation_w +
                                   (across.length - 1) * shape.stride_w <
                               shape.width;
    // Spare lanes read past the end, where a stale denormal would slow them.
    Clear(is_inside ? tiling.channel_floats / kLanes * kLanes : 0);

    for (int64_t plane = planes.begin; plane < planes.end; ++plane)
      for (int64_t i = 0; i < down.count; ++i) {
        const int64_t y = top + i * shape.dilation_h;
        const Taps rows =
            TapsInside(y, shape.height, down.length, shape.stride_h);
        for (int64_t j = 0; j < across.count; ++j) {
          const int64_t first = left + j * shape.dilation_w;
          const Taps run =
              TapsInside(first, shape.width, across.length, shape.stride_w);
          const int64_t start =
              corner.image * x.batch_stride[0] +
              (front + plane * depth.dilation) * x.batch_stride[1] +
              (first + run.begin * shape.stride_w) * x.row_stride;
          float *to = data + tiling.PhaseStart(plane, i, j) + run.begin;
          for (int64_t row = rows.begin; row < rows.end && run.begin < run.end;
               ++row)
            CopyPixels(x.data + (start + (y + row * shape.stride_h) *
                                             x.batch_stride[2]),
                       shape.stride_w * x.row_stride, x.column_stride,
                       run.end - run.begin, channels, to + row * across.length,
                       tiling.channel_pitch);
        }
      }
  }

  // For the last plane of the window, over `steps` steps.
  Lookahead LookAhead(const Matrix &x, const Corner &corner,
                      int64_t steps) const {
    const auto inside = [](int64_t first, int64_t span, int64_t size) {
      return Taps{max(first, 0), min(first + span, size)};
    };
    const int64_t plane = corner.plane * depth.stride - depth.pad +
                          (depth.taps - 1) * depth.dilation;
    const Taps rows =
        inside(corner.row * shape.stride_h - shape.pad_top,
               (tiling.rows.size - 1) * shape.stride_h +
                   (shape.kernel_height - 1) * shape.dilation_h + 1,
               shape.height);
    const Taps run = inside(corner.column * shape.stride_w - shape.pad_left,
                            (tiling.columns.size - 1) * shape.stride_w +
                                (shape.kernel_width - 1) * shape.dilation_w + 1,
                            shape.width);
    const int64_t height = rows.end - rows.begin, width = run.end - run.begin;
    if (x.row_stride != 1 || plane >= depth.size || height <= 0 ||
        height * width > 2 * tiling.channel_floats)
      return {};
    const int64_t start = corner.image * x.batch_stride[0] +
                          plane * x.batch_stride[1] +
                          rows.begin * x.batch_stride[2] + run.begin;
    const bool is_one_run = width == x.batch_stride[2];
    const int64_t runs = is_one_run ? 1 : height;
    return {reinterpret_cast<uintptr_t>(x.data) +
                uintptr_t(start * kFloatBytes),
            x.column_stride,
            x.batch_stride[2],
            runs,
            ((is_one_run ? height : 1) * width + kPanelWidth - 1) * kFloatBytes,
            channels * runs,
            ceilDiv(channels * runs, steps)};
  }

  // Lists the terms of a sum over `count` channels, which lie `pitch` apart.
  void ListTerms(const Matrix &w, int64_t count, int64_t pitch,
                 Term *terms) const {
    Term *next = terms;
    for (int64_t plane = 0; count > 0 && plane < depth.taps; ++plane)
      for (int64_t i = 0; i < shape.kernel_height; ++i)
        for (int64_t j = 0; j < shape.kernel_width; ++j)
          *next++ = {tiling.PhaseStart(plane, tiling.down.PhaseOf(i),
                                       tiling.across.PhaseOf(j)) +
                         tiling.down.OffsetOf(i) * tiling.across.length +
                         tiling.across.OffsetOf(j),
                     plane * w.batch_stride[0] + i * w.batch_stride[1] +
                         j * w.batch_stride[2]};
    for (int64_t left = (count - 1) * (next - terms); left > 0; --left, ++terms)
      *next++ = {terms->input + pitch, terms->weight + w.row_stride};
  }

  const ConvShape &shape;
  const ConvDepth &depth;
  const Tiling &tiling;
  int64_t channels;
  float *data;
};

} // namespace

INGOT_SHARED void ConvPlanar(Env &env, ConvShape shape, ConvDepth depth,
                             int64_t groups, int64_t chunk, Matrix x, Matrix w,
                             int8_t *scratch, Epilogue epilogue) {
  const int64_t pixels = shape.out_height * shape.out_width;
  const int64_t slices = shape.batch * depth.out_size, chunks = groups / chunk;
  if (slices * pixels * shape.out_channels == 0)
    return;
  // Rows mean nothing to such a window, and would end within a vector.
  if (IsPointwise(shape) && x.batch_stride[2] == shape.width * x.row_stride) {
    shape.width = shape.out_width = pixels;
    shape.height = shape.out_height = 1;
  }
  const int64_t channels = shape.channels / groups,
                filters = shape.out_channels / groups;
  const int64_t taps = depth.taps * shape.kernel_height * shape.kernel_width;
  const int64_t floats =
      PlanarFloats(chunk * channels, chunk * filters, taps, pixels);

  // A few planes can stay in the first-level cache.
  int64_t limit =
      (chunk * (channels + filters) <= 4 ? 32 : 64) * kFewestPlanarPixels;
  Tiling tiling(shape, depth.taps, limit);
  const auto count_tasks = [&] {
    return slices * tiling.rows.count * tiling.columns.count * chunks;
  };
  while (
      limit > kFewestPlanarPixels &&
      (chunk * (channels * tiling.channel_pitch + filters * tiling.sum_pitch) >
           floats ||
       (count_tasks() < 4 * env.threads && count_tasks() % env.threads != 0)))
    tiling = Tiling(shape, depth.taps, limit /= 2);

  const auto find_corner = [&](int64_t task) {
    const int64_t tile = task / chunks, band = tile / tiling.columns.count;
    const int64_t slice = band / tiling.rows.count;
    return Corner{slice / depth.out_size, slice % depth.out_size,
                  tiling.rows.Begin(band % tiling.rows.count),
                  tiling.columns.Begin(tile % tiling.columns.count)};
  };
  const auto find_channels = [&](int64_t task) {
    Matrix part = x;
    part.data += task % chunks * chunk * channels * x.column_stride;
    return part;
  };

  // Planes that are read once or twice, in whole vectors, need no copy.
  const bool in_place = IsPointwise(shape) && shape.height == 1 && taps == 1 &&
                        depth.size == depth.out_size && depth.stride == 1 &&
                        depth.pad == 0 && x.row_stride == 1 &&
                        pixels % kLanes == 0 && filters <= 2 * kTileFilters;
  const int64_t input_pitch = in_place ? x.column_stride : tiling.channel_pitch;

  PreparedParts listed(env.threads);
  const auto run = [&](int64_t begin, int64_t end, int64_t slot) {
    float *inputs = ThreadScratch(
        scratch, ConvPlanarScratch(floats, channels * taps), slot);
    float *sums = inputs + chunk * channels * tiling.channel_pitch;
    auto *terms = static_cast<Term *>(static_cast<void *>(inputs + floats));
    const Planes planes = {shape, depth, tiling, chunk * channels, inputs};
    if (listed.Claim(slot, 0))
      planes.ListTerms(w, channels, input_pitch, terms);

    for (int64_t task = begin; task < end; ++task) {
      const int64_t group = task % chunks * chunk;
      const Corner corner = find_corner(task);
      const float *source = inputs;
      if (in_place)
        source = find_channels(task).data + corner.image * x.batch_stride[0] +
                 corner.plane * x.batch_stride[1] + corner.column;
      else
        planes.Fill(find_channels(task), corner);

      const int64_t height =
          min(tiling.rows.size, shape.out_height - corner.row);
      const int64_t width =
          min(tiling.columns.size, shape.out_width - corner.column);
      const int64_t steps = chunk * ceilDiv(filters, kTileFilters) *
                            ceilDiv(height * width, 2 * kTileVectors * kLanes);
      Lookahead next;
      if (task + 1 < end && chunk * channels > kFollowedStreams)
        next = planes.LookAhead(find_channels(task + 1), find_corner(task + 1),
                                steps);
      for (int64_t i = 0; i < chunk; ++i)
        SumGroup({source + i * channels * input_pitch,
                  w.data + (group + i) * filters * w.column_stride,
                  w.column_stride, terms, terms + channels * taps,
                  sums + i * filters * tiling.sum_pitch, tiling.sum_pitch,
                  false},
                 filters, Vectors(height, width, tiling.across.length), next);
      // Short rows would leave the epilogue's lanes idle.
      const int64_t pitch = tiling.across.length;
      const bool joins_rows = width == shape.out_width &&
                              (width == pitch || width < kFewestPlanarPixels);
      for (int64_t i = 0; joins_rows && width != pitch && i < chunk * filters;
           ++i)
        CloseGaps(sums + i * tiling.sum_pitch, height, width, pitch);
      const int64_t first =
          corner.plane * pixels + corner.row * shape.out_width + corner.column;
      for (int64_t row = 0; row < (joins_rows ? 1 : height); ++row)
        epilogue(corner.image, first + row * shape.out_width,
                 joins_rows ? height * width : width, group * filters,
                 chunk * filters, sums + row * pitch, tiling.sum_pitch);
    }
  };
  ParallelFor(
      env, count_tasks(),
      chunk * ProductCost(tiling.sum_pitch, filters + 2, channels * taps), run);
}

} // namespace ingot_rt::INGOT_ISA
