#include "ingot_runtime/kernels/common/tokens.h"

namespace ingot_rt::INGOT_ISA {

INGOT_SHARED int64_t KeepTokens(Env &, const int8_t *wanted,
                                const int8_t *visible, int64_t rows,
                                int64_t queries, int64_t length, int64_t *slots,
                                int64_t *token_rows, int64_t *positions,
                                int64_t *starts) {
  int64_t count = 0;
  for (int64_t row = 0; row < rows; ++row, slots += length) {
    // The row's part of `positions` first lists its tokens as they are found.
    int64_t *found = positions + count, found_count = 0;
    const auto keep = [&](const int8_t *marks) {
      for (int64_t i = 0; i < length; ++i)
        if (marks[i] && slots[i] < 0) {
          slots[i] = 0;
          found[found_count++] = i;
        }
    };
    for (int64_t i = 0; i < length; ++i)
      slots[i] = -1;
    keep(wanted + row * length);
    for (int64_t next = 0;
         next < MinSize(found_count, queries) && found_count < length; ++next)
      keep(visible +
           (row * queries + (queries > 1 ? found[next] : 0)) * length);

    starts[row] = count;
    for (int64_t i = 0; i < length; ++i)
      if (slots[i] == 0) {
        token_rows[count] = row;
        positions[count] = i;
        slots[i] = count++;
      }
  }
  return starts[rows] = count;
}

} // namespace ingot_rt::INGOT_ISA
