// Depthwise convolution. Lanes are channels. A few rows and columns of weights
// stay in registers while they slide along a run of pixels, so that each input
// is loaded once for all the windows of the run that hold it.

#ifndef INGOT_KERNELS_VECTOR_CONV_DEPTHWISE_H
#define INGOT_KERNELS_VECTOR_CONV_DEPTHWISE_H

#include "ingot_runtime/kernels/vector/conv/taps.h"
#include "ingot_runtime/kernels/vector/product/block.h"
#include "ingot_runtime/simd/vector/memory.h"

namespace ingot_rt::INGOT_ISA::depthwise {

constexpr int kMostRows = 3;

// A format says how to multiply. It names the types Element and Sum, and has:
//
// - Input and Weight, which make operands of loaded vectors;
// - Step, which adds the product of two operands to an open sum;
// - Finish, which turns an open sum into a Sum;
// - kJoinsRows. If it is set, an operand has one byte from each row in a lane,
//   and `padding` is the operand that stands for 0.
struct FloatSteps {
  using Operand = VF;
  static constexpr bool kJoinsRows = false;
  static INGOT_INLINE VF Step(VF x, VF w, VF sum) { return MulAdd(x, w, sum); }
  static INGOT_INLINE VF Zero() { return Splat(0.0f); }
};

// Part of a window, over a run of output pixels.
template <class Format>
struct Pass {
  Format format;
  // The input at position j of row i is at x_start + i * x_row + j * x_step.
  const typename Format::Element *x;
  int64_t x_start, x_row, x_step;
  Taps inside; // The positions that lie within the image.
  const typename Format::Element *w;
  int64_t w_row, w_step;
  int64_t pixels, channels;
  // Has room for kDepthwiseLead pixels before it, which get garbage.
  typename Format::Sum *sums;
  int64_t sum_stride;
  bool accumulates;
};

template <int Count, class Row>
INGOT_INLINE VI JoinBytes(const Row &row) {
  const VI last = And(row(Count - 1), Splat(0xff));
  if constexpr (Count == 1)
    return last;
  else
    return Or(JoinBytes<Count - 1>(row), ShiftLeftBy<8 * (Count - 1)>(last));
}

// The vector at `channel` shares its first `repeated` lanes with the one
// before, as the last one ends where the channels do.
template <int Rows, int Width, int Stride, bool Whole, class Format>
INGOT_INLINE void SlideVector(const Pass<Format> &pass, int64_t channel,
                              int64_t repeated) {
  // How many windows hold one input. The oldest one's sum is the last.
  constexpr int kOpen = (Width + Stride - 1) / Stride;
  static_assert(kOpen - 1 <= kDepthwiseLead);
  using Operand = typename Format::Operand;
  constexpr int kOperands = Format::kJoinsRows ? 1 : Rows;
  const auto load = [&](const auto *p, int64_t row_step) {
    const auto row = [&](int i) {
      return Whole ? Load(p + i * row_step)
                   : LoadFirst(p + i * row_step, pass.channels);
    };
    if constexpr (Format::kJoinsRows)
      return JoinBytes<Rows>(row);
    else
      return row(0);
  };
  Operand weights[kOperands][Width];
  INGOT_UNROLL
  for (int i = 0; i < kOperands * Width; ++i)
    weights[i / Width][i % Width] = Format::Weight(load(
        pass.w + channel + i / Width * pass.w_row + i % Width * pass.w_step,
        pass.w_row));

  // A window of nothing but padding must come to 0.
  Operand start = Format::Zero();
  if constexpr (Format::kJoinsRows) {
    INGOT_UNROLL
    for (const Operand weight : weights[0])
      start = Format::Step(Splat(pass.format.padding), weight, start);
    start = Sub(Format::Zero(), start);
  }
  Operand open[kOpen];
  INGOT_UNROLL
  for (Operand &sum : open)
    sum = start;
  int64_t at = pass.x_start + channel;
  auto *out = pass.sums + channel - (kOpen - 1) * pass.sum_stride;
  // Positions count from the first one inside, so that one test serves both
  // edges.
  const auto inside = uint64_t(max(pass.inside.end - pass.inside.begin, 0));
  int64_t position = -pass.inside.begin;
  const int64_t end = position + (pass.pixels + kOpen - 1) * Stride;
  INGOT_NO_UNROLL
  do {
    INGOT_UNROLL
    for (int s = 0; s < Stride; ++s, ++position, at += pass.x_step) {
      const auto add = [&](Operand x, int row) {
        INGOT_UNROLL
        for (int tap = s; tap < Width; tap += Stride)
          open[tap / Stride] =
              Format::Step(x, weights[row][tap], open[tap / Stride]);
      };
      if (INGOT_RARELY(uint64_t(position) >= inside)) {
        if constexpr (Format::kJoinsRows)
          add(Splat(pass.format.padding), 0);
        continue;
      }
      INGOT_UNROLL
      for (int row = 0; row < kOperands; ++row)
        add(pass.format.Input(
                load(pass.x + (at + row * pass.x_row), pass.x_row)),
            row);
    }
    Operand oldest = start;
    INGOT_UNROLL
    for (Operand &newer : open) {
      const Operand displaced = newer;
      newer = oldest;
      oldest = displaced;
    }
    const auto sum = Format::Finish(oldest);
    Store(INGOT_RARELY(pass.accumulates)
              ? Select(FirstN(repeated), Load(out), Add(sum, Load(out)))
              : sum,
          out);
    out += pass.sum_stride;
  } while (position != end);
}

template <int Rows, int Width, int Stride, bool Whole, class Format>
void Slide(const Pass<Format> &shared_pass) {
  const Pass<Format> pass = shared_pass; // A copy, which stores cannot alias.
  INGOT_NO_UNROLL
  for (int64_t channel = 0; channel < pass.channels; channel += kLanes)
    SlideVector<Rows, Width, Stride, Whole>(
        pass, Whole ? min(channel, pass.channels - kLanes) : 0,
        Whole ? max(channel + kLanes - pass.channels, 0) : 0);
}

// The functions for one width of taps, by their count of rows less 1.
template <class Format>
struct Sliders {
  template <int Width, int Stride, bool Whole = true>
  static constexpr Sliders For() {
    return {Width,
            {Slide<1, Width, Stride, Whole, Format>,
             Slide<2, Width, Stride, Whole, Format>,
             Slide<3, Width, Stride, Whole, Format>}};
  }

