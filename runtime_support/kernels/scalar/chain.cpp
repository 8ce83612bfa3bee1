#include "ingot_runtime/kernels/scalar/chain.h"

#include "ingot_runtime/kernels/scalar/chain_layout.h"
#include "ingot_runtime/kernels/scalar/integer_sums.h"

namespace ingot_rt::INGOT_ISA {
namespace {

using scalar::ChainLayer;

// (a * b + 2^31) >> 32.
[[maybe_unused]] INGOT_INLINE int32_t MultiplyHigh(int32_t a, int32_t b) {
#if INGOT_HALFWORDS
  int32_t high;
  __asm__("smmulr %0, %1, %2" : "=r"(high) : "r"(a), "r"(b));
  return high;
#elif defined(__thumb__) && !defined(__thumb2__)
  // A Cortex-M0 has no product of 64 bits.
  const int32_t a_low = a & 0xffff, a_high = a >> 16;
  const int32_t b_low = b & 0xffff, b_high = b >> 16;
  const int32_t first = a_high * b_low +
                        int32_t(uint32_t(a_low) * uint32_t(b_low) >> 16) +
                        0x8000;
  return a_high * b_high + (first >> 16) +
         ((a_low * b_high + (first & 0xffff)) >> 16);
#else
  return int32_t((int64_t{a} * b + (int64_t{1} << 31)) >> 32);
#endif
}

// Makes one row of a layer's result.
class RowMaker {
public:
  RowMaker(const int8_t *chain, const ChainLayer &layer,
           const int8_t *const *rows, int8_t *scratch)
      : layer_(layer), rows_(rows), scratch_(scratch),
        weights_(chain + layer.weights),
        biases_(At<int32_t>(chain, layer.biases)),
        factors_(At<int32_t>(chain, layer.factors)) {}

  INGOT_NOINLINE void MakeDense(int8_t *out) const {
    const int n = layer_.out_channels, step = layer_.stride_w * layer_.channels;
    const int k = layer_.kernel_height * layer_.kernel_width * layer_.channels;
    int8_t *window =
        scratch_ + scalar::SumsScratch(layer_.out_width, k, layer_.bits);
    MultiplyIntegers(
        {weights_, k, n, int(layer_.bits)}, layer_.out_width, scratch_,
        [&](int pixel) {
          return layer_.gathers ? Gather(pixel, window)
                                : rows_[0] + pixel * step;
        },
        [&](int pixel, int pixels, int column, int count, const int32_t *sums) {
          for (int i = 0; i < pixels; ++i)
            Requantize(sums + i * kSumColumns, column, count,
                       out + (pixel + i) * n);
        });
  }

  INGOT_NOINLINE void MakeDepthwise(int8_t *out) const {
    const int channels = layer_.channels;
    const int taps = layer_.kernel_height * layer_.kernel_width;
    auto *pixels = At<const int8_t *>(scratch_, 0);
    int8_t *padding = scratch_ + 8 * taps;
    FillBytes(int8_t(layer_.zero), channels, padding);
    int32_t sums[2 * kSumColumns];
    bool has_all_rows = true, moves = false;
    for (int i = 0; i < layer_.kernel_height; ++i)
      has_all_rows &= rows_[i] != nullptr;
    const int reach = (layer_.kernel_width - 1) * layer_.dilation_w;
    for (int pixel = 0, offset = 0; pixel < layer_.out_width;
         ++pixel, out += channels) {
      // Within the image, a window is the last one moved along.
      const int left = Left(pixel);
      const bool is_inside =
          has_all_rows && left >= 0 && left + reach < layer_.width;
      offset = moves && is_inside ? offset + layer_.stride_w * channels : 0;
      if (offset == 0)
        ListPixels(pixel, padding, pixels);
      moves = is_inside;
      for (int first = 0; first < channels; first += 2 * kSumColumns) {
        const int count = channels - first < 2 * kSumColumns ? channels - first
                                                             : 2 * kSumColumns;
        SumChannels<false>(pixels, taps, offset + first, weights_ + first,
                           channels, count, sums);
        Requantize(sums, first, count, out);
      }
    }
  }

private:
  INGOT_INLINE int Left(int pixel) const {
    return pixel * layer_.stride_w - layer_.pad_left;
  }
  INGOT_INLINE bool IsInside(int column) const {
    return unsigned(column) < unsigned(layer_.width);
  }

  INGOT_NOINLINE const int8_t *Gather(int pixel, int8_t *window) const {
    const int left = Left(pixel), channels = layer_.channels;
    const int taps = layer_.kernel_width, step = layer_.dilation_w;
    // Taps side by side in the image are one run.
    const bool adjacent = step == 1 && left >= 0 && left + taps <= layer_.width;
    const int run = taps * channels;
    int8_t *to = window;
    const int8_t *const *const end = rows_ + layer_.kernel_height;
    INGOT_ROLLED
    for (const int8_t *const *row = rows_; row != end; ++row, to += run) {
      if (!*row)
        FillBytes(int8_t(layer_.zero), run, to);
      else if (adjacent)
        CopyRun(*row + left * channels, run, to);
      else
        GatherTaps(*row, left, to);
    }
    return window;
  }

