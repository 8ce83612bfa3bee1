// A window's sum is small enough for float32 to hold exactly, and one fused
// multiply-add is quicker than the integer instructions for the same.

#include "kernels/integer_depthwise.h"

#include "kernels/depthwise.h"
#include "simd/convert.h"

namespace ingot_rt::INGOT_ISA {
namespace {

template <bool IsSigned>
struct Bytes {
  using Element = int8_t;
  using Sum = int32_t;
  INGOT_INLINE VF Input(VI x) const {
    return ToFloat(Sub(IsSigned ? x : And(x, Splat(0xff)), Splat(zero)));
  }
  static INGOT_INLINE VF Weight(VI w) { return ToFloat(w); }
  static INGOT_INLINE VI Finish(VF sum) { return ToNarrowInt(sum); }

  int32_t zero;
};

} // namespace

void IntegerDepthwise(Env &env, ConvShape shape, Activations x, const int8_t *w,
                      int8_t *scratch, IntegerEpilogue epilogue) {
  if (x.is_signed)
    depthwise::Convolve(env, shape, Bytes<true>{x.zero}, x.data, w, scratch,
                        epilogue);
  else
    depthwise::Convolve(env, shape, Bytes<false>{x.zero}, x.data, w, scratch,
                        epilogue);
}

} // namespace ingot_rt::INGOT_ISA