  // The widest that takes at most `taps`.
  static const Sliders &Choose(const ConvShape &shape, int64_t channels,
                               int64_t taps) {
    static constexpr Sliders kStride1[] = {For<1, 1>(), For<3, 1>(),
                                           For<5, 1>(), For<7, 1>()};
    static constexpr Sliders kStride2[] = {For<3, 2>(), For<5, 2>()};
    static constexpr Sliders kFewChannels = For<1, 1, false>();
    if (channels < kLanes)
      return kFewChannels;
    if (taps < 3 || shape.dilation_w != 1 || shape.stride_w > 2)
      return kStride1[0];
    return shape.stride_w == 1 ? kStride1[min((taps - 1) / 2, 3)]
                               : kStride2[taps >= 5];
  }

  int64_t width;
  void (*slide[kMostRows])(const Pass<Format> &);
};

// Adds the taps of `rows` rows, from `pass.w` and `pass.x_start` on, for the
// windows that start at column `left` and after.
template <class Format>
INGOT_INLINE void SlideRows(const ConvShape &shape, Pass<Format> &pass,
                            int64_t rows, int64_t left) {
  const auto *w = pass.w;
  const int64_t start = pass.x_start;
  for (int64_t tap = 0; tap < shape.kernel_width;) {
    const auto &sliders =
        Sliders<Format>::Choose(shape, pass.channels, shape.kernel_width - tap);
    // Single taps skip the inputs between two windows.
    const int64_t spacing = sliders.width == 1 ? shape.stride_w : 1;
    const int64_t first = left + tap * shape.dilation_w;
    pass.x_step = spacing * shape.channels;
    pass.inside = TapsInside(first, shape.width, INT64_MAX, spacing);
    for (int64_t row = 0; row < rows; row += kMostRows) {
      pass.x_start = start + row * pass.x_row + first * shape.channels;
      pass.w = w + row * pass.w_row + tap * pass.w_step;
      sliders.slide[min(rows - row, kMostRows) - 1](pass);
      pass.accumulates = true;
    }
    tap += sliders.width;
  }
}

// A row of output pixels, and the planes and rows of its taps that lie within
// the input. Their counts may be 0 or less.
struct Row {
  int64_t first_pixel;
  int64_t planes, taps;
  int64_t x_start, x_plane;
  int64_t w_start, w_plane;
};

// Calls `body(row, slot)` for the rows of all images, on the context's threads.
template <class Body>
INGOT_INLINE void ForEachRow(Env &env, const ConvShape &shape,
                             const ConvDepth &depth, const Body &body) {
  const int64_t x_row = shape.width * shape.channels;
  const int64_t w_row = shape.kernel_width * shape.channels;
  const auto run = [&](int64_t row, int64_t end, int64_t slot) {
    for (int64_t slice = row / shape.out_height; row < end; ++slice) {
      const int64_t front = slice % depth.out_size * depth.stride - depth.pad;
      const Taps planes =
          TapsInside(front, depth.size, depth.taps, depth.dilation);
      const int64_t plane = slice / depth.out_size * depth.size + front +
                            planes.begin * depth.dilation;
      const int64_t first_tap =
          min(planes.begin, depth.taps - 1) * shape.kernel_height;
      for (; row < min(end, (slice + 1) * shape.out_height); ++row) {
        const int64_t top =
            (row - slice * shape.out_height) * shape.stride_h - shape.pad_top;
        const Taps taps = TapsInside(top, shape.height, shape.kernel_height,
                                     shape.dilation_h);
        body(Row{row * shape.out_width, planes.end - planes.begin,
                 taps.end - taps.begin,
                 (plane * shape.height + top + taps.begin * shape.dilation_h) *
                     x_row,
                 depth.dilation * shape.height * x_row,
                 (first_tap + min(taps.begin, shape.kernel_height - 1)) * w_row,
                 shape.kernel_height * w_row},
             slot);
      }
    }
  };
  const int64_t window = depth.taps * shape.kernel_height * shape.kernel_width;
  ParallelFor(env, shape.batch * depth.out_size * shape.out_height,
              shape.out_width * shape.channels * (window + 4) / 16, run);
}

// Fills the sums of `pass`, whose pixels start at `column` and whose channels
// at `channel`.
template <class Format>
INGOT_INLINE void SlideWindows(const ConvShape &shape, const Row &row,
                               Pass<Format> pass, int64_t column,
                               int64_t channel) {
  const auto *w = pass.w + row.w_start + channel;
  pass.accumulates = false;
  INGOT_NO_UNROLL
  for (int64_t plane = 0; plane < row.planes; ++plane) {
    pass.x_start = row.x_start + plane * row.x_plane + channel;
    pass.w = w + plane * row.w_plane;
    SlideRows(shape, pass, row.taps, column * shape.stride_w - shape.pad_left);
  }
  if (pass.accumulates)
    return;
  INGOT_NO_UNROLL
  for (int64_t i = 0; i < pass.pixels * pass.sum_stride; i += kLanes)
    Store(Format::Finish(Format::Zero()), pass.sums + i);
}

// `sum` does what SlideWindows does.
template <class Format, class Finished, class Sum>
void Convolve(Env &env, const ConvShape &shape, const ConvDepth &depth,
              Format format, const typename Format::Element *x,
              const typename Format::Element *w, int8_t *scratch,
              Finished epilogue, const Sum &sum) {
  if (shape.channels == 0 || shape.out_width == 0)
    return;
  const Split blocks(shape.channels, kBlockColumns, kPanelWidth);
  const Split runs(shape.out_width, kDepthwisePixels);
  Pass<Format> common = {};
  common.format = format;
  common.x = x;
  common.w = w;
  common.x_row = shape.dilation_h * shape.width * shape.channels;
  common.w_step = shape.channels;
  common.w_row = shape.kernel_width * shape.channels;
  common.sum_stride = PadToPanels(blocks.size);

  ForEachRow(env, shape, depth, [&](const Row &row, int64_t slot) {
    Pass<Format> pass = common;
    pass.sums = At<typename Format::Sum>(
                    scratch, slot * ConvDepthwiseScratch(shape.channels)) +
                kDepthwiseLead * pass.sum_stride;
    for (int64_t part = 0; part < runs.count; ++part) {
      const int64_t column = runs.Begin(part);
      pass.pixels = runs.Size(part);
      for (int64_t block = 0; block < blocks.count; ++block) {
        const int64_t channel = blocks.Begin(block);
        pass.channels = blocks.Size(block);
        sum(shape, row, pass, column, channel);
        epilogue(0, row.first_pixel + column, pass.pixels, channel,
                 pass.channels, pass.sums, pass.sum_stride);
      }
    }
  });
}

} // namespace ingot_rt::INGOT_ISA::depthwise

#endif // INGOT_KERNELS_VECTOR_CONV_DEPTHWISE_H
