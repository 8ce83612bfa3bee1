#ifndef INGOT_KERNELS_TAPS_H
#define INGOT_KERNELS_TAPS_H

#include "kernels/layout.h"
#include "simd/config.h"

namespace ingot_rt::INGOT_ISA {

// A range of a window's taps along one axis. It is empty if end <= begin.
struct Taps {
  int64_t begin, end;
};

// Those of `count` taps, the first at `first`, that lie within [0, size).
INGOT_INLINE Taps TapsInside(int64_t first, int64_t size, int64_t count,
                             int64_t dilation) {
  const auto below = [&](int64_t position) {
    const int64_t distance = max(position - first, 0);
    return dilation == 1 ? distance : ceilDiv(distance, dilation);
  };
  return {below(0), min(count, below(size))};
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_TAPS_H
