// Two outputs side by side, and two taps that lie a stride apart, take three
// products in place of four:
//
//   u a + v b = u (a - b) + (u + v) b
//   u b + v c = v (c - b) + (u + v) b
//
// Each output still reads its own window alone. Where b is so large that its
// terms might not cancel, it is multiplied by u and v apart.

#include "ingot_runtime/kernels/vector/conv/conv_paired.h"

#include "ingot_runtime/kernels/vector/conv/paired_layout.h"
#include "ingot_runtime/kernels/vector/conv/taps.h"
#include "ingot_runtime/kernels/vector/product/block.h"

namespace ingot_rt::INGOT_ISA {
namespace {

struct Paired {
  // The image with a column for each pair of outputs.
  ConvShape Halved() const {
    ConvShape halved = shape;
    halved.out_width = ceilDiv(shape.out_width, 2);
    halved.stride_w *= 2;
    return halved;
  }

  // A row of inputs has each a - b, the lone taps of both outputs, each c - b
  // and each b. Gives the largest b. Unless it `Subtracts`, b is left out of
  // the differences.
  template <bool Subtracts>
  float Gather(const float *x, const OutputPixel &at, float *out) const {
    const int64_t channels = shape.channels, step = shape.stride_w;
    const int64_t own = depths.paired + depths.alone;
    float *leading = out, *alone = out + depths.paired;
    VF largest = Splat(0.0f);
    for (int64_t i = 0; i < shape.kernel_height; ++i)
      for (int64_t tap = 0; tap < shape.kernel_width; ++tap) {
        const TapRole role = RoleOfTap(tap, shape.kernel_width, step);
        if (role == TapRole::kFollows)
          continue;
        const int64_t y = at.Top(shape) + i * shape.dilation_h;
        const auto find = [&](int64_t later) -> const float * {
          const int64_t column =
              at.Left(shape) + (at.column + later) * step + tap;
          return y < 0 || y >= shape.height || column < 0 ||
                         column >= shape.width
                     ? nullptr
                     : x + ((at.image * shape.height + y) * shape.width +
                            column) *
                               channels;
        };
        const float *first = find(0), *middle = find(1), *last = find(2);
        INGOT_NO_UNROLL
        for (int64_t j = 0; j < channels; j += kLanes) {
          const auto load = [&](const float *pixel) {
            return pixel ? Load(pixel + j) : Splat(0.0f);
          };
          const VF a = load(first), b = load(middle);
          if (role == TapRole::kAlone) {
            Store(a, alone + j);
            Store(b, alone + depths.alone + j);
            continue;
          }
          largest = AtLeast(largest, Abs(b));
          Store(Subtracts ? Sub(a, b) : a, leading + j);
          Store(Subtracts ? Sub(load(last), b) : load(last),
                leading + own + depths.alone + j);
          Store(b, leading + 2 * own + j);
        }
        (role == TapRole::kAlone ? alone : leading) += channels;
      }
    return ReduceMax(largest);
  }

  // The float after each row of inputs says whether it holds differences.
  void GatherRows(const float *x, int64_t first, int64_t count,
                  float *out) const {
    const ConvShape halved = Halved();
    for (OutputPixel at(halved, first); count > 0;
         --count, at.Advance(halved, 1), out += Stride()) {
      const bool cancels = Gather<true>(x, at, out) < 0x1p100f;
      if (INGOT_RARELY(!cancels))
        Gather<false>(x, at, out);
      out[depths.OfInputs()] = cancels;
    }
  }

