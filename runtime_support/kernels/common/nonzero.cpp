#include "ingot_runtime/kernels/common/nonzero.h"

namespace ingot_rt::INGOT_ISA {

INGOT_SHARED int64_t CountTrue(Env &, const int8_t *mask, int64_t size) {
  int64_t count = 0;
  for (int64_t i = 0; i < size; ++i)
    count += mask[i] != 0;
  return count;
}

INGOT_SHARED void FindTrue(Env &, const int8_t *mask, int64_t count,
                           Sizes shape, int64_t *indices) {
  if (shape.count == 0)
    return;
  const int64_t last = shape.count - 1, width = shape.data[last];
  int64_t *columns = indices + last * count;
  for (int64_t row = 0, found = 0; found < count; ++row, mask += width) {
    const int64_t first = found;
    // Storing every time spares a branch that cannot be predicted.
    for (int64_t column = 0; column < width && found < count; ++column) {
      columns[found] = column;
      found += mask[column] != 0;
    }
    for (int64_t axis = last - 1, rest = row; axis >= 0 && found > first;
         --axis) {
      const int64_t index = rest % shape.data[axis];
      rest /= shape.data[axis];
      for (int64_t i = first; i < found; ++i)
        indices[axis * count + i] = index;
    }
  }
}

} // namespace ingot_rt::INGOT_ISA
