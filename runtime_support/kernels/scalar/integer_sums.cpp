#include "ingot_runtime/kernels/scalar/integer_sums.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// A window of 3 x 3, which gets code without a loop.
[[maybe_unused]] constexpr int kUsualTaps = 9;

// Keeps the C++ compiler from starting the next loads early, which would take
// more registers than there are.
[[maybe_unused]] INGOT_INLINE void KeepOrder() {
#if defined(__GNUC__)
  __asm__ volatile("" ::: "memory");
#endif
}

// Keeps it from deriving several values from this one, for the same reason.
[[maybe_unused]] INGOT_INLINE void KeepInRegister(int &value) {
#if defined(__GNUC__)
  __asm__("" : "+r"(value));
#endif
}

#if INGOT_HELIUM

constexpr int kGroup = 4;

// The columns lie `step` apart. In assembly, as gcc makes no loops whose last turn
// leaves lanes out.
INGOT_INLINE void SumGroup(const int8_t *x, const int8_t *w, int step, int k,
                           int32_t (&sums)[kGroup]) {
  const int8_t *second = w + step, *third = second + step, *fourth = third + step;
  __asm__("dlstp.8 lr, %[k]\n"
          "1: vldrb.8 q0, [%[x]], #16\n"
          "vldrb.8 q1, [%[w0]], #16\n vmladava.s8 %[a], q0, q1\n"
          "vldrb.8 q1, [%[w1]], #16\n vmladava.s8 %[b], q0, q1\n"
          "vldrb.8 q1, [%[w2]], #16\n vmladava.s8 %[c], q0, q1\n"
          "vldrb.8 q1, [%[w3]], #16\n vmladava.s8 %[d], q0, q1\n"
          "letp lr, 1b"
          : [a] "+Te"(sums[0]), [b] "+Te"(sums[1]), [c] "+Te"(sums[2]),
            [d] "+Te"(sums[3]), [x] "+r"(x), [w0] "+r"(w), [w1] "+r"(second),
            [w2] "+r"(third), [w3] "+r"(fourth)
          : [k] "r"(k)
          : "q0", "q1", "lr", "memory");
}

#elif INGOT_HALFWORDS

constexpr int kGroup = 4;

INGOT_INLINE void SumGroup(const int8_t *x, const int8_t *w, int step, int k,
                           int32_t (&sums)[kGroup]) {
  const auto add_word = [&]() INGOT_INLINE_LAMBDA {
    const uint32_t inputs = LoadWord(x);
    const int32_t even = EvenBytes(inputs), odd = OddBytes(inputs);
    INGOT_UNROLL
    for (int i = kGroup - 1; i >= 0; --i) {
      const uint32_t weights = LoadWord(w + i * step);
      sums[i] = __smlad(odd, OddBytes(weights), sums[i]);
      sums[i] = __smlad(even, EvenBytes(weights), sums[i]);
      KeepOrder();
    }
    x += 4, w += 4;
  };
  INGOT_ROLLED
  for (const int8_t *end = x + (k & ~15); x != end;)
    add_word(), add_word(), add_word(), add_word();
  INGOT_ROLLED
  for (const int8_t *end = x + (k & 12); x != end;)
    add_word();
  INGOT_ROLLED
  for (const int8_t *end = x + (k & 3); x != end; ++x, ++w) {
    INGOT_UNROLL
    for (int i = 0; i < kGroup; ++i)
      sums[i] += *x * w[i * step];
  }
}

// Two rows by two columns, which lie `step` apart. In assembly, as this takes
// nearly all registers.
INGOT_NOINLINE void SumSquares(const int32_t *wide, const int8_t *left, int step,
                               int words, int32_t *sums, const int32_t *last) {
  const int32_t *const end = wide + words;
#define INGOT_ADD_WORD                                                         \
  "ldr %[l], [%[left]], #4\n ldr %[r], [%[right]], #4\n"                       \
  "ldrd %[x], %[y], [%[wide]], #8\n"                                           \
  "sxtb16 %[w], %[l]\n" INGOT_ADD("a", "b")                                    \
  "sxtb16 %[w], %[r]\n" INGOT_ADD("c", "d")                                    \
  "ldrd %[x], %[y], [%[wide]], #8\n"                                           \
  "sxtb16 %[w], %[l], ror #8\n" INGOT_ADD("a", "b")                            \
  "sxtb16 %[w], %[r], ror #8\n" INGOT_ADD("c", "d")
#define INGOT_ADD(upper, lower)                                                \
  "smlad %[" upper "], %[x], %[w], %[" upper "]\n"                             \
  "smlad %[" lower "], %[y], %[w], %[" lower "]\n"
  INGOT_ROLLED
  for (; sums != last; sums += 2, left += 2 * step - words) {
    const int8_t *right = left + step;
    const int32_t *next = wide;
    int32_t a = 0, b = 0, c = 0, d = 0, x, y, l, r, w;
    __asm__("1:" INGOT_ADD_WORD INGOT_ADD_WORD
            "ldr %[w], %[end]\n cmp %[wide], %[w]\n bne 1b"
            : [a] "+r"(a), [b] "+r"(b), [c] "+r"(c), [d] "+r"(d), [x] "=&r"(x),
              [y] "=&r"(y), [l] "=&r"(l), [r] "=&r"(r), [w] "=&r"(w),
              [wide] "+r"(next), [left] "+r"(left), [right] "+r"(right)
            : [end] "m"(end)
            : "cc", "memory");
    sums[0] = a, sums[1] = c;
    sums[kSumColumns] = b, sums[kSumColumns + 1] = d;
  }
#undef INGOT_ADD
#undef INGOT_ADD_WORD
}