  // The sums of each pair are two rows of kBlockColumns.
  void Sum(const float *inputs, int64_t pairs, int64_t column, int64_t columns,
           int64_t next_column, float *sums) const {
    const int64_t paired = depths.paired, own = paired + depths.alone;
    const auto weights = [&](int64_t first_column, int64_t row) {
      Panels panels = PackedPanels(packed_w, depths.OfWeights(), first_column);
      panels.data += row * panels.row_stride;
      return panels;
    };
    const auto multiply = [&](Block block) {
      MultiplyLeadingParts(block,
                           Split(block.depth, kPackedDepth, kPanelWidth));
      Multiply(block);
    };
    const float *middle = inputs + 2 * own;
    const Panels leading = weights(column, 0), later = weights(column, paired);
    multiply({pairs,
              columns,
              paired,
              {middle, Stride()},
              weights(column, depths.OfWindow()),
              sums,
              2 * kBlockColumns,
              false,
              leading.data});
    for (int64_t pair = 0; pair < pairs; ++pair) {
      float *even = sums + 2 * pair * kBlockColumns,
            *odd = even + kBlockColumns;
      if (INGOT_RARELY(inputs[pair * Stride() + depths.OfInputs()] == 0)) {
        const Rows row = {middle + pair * Stride(), 0};
        multiply({1, columns, paired, row, weights(column, own), even, 0});
        multiply({1, columns, paired, row, leading, odd, 0});
      } else {
        INGOT_NO_UNROLL
        for (int64_t j = 0; j < PadToPanels(columns); j += kLanes)
          Store(Load(even + j), odd + j);
      }
    }
    multiply({pairs,
              columns,
              own,
              {inputs, Stride()},
              leading,
              sums,
              2 * kBlockColumns,
              true,
              later.data});
    multiply({pairs,
              columns,
              own,
              {inputs + own, Stride()},
              later,
              sums + kBlockColumns,
              2 * kBlockColumns,
              true,
              weights(next_column, depths.OfWindow()).data});
  }

  void Finish(int64_t first, int64_t pairs, int64_t column, int64_t columns,
              float *sums, Epilogue epilogue) const {
    const int64_t across = Halved().out_width;
    for (int64_t done = 0, count = 0; done < pairs; done += count) {
      const int64_t row = (first + done) / across,
                    left = (first + done) % across;
      count = min(min(pairs - done, across - left), kRowGroup);
      epilogue(0, row * shape.out_width + 2 * left,
               min(2 * count, shape.out_width - 2 * left), column, columns,
               sums + 2 * done * kBlockColumns, kBlockColumns);
    }
  }

  int64_t Stride() const { return CopiedStride(depths.OfInputs()); }

  const ConvShape &shape;
  PairedDepths depths;
  const float *packed_w;
};

} // namespace

INGOT_SHARED void ConvPaired(Env &env, ConvShape shape, const float *x,
                             const float *packed_w, int8_t *scratch,
                             Epilogue epilogue) {
  const Paired conv = {shape,
                       PairedDepths(shape.kernel_height, shape.kernel_width,
                                    shape.stride_w, shape.channels),
                       packed_w};
  const int64_t count =
      shape.batch * shape.out_height * conv.Halved().out_width;
  if (count == 0 || shape.out_channels == 0)
    return;
  const Split pairs(count, kPairedRows, kRowGroup);
  const Split columns(shape.out_channels, kBlockColumns, kPanelWidth);

  PreparedParts gathered(env.threads);
  const auto run = [&](int64_t begin, int64_t end, int64_t slot) {
    float *sums = ThreadScratch(
        scratch, ConvPairedScratch(count, conv.depths.OfInputs()), slot);
    float *inputs = sums + 2 * pairs.size * kBlockColumns;
    for (int64_t task = begin; task < end; ++task) {
      const int64_t down = task / columns.count, across = task % columns.count;
      if (gathered.Claim(slot, down))
        conv.GatherRows(x, pairs.Begin(down), pairs.Size(down), inputs);
      conv.Sum(inputs, pairs.Size(down), columns.Begin(across),
               columns.Size(across),
               columns.Begin((across + 1) % columns.count), sums);
      conv.Finish(pairs.Begin(down), pairs.Size(down), columns.Begin(across),
                  columns.Size(across), sums, epilogue);
    }
  };
  ParallelFor(env, pairs.count * columns.count,
              ProductCost(pairs.size, columns.size, conv.depths.OfInputs()),
              run);
}

} // namespace ingot_rt::INGOT_ISA
