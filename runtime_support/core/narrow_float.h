// Floats narrower than 32 bits, to and from their bit patterns. Both generated
// code and the compiler's constant folder use these, so the two agree.
//
// The functions are static because this header is compiled for several
// instruction sets, whose copies the linker must not merge.

#ifndef INGOT_CORE_NARROW_FLOAT_H
#define INGOT_CORE_NARROW_FLOAT_H

#include <stdint.h>

namespace ingot_rt {

namespace narrow_float {

// Which bit patterns are not finite numbers.
enum class Specials : uint8_t {
  Ieee,           // The top exponent holds infinity and NaN.
  NanIsAllOnes,   // No infinity.
  NanIsMinusZero, // No infinity and no negative zero.
  None,
};

struct Format {
  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;
};

constexpr Format kF16 = {5, 10, 15, Specials::Ieee};
constexpr Format kF8E4M3FN = {4, 3, 7, Specials::NanIsAllOnes};
constexpr Format kF8E4M3FNUZ = {4, 3, 8, Specials::NanIsMinusZero};
constexpr Format kF8E5M2 = {5, 2, 15, Specials::Ieee};
constexpr Format kF8E5M2FNUZ = {5, 2, 16, Specials::NanIsMinusZero};
constexpr Format kF4E2M1 = {2, 1, 1, Specials::None};

constexpr uint32_t kFloatInfinity = 0x7f800000;
constexpr uint32_t kFloatNan = 0x7fc00000;

static constexpr uint32_t ToBits(float x) {
  return __builtin_bit_cast(uint32_t, x);
}
static constexpr float FromBits(uint32_t bits) {
  return __builtin_bit_cast(float, bits);
}
static constexpr float PowerOfTwo(int n) {
  return FromBits(static_cast<uint32_t>(n + 127) << 23);
}

// Ignores the bits above the format's.
static constexpr float Decode(Format format, int32_t code) {
  const uint32_t sign_bit = 1U << (format.exponent_bits + format.mantissa_bits);
  const uint32_t smallest_normal = 1U << format.mantissa_bits;
  const uint32_t infinity = sign_bit - smallest_normal;
  const bool negative = (static_cast<uint32_t>(code) & sign_bit) != 0;
  const uint32_t magnitude = static_cast<uint32_t>(code) & (sign_bit - 1);
  if (format.specials == Specials::NanIsMinusZero && negative && magnitude == 0)
    return FromBits(kFloatNan);

  uint32_t bits = (magnitude << (23 - format.mantissa_bits)) +
                  (static_cast<uint32_t>(127 - format.bias) << 23);
  if (magnitude < smallest_normal)
    bits = ToBits(static_cast<float>(magnitude) *
                  PowerOfTwo(1 - format.bias - format.mantissa_bits));
  else if (format.specials == Specials::Ieee && magnitude >= infinity)
    bits = magnitude == infinity ? kFloatInfinity : kFloatNan;
  else if (format.specials == Specials::NanIsAllOnes &&
           magnitude == sign_bit - 1)
    bits = kFloatNan;
  return FromBits(bits | (negative ? 0x80000000 : 0));
}

// bits / 2^count, with ties to even.
static constexpr uint32_t RoundOff(uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

// The code nearest to a float's magnitude, were there no largest exponent.
static constexpr uint32_t RoundMagnitude(Format format, uint32_t bits) {
  const uint32_t rebias = static_cast<uint32_t>(127 - format.bias) << 23;
  if (bits >= rebias + (1U << 23))
    return RoundOff(bits - rebias, 23 - format.mantissa_bits);
  // One ulp of this number is the format's smallest denormal.
  const float anchor = PowerOfTwo(24 - format.bias - format.mantissa_bits);
  return ToBits(FromBits(bits) + anchor) - ToBits(anchor);
}

// Rounds ties to even. What is too large becomes infinity, or else NaN, or
// else the largest value.
static constexpr uint32_t Encode(Format format, float x) {
  const uint32_t sign_bit = 1U << (format.exponent_bits + format.mantissa_bits);
  const uint32_t infinity = sign_bit - (1U << format.mantissa_bits);
  const uint32_t sign = ToBits(x) >> 31 ? sign_bit : 0;
  const uint32_t bits = ToBits(x) & 0x7fffffff;
  const bool is_nan = bits > kFloatInfinity;
  const uint32_t code = RoundMagnitude(format, bits);
  switch (format.specials) {
  case Specials::Ieee:
    if (is_nan)
      return sign | infinity | 1U << (format.mantissa_bits - 1);
    return sign | (code < infinity ? code : infinity);
  case Specials::NanIsMinusZero:
    if (code >= sign_bit)
      return sign_bit;
    return code == 0 ? 0 : sign | code;
  case Specials::None:
    // ONNX's reference gives a zero of the opposite sign.
    if (is_nan)
      return sign ^ sign_bit;
    break;
  case Specials::NanIsAllOnes:
    break;
  }
  return sign | (code < sign_bit ? code : sign_bit - 1);
}

} // namespace narrow_float

static constexpr float DecodeF16(int16_t code) {
  return narrow_float::Decode(narrow_float::kF16, code);
}
static constexpr int16_t EncodeF16(float x) {
  return static_cast<int16_t>(narrow_float::Encode(narrow_float::kF16, x));
}

static constexpr float DecodeF8E4M3FN(int8_t code) {
  return narrow_float::Decode(narrow_float::kF8E4M3FN, code);
}
static constexpr int8_t EncodeF8E4M3FN(float x) {
  return static_cast<int8_t>(narrow_float::Encode(narrow_float::kF8E4M3FN, x));
}

static constexpr float DecodeF8E4M3FNUZ(int8_t code) {
  return narrow_float::Decode(narrow_float::kF8E4M3FNUZ, code);
}
static constexpr int8_t EncodeF8E4M3FNUZ(float x) {
  return static_cast<int8_t>(
      narrow_float::Encode(narrow_float::kF8E4M3FNUZ, x));
}

static constexpr float DecodeF8E5M2(int8_t code) {
  return narrow_float::Decode(narrow_float::kF8E5M2, code);
}
static constexpr int8_t EncodeF8E5M2(float x) {
  return static_cast<int8_t>(narrow_float::Encode(narrow_float::kF8E5M2, x));
}

static constexpr float DecodeF8E5M2FNUZ(int8_t code) {
  return narrow_float::Decode(narrow_float::kF8E5M2FNUZ, code);
}
static constexpr int8_t EncodeF8E5M2FNUZ(float x) {
  return static_cast<int8_t>(
      narrow_float::Encode(narrow_float::kF8E5M2FNUZ, x));
}

static constexpr float DecodeF4E2M1(int8_t code) {
  return narrow_float::Decode(narrow_float::kF4E2M1, code);
}
static constexpr int8_t EncodeF4E2M1(float x) {
  return static_cast<int8_t>(narrow_float::Encode(narrow_float::kF4E2M1, x));
}

static constexpr float DecodeBF16(int16_t code) {
  return narrow_float::FromBits(static_cast<uint32_t>(code) << 16);
}
static constexpr int16_t EncodeBF16(float x) {
  const uint32_t bits = narrow_float::ToBits(x);
  return static_cast<int16_t>((bits & 0x7fffffff) > narrow_float::kFloatInfinity
                                  ? bits >> 16 | 0x40
                                  : narrow_float::RoundOff(bits, 16));
}

// A bare exponent: the powers of two from 2^-127 to 2^127, and NaN.
static constexpr float DecodeF8E8M0(int8_t code) {
  if (code == -1)
    return narrow_float::FromBits(narrow_float::kFloatNan);
  return code == 0 ? 0x1p-127f
                   : narrow_float::PowerOfTwo(static_cast<uint8_t>(code) - 127);
}

// Rounds up, as Cast does by default. Ignores the sign. What is out of range,
// 0 included, becomes NaN.
static constexpr int8_t EncodeF8E8M0(float x) {
  const uint32_t bits = narrow_float::ToBits(x) & 0x7fffffff;
  const uint32_t smallest = narrow_float::ToBits(0x1p-127f);
  if (bits < smallest || bits > narrow_float::ToBits(0x1p127f))
    return -1;
  return static_cast<int8_t>(bits == smallest ? 0 : (bits + 0x7fffff) >> 23);
}

} // namespace ingot_rt

#endif // INGOT_CORE_NARROW_FLOAT_H