#else

// A Cortex-M0 has eight registers to compute in.
constexpr int kGroup = 2;

INGOT_INLINE void SumGroup(const int8_t *x, const int8_t *w, int step, int k,
                           int32_t (&sums)[kGroup]) {
  const int8_t *other = w + step;
  const auto add = [&]() INGOT_INLINE_LAMBDA {
    const int32_t input = x[--k];
    sums[0] += input * w[k];
    sums[1] += input * other[k];
    KeepInRegister(k);
  };
  INGOT_ROLLED
  while (k % 4 != 0)
    add();
  INGOT_ROLLED
  while (k != 0)
    add(), add(), add(), add();
}

#endif

INGOT_NOINLINE void SumGroups(const int8_t *x, const int8_t *w, int step, int k,
                              int32_t *sums, const int32_t *end) {
  INGOT_ROLLED
  for (; sums != end; sums += kGroup, w += kGroup * step) {
    int32_t group[kGroup] = {};
    SumGroup(x, w, step, k, group);
    INGOT_UNROLL
    for (int i = 0; i < kGroup; ++i)
      sums[i] = group[i];
  }
}

} // namespace

INGOT_SHARED void CopyBytes(const int8_t *from, int count, int8_t *to,
                            bool flip) {
#if INGOT_HELIUM
  const int8x16_t mask = vdupq_n_s8(flip ? -128 : 0);
  for (; count > 0; count -= 16, from += 16, to += 16) {
    const mve_pred16_t lanes = vctp8q(unsigned(count));
    vstrbq_p_s8(to, veorq_s8(vldrbq_z_s8(from, lanes), mask), lanes);
  }
#else
  const uint32_t mask = flip ? 0x80808080 : 0;
#if INGOT_HALFWORDS
  INGOT_ROLLED
  for (const int8_t *end = from + (count & ~3); from != end;
       from += 4, to += 4) {
    const uint32_t word = LoadWord(from) ^ mask;
    INGOT_C(memcpy)(to, &word, sizeof word);
  }
  count &= 3;
#endif
  INGOT_ROLLED
  while (--count >= 0)
    to[count] = int8_t(from[count] ^ int8_t(mask));
#endif
}

INGOT_SHARED void FillBytes(int8_t value, int count, int8_t *to) {
#if INGOT_HELIUM
  for (; count > 0; count -= 16, to += 16)
    vstrbq_p_s8(to, vdupq_n_s8(value), vctp8q(unsigned(count)));
#else
  INGOT_ROLLED
  while (--count >= 0) {
    to[count] = value;
    KeepOrder();
  }
#endif
}

INGOT_SHARED void SumRow(const int8_t *row, const int8_t *columns, int k,
                         int count, int32_t *sums) {
  const int whole = count & -kGroup;
  SumGroups(row, columns, k, k, sums, sums + whole);
  for (int i = whole; i < count; ++i) {
    int32_t same[kGroup];
    SumGroups(row, columns + i * k, 0, k, same, same + kGroup);
    sums[i] = same[0];
  }
}

#if INGOT_HALFWORDS && !INGOT_HELIUM

// Each four elements of the two rows take four words: elements 0 and 2 of the
// first row, those of the second, and then elements 1 and 3 likewise.
INGOT_SHARED void WidenRow(const int8_t *row, int k, int32_t *wide) {
  const auto widen = [&](uint32_t word) INGOT_INLINE_LAMBDA {
    wide[0] = EvenBytes(word);
    wide[2] = OddBytes(word);
    wide += 4;
  };
  INGOT_ROLLED
  for (const int8_t *end = row + (k & ~7); row != end; row += 8) {
    widen(LoadWord(row));
    widen(LoadWord(row + 4));
  }
  if (k % 8 == 0)
    return;
  uint64_t rest = 0;
  INGOT_ROLLED
  for (int i = k % 8; i-- > 0;)
    rest = rest << 8 | uint8_t(row[i]);
  widen(uint32_t(rest));
  widen(uint32_t(rest >> 32));
}

