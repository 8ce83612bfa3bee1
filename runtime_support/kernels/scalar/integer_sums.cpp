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

#if INGOT_HELIUM

constexpr int kGroup = 4;

// The columns lie `step` apart. In assembly, as gcc makes no loops whose last
// turn leaves lanes out.
INGOT_INLINE void SumGroup(const int8_t *x, const int8_t *w, int step, int k,
                           int32_t (&sums)[kGroup]) {
  const int8_t *second = w + step, *third = second + step,
               *fourth = third + step;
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

// A short row stays in registers, with zeros after it, for all the columns.
template <int kVectors>
INGOT_NOINLINE void SumShortRow(const int8_t *x, const int8_t *w, int k,
                                int pairs, int32_t *sums) {
  int32_t a, b;
#define INGOT_FOR_VECTORS(code)                                                \
  ".irp i, 0, 1, 2, 3\n .if \\i < %c[n]\n" code "\n .endif\n .endr\n"
#define INGOT_SUM_COLUMN(sum)                                                  \
  INGOT_FOR_VECTORS("vldrb.8 q4, [%[w], #16 * \\i]\n"                          \
                    ".if \\i\n vmladava.s8 " sum ", q\\i, q4\n"                \
                    ".else\n vmladav.s8 " sum ", q0, q4\n .endif")             \
  "add %[w], %[k]\n"
  // clang-format off
  __asm__ volatile(
      "sub %[a], %[k], #16 * (%c[n] - 1)\n vctp.8 %[a]\n"
      INGOT_FOR_VECTORS(".if \\i + 1 < %c[n]\n vldrb.8 q\\i, [%[x], #16 * \\i]\n"
                        ".else\n vpst\n vldrbt.8 q\\i, [%[x], #16 * \\i]\n .endif")
      "dls lr, %[pairs]\n 1:\n"
      INGOT_SUM_COLUMN("%[a]")
      INGOT_SUM_COLUMN("%[b]")
      "strd %[a], %[b], [%[sums]], #8\n le lr, 1b"
      : [a] "=&Te"(a), [b] "=&Te"(b), [w] "+&r"(w), [sums] "+&r"(sums)
      : [x] "r"(x), [k] "r"(k), [pairs] "r"(pairs), [n] "n"(kVectors)
      : "q0", "q1", "q2", "q3", "q4", "lr", "memory");
  // clang-format on
#undef INGOT_SUM_COLUMN
#undef INGOT_FOR_VECTORS
}

#elif INGOT_HALFWORDS

constexpr int kGroup = 4;

INGOT_INLINE void SumGroup(const int8_t *x, const int8_t *w, int step, int k,
                           int32_t (&sums)[kGroup]) {
  const int8_t *const words = x + (k & ~3);
  // Without optimisation gcc finds too few registers for this.
#ifdef __OPTIMIZE__
  const int8_t *const blocks = x + (k & ~15), *third = w + 2 * step;
  int32_t a = sums[0], b = sums[1], c = sums[2], d = sums[3];
  int32_t even, odd, word, half;
#define INGOT_ADD_COLUMN(sum, address)                                         \
  "ldr %[word], " address "\n sxtb16 %[half], %[word]\n"                       \
  "sxtb16 %[word], %[word], ror #8\n"                                          \
  "smlad " sum ", %[even], %[half], " sum "\n"                                 \
  "smlad " sum ", %[odd], %[word], " sum "\n"
  // clang-format off
  if (x != blocks)
    __asm__("1: .rept 4\n ldr %[odd], [%[x]], #4\n"
            "sxtb16 %[even], %[odd]\n sxtb16 %[odd], %[odd], ror #8\n"
            INGOT_ADD_COLUMN("%[b]", "[%[w], %[step]]")
            INGOT_ADD_COLUMN("%[a]", "[%[w]], #4")
            INGOT_ADD_COLUMN("%[d]", "[%[third], %[step]]")
            INGOT_ADD_COLUMN("%[c]", "[%[third]], #4")
            ".endr\n ldr %[word], %[end]\n cmp %[x], %[word]\n bne 1b"
            : [a] "+r"(a), [b] "+r"(b), [c] "+r"(c), [d] "+r"(d),
              [x] "+r"(x), [w] "+r"(w), [third] "+r"(third),
              [even] "=&r"(even), [odd] "=&r"(odd), [word] "=&r"(word),
              [half] "=&r"(half), [step] "+r"(step)
            : [end] "m"(blocks)
            : "cc", "memory");
  // clang-format on
#undef INGOT_ADD_COLUMN
  sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
#endif
  INGOT_ROLLED
  for (; x != words; x += 4, w += 4) {
    const uint32_t inputs = LoadWord(x);
    INGOT_UNROLL
    for (int i = 0; i < kGroup; ++i) {
      const uint32_t weights = LoadWord(w + i * step);
      sums[i] = __smlad(OddBytes(inputs), OddBytes(weights), sums[i]);
      sums[i] = __smlad(EvenBytes(inputs), EvenBytes(weights), sums[i]);
      KeepOrder();
    }
  }
  INGOT_ROLLED
  for (const int8_t *end = x + (k & 3); x != end; ++x, ++w) {
    INGOT_UNROLL
    for (int i = 0; i < kGroup; ++i)
      sums[i] += *x * w[i * step];
  }
}

// Two rows by two columns, which lie `step` apart. In assembly, as this takes
// nearly all registers.
INGOT_NOINLINE void SumSquares(const int32_t *wide, const int8_t *left,
                               int step, int words, int32_t *sums,
                               const int32_t *last) {
  const int32_t *const end = wide + words;
#define INGOT_ADD_WORD                                                         \
  "ldr %[l], [%[left]], #4\n ldr %[r], [%[right]], #4\n"                       \
  "ldrd %[x], %[y], [%[wide]], #8\n"                                           \
  "sxtb16 %[w], %[l]\n" INGOT_ADD("a", "b") "sxtb16 %[w], %[r]\n" INGOT_ADD(   \
      "c", "d") "ldrd %[x], %[y], [%[wide]], #8\n"                             \
                "sxtb16 %[w], %[l], ror #8\n" INGOT_ADD(                       \
                    "a", "b") "sxtb16 %[w], %[r], ror #8\n" INGOT_ADD("c",     \
                                                                      "d")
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

constexpr int kGroup = 2;

#if defined(__thumb__) && !defined(__thumb2__)
// Takes a row, two columns and their length, a positive multiple of 4. All in
// assembly, as it needs each register that a Cortex-M0 can compute in.
__attribute__((naked, noinline)) uint64_t SumTwoColumns(const int8_t *,
                                                        const int8_t *,
                                                        const int8_t *, int) {
  __asm__(".syntax unified\n push {r4-r7, lr}\n movs r4, #0\n movs r5, #0\n"
          "1: .rept 4\n subs r3, #1\n ldrsb r6, [r0, r3]\n"
          "ldrsb r7, [r1, r3]\n muls r7, r6\n adds r4, r7\n"
          "ldrsb r7, [r2, r3]\n muls r7, r6\n adds r5, r7\n .endr\n"
          "cmp r3, #0\n bne 1b\n movs r0, r4\n movs r1, r5\n pop {r4-r7, pc}");
}
#endif

INGOT_INLINE void SumGroup(const int8_t *x, const int8_t *w, int step, int k,
                           int32_t (&sums)[kGroup]) {
  const int8_t *other = w + step;
  INGOT_ROLLED
  while (k % 4 != 0) {
    const int32_t input = x[--k];
    sums[0] += input * w[k];
    sums[1] += input * other[k];
  }
#if defined(__thumb__) && !defined(__thumb2__)
  if (k == 0)
    return;
  const uint64_t both = SumTwoColumns(x, w, other, k);
  sums[0] += int32_t(both), sums[1] += int32_t(both >> 32);
#else
  INGOT_ROLLED
  for (; k != 0; k -= 4, x += 4, w += 4, other += 4) {
    INGOT_UNROLL
    for (int i = 0; i < 4; ++i) {
      sums[0] += x[i] * w[i];
      sums[1] += x[i] * other[i];
    }
  }
#endif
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
#if INGOT_HELIUM
  static constexpr decltype(&SumShortRow<1>) kByLength[] = {
      SumShortRow<1>, SumShortRow<2>, SumShortRow<3>, SumShortRow<4>};
  if (unsigned(k - 1) < 64 && count % 2 == 0)
    return kByLength[(k - 1) / 16](row, columns, k, count / 2, sums);
#endif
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
    SumSquares(wide, columns + whole * k, 0, words, sums + whole,
               sums + whole + 2);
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
                 const int8_t *weights, int channels, int count,
                 int32_t *sums) {
  const int8_t *const *const end = pixels + taps;
  const int8_t *const last = weights + count;
#if INGOT_HELIUM
  const auto add_eight = [](const int8_t *x, const int8_t *w,
                            int32x4x2_t &halves) INGOT_INLINE_LAMBDA {
    int16x8_t factors, inputs;
    INGOT_LOAD_WIDENING("b.s16", factors, w);
    INGOT_LOAD_WIDENING("b.s16", inputs, x);
    if (kFlips)
      inputs = veorq_s16(inputs, vdupq_n_s16(-128));
    halves.val[0] = vaddq_s32(halves.val[0], vmullbq_int_s16(inputs, factors));
    halves.val[1] = vaddq_s32(halves.val[1], vmulltq_int_s16(inputs, factors));
  };
  INGOT_ROLLED
  for (; taps == kUsualTaps && last - weights >= 16;
       weights += 16, offset += 16) {
    const int8_t *w = weights, *x;
#define INGOT_ADD_EIGHT(at, even, odd)                                         \
  ".if %c[flips]\n vldrb.u16 q4, [%[x], #" at "]\n vsub.i16 q4, q4, q7\n"      \
  ".else\n vldrb.s16 q4, [%[x], #" at "]\n .endif\n"                           \
  "vldrb.s16 q5, [%[w], #" at "]\n"                                            \
  ".if \\tap\n vmullb.s16 q6, q4, q5\n vadd.i32 " even ", " even ", q6\n"      \
  "vmullt.s16 q6, q4, q5\n vadd.i32 " odd ", " odd ", q6\n"                    \
  ".else\n vmullb.s16 " even ", q4, q5\n vmullt.s16 " odd                      \
  ", q4, q5\n .endif\n"
    // clang-format off
    __asm__ volatile(
        ".if %c[flips]\n vmov.i16 q7, #128\n .endif\n"
        ".irp tap, 0, 1, 2, 3, 4, 5, 6, 7, 8\n"
        "ldr %[x], [%[pixels], #4 * \\tap]\n add %[x], %[offset]\n"
        INGOT_ADD_EIGHT("0", "q0", "q1")
        INGOT_ADD_EIGHT("8", "q2", "q3")
        "add %[w], %[channels]\n .endr\n"
        "vst20.32 {q0, q1}, [%[sums]]\n vst21.32 {q0, q1}, [%[sums]]!\n"
        "vst20.32 {q2, q3}, [%[sums]]\n vst21.32 {q2, q3}, [%[sums]]!"
        : [x] "=&l"(x), [w] "+&l"(w), [sums] "+&r"(sums)
        : [pixels] "r"(pixels), [offset] "r"(offset), [channels] "r"(channels),
          [flips] "n"(int{kFlips})
        : "q0", "q1", "q2", "q3", "q4", "q5", "q6", "q7", "memory");
    // clang-format on
#undef INGOT_ADD_EIGHT
  }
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
      const uint32_t x =
          LoadWord(*pixel++ + offset) ^ (kFlips ? 0x80808080 : 0);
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

template void SumChannels<false>(const int8_t *const *, int, int,
                                 const int8_t *, int, int, int32_t *);
template void SumChannels<true>(const int8_t *const *, int, int, const int8_t *,
                                int, int, int32_t *);

} // namespace ingot_rt::INGOT_ISA