  INGOT_NOINLINE void GatherTaps(const int8_t *row, int column,
                                 int8_t *to) const {
    const int channels = layer_.channels;
    INGOT_ROLLED
    for (int j = layer_.kernel_width; j > 0;
         --j, column += layer_.dilation_w, to += channels) {
      if (IsInside(column))
        CopyRun(row + column * channels, channels, to);
      else
        FillBytes(int8_t(layer_.zero), channels, to);
    }
  }

  INGOT_INLINE void ListPixels(int pixel, const int8_t *padding,
                               const int8_t **list) const {
    const int taps = layer_.kernel_width, height = layer_.kernel_height;
    const int channels = layer_.channels, step = layer_.dilation_w;
    const int8_t *const *rows = rows_;
    INGOT_ROLLED
    for (int j = 0, column = Left(pixel); j < taps; ++j, column += step) {
      const bool is_inside = IsInside(column);
      INGOT_ROLLED
      for (int i = 0; i < height; ++i)
        list[i * taps + j] =
            is_inside && rows[i] ? rows[i] + column * channels : padding;
    }
  }

  INGOT_NOINLINE void Requantize(const int32_t *sums, int first, int count,
                                 int8_t *out) const {
    const int32_t *bias = biases_ + first, *factor = factors_ + first;
    const int32_t zero = layer_.out_zero, lowest = layer_.lowest,
                  highest = layer_.highest;
    out += first;
#if INGOT_HELIUM
    __asm__ volatile(
        "wlstp.32 lr, %[count], 2f\n"
        "1: vldrw.32 q0, [%[sums]], #16\n vldrw.32 q1, [%[bias]], #16\n"
        "vadd.i32 q0, q0, q1\n vldrw.32 q1, [%[factor]], #16\n"
        "vrmulh.s32 q0, q0, q1\n vadd.i32 q0, q0, %[zero]\n"
        "vmax.s32 q0, q0, %q[lowest]\n vmin.s32 q0, q0, %q[highest]\n"
        "vstrb.32 q0, [%[out]], #4\n letp lr, 1b\n 2:"
        : [out] "+&l"(out), [sums] "+&r"(sums), [bias] "+&r"(bias),
          [factor] "+&r"(factor)
        : [count] "r"(count), [zero] "r"(zero),
          [lowest] "w"(vdupq_n_s32(lowest)), [highest] "w"(vdupq_n_s32(highest))
        : "q0", "q1", "lr", "memory");
#else
    const int32_t *const end = sums + count;
    const auto next = [&]() INGOT_INLINE_LAMBDA {
      return MultiplyHigh(int32_t(uint32_t(*sums++) + uint32_t(*bias++)),
                          *factor++) +
             zero;
    };
#if INGOT_HALFWORDS
    if (lowest == -128 && highest == 127) {
      INGOT_ROLLED
      for (const int8_t *pairs = out + (count & ~1); out != pairs; out += 2) {
        out[0] = int8_t(__ssat(next(), 8));
        out[1] = int8_t(__ssat(next(), 8));
      }
    }
#endif
    INGOT_ROLLED
    while (sums != end) {
      const int32_t value = next();
      *out++ = int8_t(value < lowest    ? lowest
                      : value > highest ? highest
                                        : value);
    }
#endif
  }

  const ChainLayer &layer_;
  // For each row of the window, that of the image, or null outside it.
  const int8_t *const *rows_;
  int8_t *scratch_;
  const int8_t *weights_;
  const int32_t *biases_, *factors_;
};

} // namespace

INGOT_SHARED void RunChain(Env &, const int8_t *input, const int8_t *chain,
                           int64_t batch, int64_t, int8_t *output,
                           int8_t *scratch) {
  const scalar::Chain &header = *At<scalar::Chain>(chain, 0);
  const ChainLayer *layers = At<ChainLayer>(chain, sizeof header);
  const scalar::ChainStep *steps = At<scalar::ChainStep>(chain, header.steps);
  int8_t *own = scratch + header.layer_scratch;
  auto *rows = At<const int8_t *>(own, 0);
  for (int image = 0; image < int(batch); ++image) {
    int8_t *const spaces[] = {const_cast<int8_t *>(input) +
                                  image * header.input_bytes,
                              output + image * header.output_bytes, scratch};
    const auto find_row = [&](uint32_t places, int row) {
      const uint32_t place = At<uint32_t>(chain, places)[row];
      return spaces[place % 4] + place / 4;
    };
    for (uint32_t step = 0; step < header.step_count; ++step) {
      const ChainLayer &layer = layers[steps[step].layer];
      const int row = steps[step].row;
      for (int i = 0, y = row * layer.stride_h - layer.pad_top;
           i < layer.kernel_height; ++i, y += layer.dilation_h)
        rows[i] =
            y >= 0 && y < layer.height ? find_row(layer.inputs, y) : nullptr;
      int8_t *out = find_row(layer.outputs, row);
      const RowMaker maker(chain, layer, rows, own + 8 * layer.kernel_height);
      if (layer.kind == ChainLayer::kDense)
        maker.MakeDense(out);
      else if (layer.kind == ChainLayer::kDepthwise)
        maker.MakeDepthwise(out);
      else
        CopyBytes(rows[0], layer.width * layer.channels, out,
                  layer.kind == ChainLayer::kFlip);
    }
  }
}

} // namespace ingot_rt::INGOT_ISA
