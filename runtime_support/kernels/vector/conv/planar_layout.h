// What the compiler and ConvPlanar must agree on.

#ifndef INGOT_KERNELS_VECTOR_CONV_PLANAR_LAYOUT_H
#define INGOT_KERNELS_VECTOR_CONV_PLANAR_LAYOUT_H

#include "ingot_runtime/kernels/common/layout.h"

namespace ingot_rt {

// The copy of a tile's inputs and its sums share the second-level cache, unless
// that leaves a tile too few pixels for the widest registers.
constexpr int64_t kPlanarFloats = 65536;
constexpr int64_t kFewestPlanarPixels = 64;

// The floats for both. `channels` and `filters` are those of the groups that
// are convolved together, and `pixels` those of one plane of the result.
template <class Size>
static constexpr Size PlanarFloats(Size channels, Size filters, Size taps,
                                   Size pixels) {
  // At worst each tap has a copy of its own, or the sums have gaps of half a
  // row. Planes are padded.
  const auto floats = [&](Size count) {
    return channels * (taps * count + 3 * kPanelWidth) +
           filters * (2 * count + 3 * kPanelWidth);
  };
  return PadToPanels(
      min(floats(pixels),
          max(floats(min(pixels, kFewestPlanarPixels)), kPlanarFloats)));
}

// With two offsets for each of the `depth` terms of a sum.
template <class Size>
static constexpr Size ConvPlanarScratch(Size floats, Size depth) {
  return (floats + PadToPanels(4 * depth)) * kFloatBytes;
}

} // namespace ingot_rt

#endif // INGOT_KERNELS_VECTOR_CONV_PLANAR_LAYOUT_H