INGOT_SHARED void SumPair(const int32_t *wide, const int8_t *columns, int k,
                          int count, int32_t *sums) {
  const int words = (k + 7) & ~7, whole = count & ~1;
  SumSquares(wide, columns, k, words, sums, sums + whole);
  // The last of an odd count is made twice.
  if (whole != count)
    SumSquares(wide, columns + whole * k, 0, words, sums + whole, sums + whole + 2);
}

#endif

// A column may write past its end, before the next one does its own.
INGOT_SHARED void UnpackNibbles(const int8_t *columns, int k, int count,
                                int8_t *bytes) {
  const auto *words = reinterpret_cast<const uint32_t *>(columns);
  for (; count > 0; --count, bytes += k)
    for (int i = 0; i < k; i += 8, ++words) {
      const uint32_t low = *words << 4 & 0xf0f0f0f0, high = *words & 0xf0f0f0f0;
      INGOT_C(memcpy)(bytes + i, &low, sizeof low);
      INGOT_C(memcpy)(bytes + i + 4, &high, sizeof high);
    }
}

template <bool kFlips>
void SumChannels(const int8_t *const *pixels, int taps, int offset,
                 const int8_t *weights, int channels, int count, int32_t *sums) {
  const int8_t *const *const end = pixels + taps;
  const int8_t *const last = weights + count;
#if INGOT_HELIUM
  const auto add_eight = [](const int8_t *x, const int8_t *w, int32x4x2_t &halves)
                             INGOT_INLINE_LAMBDA {
    const int16x8_t factors = vldrbq_s16(w);
    const int16x8_t inputs =
        kFlips ? vsubq_n_s16(vreinterpretq_s16_u16(
                                 vldrbq_u16(reinterpret_cast<const uint8_t *>(x))), 128)
               : vldrbq_s16(x);
    halves.val[0] = vaddq_s32(halves.val[0], vmullbq_int_s16(inputs, factors));
    halves.val[1] = vaddq_s32(halves.val[1], vmulltq_int_s16(inputs, factors));
  };
  INGOT_ROLLED
  for (; last - weights >= 8; weights += 8, offset += 8, sums += 8) {
    int32x4x2_t halves = {{vdupq_n_s32(0), vdupq_n_s32(0)}};
    const int8_t *w = weights;
    const int8_t *const *pixel = pixels;
    if (taps == kUsualTaps) {
      INGOT_UNROLL
      for (int tap = 0; tap < kUsualTaps; ++tap, w += channels) {
        add_eight(pixel[tap] + offset, w, halves);
        KeepOrder();
      }
    } else {
      INGOT_ROLLED
      for (; pixel != end; ++pixel, w += channels)
        add_eight(*pixel + offset, w, halves);
    }
    vst2q_s32(sums, halves);
  }
#elif INGOT_HALFWORDS
  INGOT_ROLLED
  for (; last - weights >= 4; weights += 4, offset += 4, sums += 4) {
    int32_t a = 0, b = 0, c = 0, d = 0;
    const int8_t *w = weights;
    const int8_t *const *pixel = pixels;
    const auto add_tap = [&]() INGOT_INLINE_LAMBDA {
      const uint32_t x = LoadWord(*pixel++ + offset) ^ (kFlips ? 0x80808080 : 0);
      const uint32_t factors = LoadWord(w);
      a = __smlabb(EvenBytes(x), EvenBytes(factors), a);
      c = __smlatt(EvenBytes(x), EvenBytes(factors), c);
      const int32_t odd = OddBytes(x), odd_factors = OddBytes(factors);
      b = __smlabb(odd, odd_factors, b);
      d = __smlatt(odd, odd_factors, d);
      w += channels;
      KeepOrder();
    };
    if (taps == kUsualTaps) {
      INGOT_UNROLL
      for (int tap = 0; tap < kUsualTaps; ++tap)
        add_tap();
    } else {
      INGOT_ROLLED
      while (pixel != end)
        add_tap();
    }
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
  }
#endif
  INGOT_ROLLED
  for (; weights != last; ++weights, ++offset) {
    int32_t sum = 0;
    const int8_t *const *pixel = pixels;
    int at = 0;
    INGOT_ROLLED
    do {
      sum += int8_t((*pixel)[offset] ^ (kFlips ? -128 : 0)) * weights[at];
      at += channels;
    } while (++pixel != end);
    *sums++ = sum;
  }
}

template void SumChannels<false>(const int8_t *const *, int, int, const int8_t *,
                                 int, int, int32_t *);
template void SumChannels<true>(const int8_t *const *, int, int, const int8_t *,
                                int, int, int32_t *);

} // namespace ingot_rt::INGOT_ISA
