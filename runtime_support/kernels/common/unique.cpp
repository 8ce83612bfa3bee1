#include "ingot_runtime/kernels/common/unique.h"

#include "ingot_runtime/kernels/common/heap.h"

namespace ingot_rt::INGOT_ISA {

template <class T>
int64_t GroupRows(Env &, const T *keys, int64_t rows, int64_t width,
                  int64_t sorted, int64_t *firsts, int64_t *groups,
                  int64_t *sizes, int64_t *scratch) {
  const auto compare = [&](int64_t a, int64_t b) {
    for (int64_t i = 0; i < width; ++i) {
      const T x = keys[a * width + i], y = keys[b * width + i];
      if (IsLess(x, y) || IsLess(y, x))
        return IsLess(x, y) ? -1 : 1;
    }
    return 0;
  };
  const auto before = [&](int64_t a, int64_t b) {
    const int sign = compare(a, b);
    return sign != 0 ? sign < 0 : a < b;
  };
  int64_t *order = scratch;
  for (int64_t row = 0; row < rows; ++row)
    order[row] = row;
  MakeHeap(order, rows, before);
  SortHeap(order, rows, before);

  int64_t count = 0;
  for (int64_t i = 0; i < rows; ++i) {
    if (i == 0 || compare(order[i - 1], order[i]) != 0)
      firsts[count++] = order[i];
    groups[order[i]] = count - 1;
  }

  if (!sorted) {
    int64_t *numbers = scratch;
    for (int64_t group = 0; group < count; ++group)
      numbers[group] = -1;
    for (int64_t row = 0, seen = 0; row < rows; ++row) {
      int64_t &number = numbers[groups[row]];
      if (number < 0) {
        number = seen++;
        firsts[number] = row;
      }
      groups[row] = number;
    }
  }

  for (int64_t group = 0; group < count; ++group)
    sizes[group] = 0;
  for (int64_t row = 0; row < rows; ++row)
    ++sizes[groups[row]];
  return count;
}

template int64_t GroupRows(Env &, const float *, int64_t, int64_t, int64_t,
                           int64_t *, int64_t *, int64_t *, int64_t *);
template int64_t GroupRows(Env &, const double *, int64_t, int64_t, int64_t,
                           int64_t *, int64_t *, int64_t *, int64_t *);
template int64_t GroupRows(Env &, const int64_t *, int64_t, int64_t, int64_t,
                           int64_t *, int64_t *, int64_t *, int64_t *);

} // namespace ingot_rt::INGOT_ISA
