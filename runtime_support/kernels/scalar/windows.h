// The windows of a convolution, in the 32-bit arithmetic of a microcontroller.

#ifndef INGOT_KERNELS_SCALAR_WINDOWS_H
#define INGOT_KERNELS_SCALAR_WINDOWS_H

#include "ingot_runtime/kernels/common/operands.h"
#include "ingot_runtime/kernels/scalar/layout.h"

namespace ingot_rt::INGOT_ISA {

// Where a tap of a depthwise window meets the image, and its weights.
struct Tap {
  int32_t input, weight;
};

// Visits the output pixels in order.
class WindowWalk {
public:
  explicit WindowWalk(const ConvShape &shape)
      : channels(int(shape.channels)),
        pixels(int(shape.batch * shape.out_height * shape.out_width)),
        taps(int(shape.kernel_height) * int(shape.kernel_width)),
        shape_(shape) {}

  // Calls `copy(from, count, to)` for each part of the window, with null for
  // one outside the image, and moves on.
  template <class T, class Copy>
  void Gather(const T *x, T *out, const Copy &copy) {
    const int width = int(shape_.width), step = int(shape_.dilation_w);
    const int count = int(shape_.kernel_width), left = Left();
    // Taps side by side in the image are one run.
    const bool adjacent = step == 1 && left >= 0 && left + count <= width;
    const int run = (adjacent ? count : 1) * channels;
    for (int i = 0, y = Top(); i < int(shape_.kernel_height);
         ++i, y += int(shape_.dilation_h))
      for (int j = 0, column = left; j < (adjacent ? 1 : count);
           ++j, column += step, out += run)
        copy(IsInside(y, column) ? x + Offset(y, column) : nullptr, run, out);
    Advance();
  }

  // Lists the taps that meet the image, gives the end of the list, and moves
  // on.
  Tap *ListTaps(Tap *list) {
    const int count = int(shape_.kernel_width), step = int(shape_.dilation_w),
              left = Left();
    int weight = 0;
    for (int i = 0, y = Top(); i < int(shape_.kernel_height);
         ++i, y += int(shape_.dilation_h))
      for (int j = 0, column = left; j < count;
           ++j, column += step, weight += channels)
        if (IsInside(y, column))
          *list++ = {Offset(y, column), weight};
    Advance();
    return list;
  }

  // Lists where each tap's pixel lies, or else `padding`, and moves on.
  void ListPixels(const int8_t *x, const int8_t *padding, const int8_t **list) {
    const int count = int(shape_.kernel_width), step = int(shape_.dilation_w),
              left = Left();
    for (int i = 0, y = Top(); i < int(shape_.kernel_height);
         ++i, y += int(shape_.dilation_h))
      for (int j = 0, column = left; j < count; ++j, column += step)
        *list++ = IsInside(y, column) ? x + Offset(y, column) : padding;
    Advance();
  }

  const int channels, pixels, taps;

private:
  INGOT_INLINE int Top() const {
    return row_ * int(shape_.stride_h) - int(shape_.pad_top);
  }
  INGOT_INLINE int Left() const {
    return column_ * int(shape_.stride_w) - int(shape_.pad_left);
  }
  INGOT_INLINE bool IsInside(int y, int x) const {
    return unsigned(y) < unsigned(shape_.height) &&
           unsigned(x) < unsigned(shape_.width);
  }
  INGOT_INLINE int Offset(int y, int x) const {
    return ((first_row_ + y) * int(shape_.width) + x) * channels;
  }
  INGOT_INLINE void Advance() {
    if (++column_ < int(shape_.out_width))
      return;
    column_ = 0;
    if (++row_ < int(shape_.out_height))
      return;
    row_ = 0;
    first_row_ += int(shape_.height);
  }

  const ConvShape &shape_;
  int first_row_ = 0, row_ = 0, column_ = 0;
};

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_SCALAR_WINDOWS_H
