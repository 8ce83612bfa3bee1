// A chain of 8-bit layers, as the compiler lays it out. It has chosen the order
// in which the rows of all their images are made, and a place for each, so a
// tensor's rows need never exist together.

#ifndef INGOT_KERNELS_SCALAR_CHAIN_LAYOUT_H
#define INGOT_KERNELS_SCALAR_CHAIN_LAYOUT_H

#include "ingot_runtime/kernels/scalar/layout.h"

namespace ingot_rt::scalar {

// Between layers all bytes are signed. Offsets count from the Chain.
struct ChainLayer {
  // A product is a convolution of one row. kFlip copies unsigned bytes.
  enum Kind : int32_t { kDense, kDepthwise, kCopy, kFlip };

  Kind kind;
  int32_t height, width, channels, out_width, out_channels;
  int32_t kernel_height, kernel_width, stride_h, stride_w;
  int32_t dilation_h, dilation_w, pad_top, pad_left;
  // Unless it gathers, each window is one pixel of the image.
  int32_t zero, bits, gathers;
  // A result is clamp(round((sum + bias) * factor / 2^32) + out_zero), where a
  // half rounds up. The bias makes up for `zero`.
  int32_t out_zero, lowest, highest;
  uint32_t weights, biases, factors;
  // Of the places of the rows that it reads, and of those that it writes.
  uint32_t inputs, outputs;
};

// A place is four times an offset, plus one of these.
enum ChainSpace : uint32_t { kInInput, kInOutput, kInScratch };

struct ChainStep {
  uint16_t layer, row;
};

// The layers follow it.
struct Chain {
  uint32_t steps, step_count;
  // Of one image.
  uint32_t input_bytes, output_bytes;
  // Where the rows in the scratch end, and a layer's own part begins.
  uint32_t layer_scratch;
};

// Pointers to the rows and the taps of a window, and a pixel of padding or one
// window's bytes.
static constexpr int64_t LayerScratch(const ChainLayer &layer) {
  const int64_t taps = int64_t{layer.kernel_height} * layer.kernel_width;
  const int64_t k = taps * layer.channels,
                rows = 8 * int64_t{layer.kernel_height};
  if (layer.kind == ChainLayer::kDepthwise)
    return rows + 8 * taps + layer.channels;
  if (layer.kind != ChainLayer::kDense)
    return rows;
  return rows + SumsScratch(layer.out_width, k, layer.bits) +
         (layer.gathers ? k : 0);
}

} // namespace ingot_rt::scalar

#endif // INGOT_KERNELS_SCALAR_CHAIN_LAYOUT_H
