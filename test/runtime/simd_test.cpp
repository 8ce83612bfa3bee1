// Each vector operation against its scalar twin, and both against known values.

#include "check.h"
#include "ingot_runtime/generated.h"

#include <initializer_list>

using namespace ingot_rt::INGOT_ISA;

namespace {

constexpr float kTiny = kFlushesDenormals ? 1e-10f : 1e-40f;
constexpr float kFloats[] = {
    0.0f,        -0.0f,      0.5f,          -0.5f,
    0.49999997f, 1.5f,       -2.5f,         kTiny,
    8388607.5f,  8388609.0f, 2147483520.0f, 2147483648.0f,
    -3e9f,       3e38f,      INFINITY,      -INFINITY,
    NAN};
constexpr int32_t kIntegers[] = {0,  1,   -1,  7,         31,       32,
                                 33, -32, 256, INT32_MIN, INT32_MAX};

bool FirstLane(Mask m) { return MaskBits(m) & 1; }

#define CHECK_TWINS(Op)                                                        \
  CHECK(Same(FirstLane(Op(Splat(a), Splat(b))), Op(a, b)), "%g, %g",           \
        double(a), double(b))
#define CHECK_UNARY_TWINS(Op)                                                  \
  CHECK(Same(FirstLane(Op(Splat(a))), Op(a)), "%g", double(a))

template <class T>
void TestCommonOperations(T a, T b) {
  CHECK_TWINS(Add);
  CHECK_TWINS(Sub);
  CHECK_TWINS(Mul);
  CHECK_TWINS(Min);
  CHECK_TWINS(Max);
  CHECK_TWINS(Eq);
  CHECK_TWINS(Ne);
  CHECK_TWINS(Lt);
  CHECK_TWINS(Le);
  CHECK_TWINS(Gt);
  CHECK_TWINS(Ge);
  CHECK_UNARY_TWINS(Neg);
  CHECK_UNARY_TWINS(Abs);
}

void TestFloatOperations() {
  for (const float a : kFloats) {
    for (const float b : kFloats) {
      TestCommonOperations(a, b);
      CHECK_TWINS(Div);
    }
    CHECK_UNARY_TWINS(Sqrt);
    CHECK_UNARY_TWINS(Floor);
    CHECK_UNARY_TWINS(Ceil);
    CHECK_UNARY_TWINS(Trunc);
    CHECK_UNARY_TWINS(Round);
    CHECK_UNARY_TWINS(ToInt);
    CHECK(isnan(Max(a, NAN)) && isnan(Max(NAN, a)), "%g", a);
    CHECK(isnan(Min(a, NAN)) && isnan(Min(NAN, a)), "%g", a);
  }
}

void TestIntegerOperations() {
  for (const int32_t a : kIntegers)
    for (const int32_t b : kIntegers) {
      TestCommonOperations(a, b);
      CHECK_TWINS(And);
      CHECK_TWINS(Or);
      CHECK_TWINS(Xor);
      CHECK_TWINS(MinUnsigned);
      CHECK_TWINS(MaxUnsigned);
      CHECK_TWINS(LtUnsigned);
      CHECK_TWINS(LeUnsigned);
      CHECK_TWINS(GtUnsigned);
      CHECK_TWINS(GeUnsigned);
      CHECK_TWINS(ShiftLeft);
      CHECK_TWINS(ShiftRight);
      CHECK_TWINS(ShiftRightUnsigned);
      CHECK_UNARY_TWINS(Not);
      CHECK_UNARY_TWINS(ToFloat);
    }
}

// Undefined behaviour would not be a constant expression.
static_assert(Add(INT64_MAX, int64_t{1}) == INT64_MIN);
static_assert(Mul(int16_t{-1}, int16_t{-1}) == 1);
static_assert(Abs(INT32_MIN) == INT32_MIN);
static_assert(DivSigned(INT32_MIN, -1) == INT32_MIN && DivSigned(-7, 2) == -3);
static_assert(RemSigned(INT32_MIN, -1) == 0 && RemSigned(-7, 2) == -1);
static_assert(DivSigned(5, 0) == 0 && RemUnsigned(5, 0) == 0);
static_assert(DivUnsigned(int8_t{-2}, int8_t{2}) == 127);
static_assert(ShiftLeft(int8_t{1}, int8_t{8}) == 0);
static_assert(ShiftRight(int8_t{-128}, int8_t{-1}) == -1);
static_assert(ShiftRightUnsigned(int8_t{-128}, int8_t{7}) == 1);
static_assert(PowInteger(3, 4) == 81 && PowInteger(2, -1) == 0);
static_assert(PowInteger(-1, -3) == -1 && PowInteger(0, 0) == 1);

void TestFloatToInt() {
  CHECK(FloatToInt<int32_t>(2147483647.5) == INT32_MAX, "the top");
  CHECK(FloatToInt<int32_t>(-2.9f) == -2, "truncation");
  CHECK(FloatToInt<int64_t>(0x1p63f) == INT64_MAX, "saturation");
  CHECK(FloatToInt<int64_t>(-INFINITY) == INT64_MIN, "saturation");
  CHECK(FloatToInt<int64_t>(NAN) == 0, "NaN");
  CHECK(FloatToInt<uint32_t>(-5.0f) == 0, "saturation");
  CHECK(FloatToInt<uint32_t>(3e9f) == 3000000000U, "the upper half");
  CHECK(FloatToInt<uint64_t>(1e30) == UINT64_MAX, "saturation");
}

void TestReductions() {
  const VI counting = Add(Iota(), Splat(1));
  CHECK(ReduceAdd(counting) == kLanes * (kLanes + 1) / 2, "sum");
  CHECK(ReduceMax(ToFloat(counting)) == kLanes, "maximum");
  CHECK(ReduceMin(counting) == 1, "minimum");
  for (int32_t lane = 0; lane < kLanes; ++lane) {
    const Mask one = Eq(Iota(), Splat(lane));
    const VF poisoned = Select(one, Splat(NAN), Splat(1.0f));
    CHECK(isnan(ReduceMax(poisoned)) && isnan(ReduceMin(poisoned)), "%d", lane);
    CHECK(ReduceMul(Select(one, Splat(3), Splat(2))) == 3 << (kLanes - 1), "%d",
          lane);
    CHECK(ReduceOr(one) && !ReduceAnd(Not(one)), "%d", lane);
  }
  CHECK(!ReduceOr(FirstN(INT64_MIN)) && ReduceAnd(FirstN(1LL << 40)), "FirstN");
}

template <class T, class V>
void CheckLanes(V loaded, int64_t n, const T *from, int64_t stride) {
  T lanes[kLanes];
  Store(loaded, lanes);
  for (int64_t i = 0; i < kLanes; ++i)
    CHECK(lanes[i] == (i < n ? from[i * stride] : 0),
          "lane %d of %d, stride %d", int(i), int(n), int(stride));
}

// A stride that the compiler knows takes another path.
template <class T, int64_t Stride>
void TestKnownStride(const T *source) {
  const Guarded<T> target((kLanes - 1) * Stride + 1);
  StoreStrided(Load(source), target.begin(), Stride, Splat(true));
  for (int64_t i = 0; i <= (kLanes - 1) * Stride; ++i)
    CHECK(target[i] == (i % Stride ? 0 : source[i / Stride]), "%d, stride %d",
          int(i), int(Stride));
}

// The last element that is wanted always lies just before a guard page.
template <class T>
void TestMemory() {
  const Guarded<T> source(4 * kLanes);
  for (int64_t i = 0; i < 4 * kLanes; ++i)
    source[i] = static_cast<T>(-1 - i);
  TestKnownStride<T, 2>(source.begin());
  TestKnownStride<T, 3>(source.begin());
  TestKnownStride<T, 4>(source.begin());
  CheckLanes(LoadStrided(source.end(), 0, FirstN(0)), 0, source.end(), 0);
  for (int64_t n = 1; n <= kLanes; ++n) {
    const T *last = source.end() - n;
    CheckLanes(LoadFirst(last, n), n, last, 1);
    CheckLanes(LoadMasked(last, FirstN(n)), n, last, 1);
    const Guarded<T> first(n);
    StoreFirst(Load(source.begin()), first.begin(), n);
    CheckLanes(LoadFirst(first.begin(), n), n, source.begin(), 1);
    for (const int64_t stride : {-1, 0, 1, 2, 3}) {
      const int64_t reach = stride > 0 ? (n - 1) * stride + 1 : 1;
      const T *from = source.end() - reach;
      const auto loaded = LoadStrided(from, stride, FirstN(n));
      CheckLanes(loaded, n, from, stride);
      const Guarded<T> target(4 * kLanes);
      StoreStrided(loaded, target.end() - reach, stride, FirstN(n));
      CheckLanes(loaded, n, target.end() - reach, stride);
      int64_t written = 0;
      for (const T element : target)
        written += element != 0;
      CHECK(written == (stride ? n : 1), "%d, stride %d", int(n), int(stride));
    }
  }
}

// Every finite value survives a round trip, and midpoints go to the even side.
template <class Code>
void TestNarrowFloat(float (*decode)(Code), Code (*encode)(float),
                     int largest_code, float largest, float smallest) {
  CHECK(decode(Code(largest_code)) == largest, "%g", largest);
  CHECK(decode(1) == smallest, "%g", smallest);
  for (int code = 1; code <= largest_code; ++code) {
    const float value = decode(Code(code));
    const float below = decode(Code(code - 1));
    const float middle = below + (value - below) / 2;
    CHECK(encode(value) == code && decode(encode(-value)) == -value, "%g",
          value);
    CHECK(encode(middle) == (code & ~1), "%g", middle);
    CHECK(encode(nextafterf(middle, value)) == code, "%g", middle);
    CHECK(encode(nextafterf(middle, below)) == code - 1, "%g", middle);
  }
}

void TestNarrowFloats() {
  using namespace ingot_rt;
  TestNarrowFloat<int16_t>(DecodeF16, EncodeF16, 0x7bff, 65504, 0x1p-24f);
  TestNarrowFloat<int16_t>(DecodeBF16, EncodeBF16, 0x7f7f, 0x1.fep127f,
                           0x1p-133f);
  TestNarrowFloat(DecodeF8E4M3FN, EncodeF8E4M3FN, 0x7e, 448, 0x1p-9f);
  TestNarrowFloat(DecodeF8E4M3FNUZ, EncodeF8E4M3FNUZ, 0x7f, 240, 0x1p-10f);
  TestNarrowFloat(DecodeF8E5M2, EncodeF8E5M2, 0x7b, 57344, 0x1p-16f);
  TestNarrowFloat(DecodeF8E5M2FNUZ, EncodeF8E5M2FNUZ, 0x7f, 57344, 0x1p-17f);
  TestNarrowFloat(DecodeF4E2M1, EncodeF4E2M1, 7, 6, 0.5f);
  for (const float x : {1e9f, INFINITY}) {
    CHECK(isnan(DecodeF8E4M3FN(EncodeF8E4M3FN(x))), "%g", x);
    CHECK(isnan(DecodeF8E5M2FNUZ(EncodeF8E5M2FNUZ(-x))), "%g", x);
    CHECK(DecodeF8E5M2(EncodeF8E5M2(-x)) == -INFINITY, "%g", x);
    CHECK(DecodeF4E2M1(EncodeF4E2M1(-x)) == -6, "%g", x);
  }
  CHECK(EncodeF8E4M3FNUZ(-0.0f) == 0, "no negative zero");
  CHECK(DecodeF8E8M0(EncodeF8E8M0(1.1f)) == 2, "rounding up");
  CHECK(DecodeF8E8M0(EncodeF8E8M0(0x1p-127f)) == 0x1p-127f, "the smallest");
  CHECK(isnan(DecodeF8E8M0(EncodeF8E8M0(3e38f))), "too large");
}

void TestHalfVectors() {
  for (int32_t code = 0; code < 0x10000; ++code) {
    const VI dirty = Splat(code | 0x5a5a0000);
    CHECK(Same(FirstLane(DecodeF16(dirty)), DecodeF16(int16_t(code))), "%x",
          code);
    CHECK(Same(FirstLane(DecodeBF16(dirty)), DecodeBF16(int16_t(code))), "%x",
          code);
    for (const uint32_t low : {0, 0x0fff, 0x1000, 0x3000, 0x8000, 0x8001}) {
      const float x = FloatOfBits(int32_t(uint32_t(code) << 16 | low));
      const auto half = int16_t(FirstLane(EncodeF16(Splat(x))));
      const auto brain = int16_t(FirstLane(EncodeBF16(Splat(x))));
      CHECK(Same(DecodeF16(half), DecodeF16(EncodeF16(x))), "%a", x);
      CHECK(brain == EncodeBF16(x), "%a", x);
    }
  }
}

} // namespace

int main() {
  TestFloatOperations();
  TestIntegerOperations();
  TestFloatToInt();
  TestReductions();
  TestMemory<float>();
  TestMemory<int32_t>();
  TestMemory<int16_t>();
  TestMemory<int8_t>();
  TestNarrowFloats();
  TestHalfVectors();
  return ExitStatus();
}
