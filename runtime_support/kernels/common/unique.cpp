#include "ingot_runtime/kernels/common/unique.h"

#include "ingot_runtime/kernels/common/sort.h"

namespace ingot_rt::INGOT_ISA {

template <class T>
int64_t GroupRows(Env &, const T *keys, int64_t rows, int64_t width,
                  int64_t sorted, int64_t *firsts, int64_t *groups,
                  int64_t *sizes, int64_t *scratch) {
  auto *order = reinterpret_cast<SortEntry *>(scratch);
  auto *spare = reinterpret_cast<SortEntry *>(sizes);
  for (int64_t row = 0; row < rows; ++row)
    order[row] = row;
  for (int64_t column = width - 1; column >= 0; --column)
    SortBy(order, spare, rows,
           [&](int64_t row) { return RankOf(keys[row * width + column]); });

  const auto differ = [&](int64_t a, int64_t b) {
    for (int64_t i = 0; i < width; ++i)
      if (RankOf(keys[a * width + i]) != RankOf(keys[b * width + i]))
        return true;
    return false;
  };
  int64_t count = 0;
  for (int64_t i = 0; i < rows; ++i) {
    const int64_t row = IndexOf(order[i]);
    // The entries still hold the first 32 bits of their rows.
    if (i == 0 || (order[i - 1] ^ order[i]) >> 32 != 0 ||
        (width * sizeof(T) > 4 && differ(IndexOf(order[i - 1]), row)))
      firsts[count++] = row;
    groups[row] = count - 1;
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
