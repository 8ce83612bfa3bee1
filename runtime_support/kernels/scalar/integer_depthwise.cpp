#include "ingot_runtime/kernels/scalar/integer_depthwise.h"

#include "ingot_runtime/kernels/scalar/halfwords.h"
#include "ingot_runtime/kernels/scalar/windows.h"

namespace ingot_rt::INGOT_ISA {
namespace {

#if INGOT_HALFWORDS

// Four channels at a time. Unsigned bytes are first moved into the range of
// int8.
template <bool IsSigned>
INGOT_NOINLINE void ConvolveQuads(const Tap *taps, const Tap *end,
                                  const int8_t *x, int32_t zero,
                                  const int8_t *w, int quads, int32_t *out) {
  const int32_t offsets = BothHalves(IsSigned ? -zero : 128 - zero);
  for (; quads > 0; --quads, x += 4, w += 4, out += 4) {
    int32_t a = 0, b = 0, c = 0, d = 0;
    for (const Tap *tap = taps; tap != end; ++tap) {
      const uint32_t inputs =
          LoadWord(x + tap->input) ^ (IsSigned ? 0 : 0x80808080);
      const uint32_t weights = LoadWord(w + tap->weight);
      const int32_t even = EvenBytes(inputs, offsets),
                    odd = OddBytes(inputs, offsets);
      const int32_t odd_weights = OddBytes(weights);
      a = __smlabb(even, EvenBytes(weights), a);
      c = __smlatt(even, EvenBytes(weights), c);
      b = __smlabb(odd, odd_weights, b);
      d = __smlatt(odd, odd_weights, d);
    }
    out[0] = a, out[1] = b, out[2] = c, out[3] = d;
  }
}

#endif

} // namespace

INGOT_SHARED void ScalarIntegerDepthwise(Env &, ConvShape shape, Activations x,
                                         const int8_t *w, int8_t *scratch,
                                         IntegerEpilogue epilogue) {
  const int channels = int(shape.channels);
  const int32_t mask = x.is_signed ? -1 : 0xff;
  const auto convolve = [=](const Tap *taps, const Tap *end, int32_t *sums) {
    int i = 0;
#if INGOT_HALFWORDS
    (x.is_signed ? ConvolveQuads<true>
                 : ConvolveQuads<false>)(taps, end, x.data, x.zero, w,
                                         channels / 4, sums);
    i = channels & ~3;
#endif
    for (; i < channels; ++i) {
      int32_t sum = 0;
      for (const Tap *tap = taps; tap != end; ++tap)
        sum += ((x.data[tap->input + i] & mask) - x.zero) * w[tap->weight + i];
      sums[i] = sum;
    }
  };
  ForEachDepthwisePixel<int32_t>(shape, scratch, convolve, epilogue);
}

} // namespace ingot_rt::INGOT_ISA
