#include "ingot_runtime/kernels/vector/integer/integer_depthwise.h"

#include "ingot_runtime/kernels/vector/conv/depthwise.h"
#include "ingot_runtime/simd/vector/dot.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// One dot-product instruction takes a whole column of taps.
template <bool IsSigned>
struct Quads {
  using Element = int8_t;
  using Sum = int32_t;
  using Operand = VI;
  static constexpr bool kJoinsRows = true;
  static constexpr int32_t kFlip = IsSigned == kDotTakesSigned ? 0 : 0x808080;

  Quads() = default;
  explicit Quads(int32_t zero) : padding(((zero & 0xff) * 0x010101) ^ kFlip) {}

  static INGOT_INLINE VI Input(VI x) { return Xor(x, Splat(kFlip)); }
  static INGOT_INLINE VI Weight(VI w) { return w; }
  static INGOT_INLINE VI Step(VI x, VI w, VI sum) {
    return DotQuads(x, w, sum);
  }
  static INGOT_INLINE VI Zero() { return Splat(0); }
  static INGOT_INLINE VI Finish(VI sum) { return sum; }

  int32_t padding;
};

// Without that instruction, one fused multiply-add is quicker than integer
// arithmetic. A window's sum is small enough for float32 to hold exactly.
template <bool IsSigned>
struct Widened : depthwise::FloatSteps {
  using Element = int8_t;
  using Sum = int32_t;

  Widened() = default;
  explicit Widened(int32_t zero) : zero(zero) {}

  INGOT_INLINE VF Input(VI x) const {
    return ToFloat(Sub(IsSigned ? x : And(x, Splat(0xff)), Splat(zero)));
  }
  static INGOT_INLINE VF Weight(VI w) { return ToFloat(w); }
  static INGOT_INLINE VI Finish(VF sum) { return ToNarrowInt(sum); }

  int32_t zero;
};

template <bool IsSigned>
using Bytes = hwy::If<kHasDotQuads, Quads<IsSigned>, Widened<IsSigned>>;

} // namespace

INGOT_SHARED void IntegerDepthwise(Env &env, ConvShape shape, Activations x,
                                   const int8_t *w, int8_t *scratch,
                                   IntegerEpilogue epilogue) {
  if (x.is_signed)
    depthwise::Convolve(env, shape, {}, Bytes<true>(x.zero), x.data, w, scratch,
                        epilogue, depthwise::SlideWindows<Bytes<true>>);
  else
    depthwise::Convolve(env, shape, {}, Bytes<false>(x.zero), x.data, w,
                        scratch, epilogue,
                        depthwise::SlideWindows<Bytes<false>>);
}

} // namespace ingot_rt::INGOT_ISA
