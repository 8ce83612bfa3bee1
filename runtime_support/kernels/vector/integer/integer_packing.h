// Makes the layout that integer_layout.h describes.

#ifndef INGOT_KERNELS_VECTOR_INTEGER_INTEGER_PACKING_H
#define INGOT_KERNELS_VECTOR_INTEGER_INTEGER_PACKING_H

#include "ingot_runtime/kernels/vector/integer/integer_layout.h"

namespace ingot_rt {

static constexpr void StoreLittleEndian(int64_t value, int64_t bytes,
                                        int8_t *out) {
  for (int64_t byte = 0; byte < bytes; ++byte)
    out[byte] = static_cast<int8_t>(value >> byte * 8);
}

// Orders the `count` lines of one panel.
class Chains {
public:
  constexpr Chains(const int8_t *lines, int8_t *numbers)
      : lines_(lines), numbers_(numbers) {}

  constexpr void Find(int64_t count) const {
    int64_t end = 0;
    for (int64_t line = 0, last = count; line < count; ++line) {
      Set(end, line);
      if (Fit(end, 1, 0, 0))
        ++end;
      else
        Set(--last, line);
    }
    for (int64_t kind = kChainKinds - 1, length = 1; kind >= 0;
         --kind, length *= 2) {
      StoreLittleEndian(end, 2, numbers_ + 2 * kind);
      if (kind > 0)
        end = JoinPairs(end, length);
    }
  }

private:
  constexpr int64_t Get(int64_t place) const {
    const int8_t *bytes = numbers_ + 2 * (kChainKinds + place);
    return uint8_t(bytes[0]) | uint8_t(bytes[1]) << 8;
  }
  constexpr void Set(int64_t place, int64_t line) const {
    StoreLittleEndian(line, 2, numbers_ + 2 * (kChainKinds + place));
  }

  // Whether the lines of two runs of the list make a chain.
  constexpr bool Fit(int64_t first, int64_t length, int64_t other,
                     int64_t other_length) const {
    int16_t rises[kLineBytes] = {}, falls[kLineBytes] = {};
    for (int64_t i = 0; i < length + other_length; ++i) {
      const int8_t *line =
          lines_ +
          Get(i < length ? first + i : other + i - length) * kLineBytes;
      for (int64_t j = 0; j < kLineBytes; ++j) {
        rises[j] = int16_t(rises[j] + (line[j] > 0 ? line[j] : 0));
        falls[j] = int16_t(falls[j] - (line[j] < 0 ? line[j] : 0));
      }
    }
    int overflows = 0;
    for (int64_t j = 0; j < kLineBytes; j += 2)
      overflows |= int(rises[j] + rises[j + 1] > 128) |
                   int(falls[j] + falls[j + 1] > 128);
    return overflows == 0;
  }

  constexpr void Swap(int64_t a, int64_t b, int64_t length) const {
    for (int64_t i = 0; i < length; ++i) {
      const int64_t line = Get(a + i);
      Set(a + i, Get(b + i));
      Set(b + i, line);
    }
  }

  // The list has chains of `length` up to `end`. Joins those that find a
  // partner nearby, moves them to the front, and gives their end.
  constexpr int64_t JoinPairs(int64_t end, int64_t length) const {
    constexpr int64_t kTries = 12;
    int64_t joined = 0;
    for (int64_t next = 0; next + length < end;) {
      const int64_t limit = min(end, next + (kTries + 1) * length);
      int64_t partner = next + length;
      while (partner < limit && !Fit(next, length, partner, length))
        partner += length;
      if (partner == limit) {
        next += length;
        continue;
      }
      Swap(joined, next, length);
      Swap(next + length, partner, length);
      Swap(joined + length, next + length, length);
      joined += 2 * length;
      next += 2 * length;
    }
    return joined;
  }

  const int8_t *lines_;
  int8_t *numbers_;
};

// `out` has PackedIntegerBytes(k, n) zeros.
static constexpr void PackIntegerWeights(const int8_t *b, int64_t k, int64_t n,
                                         int8_t *out) {
  const int64_t count = ceilDiv(k, kQuad);
  for (int64_t first = 0; first < n;
       first += kPanelWidth, out += IntegerPanelBytes(k)) {
    const int64_t columns = min(kPanelWidth, n - first);
    int8_t *lines = out + kLineBytes;
    int64_t sums[kPanelWidth] = {};
    for (int64_t row = 0; row < k; ++row)
      for (int64_t column = 0; column < columns; ++column) {
        const int8_t weight = b[row * n + first + column];
        lines[row / kQuad * kLineBytes + column * kQuad + row % kQuad] = weight;
        sums[column] += weight;
      }
    for (int64_t column = 0; column < columns; ++column)
      StoreLittleEndian(sums[column], kQuad, out + column * kQuad);

    Chains(lines, lines + count * kLineBytes).Find(count);
  }
}

} // namespace ingot_rt

#endif // INGOT_KERNELS_VECTOR_INTEGER_INTEGER_PACKING_H
