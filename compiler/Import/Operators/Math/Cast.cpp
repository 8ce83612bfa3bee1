//===- Cast.cpp - Changing the element type -------------------------------===//

#include "compiler/Import/Operators/Text/Text.h"

#include <cmath>

using namespace ingot;

std::optional<double> ingot::getSaturation(DType type) {
  switch (type) {
  case DType::F8E4M3FN:
    return 448;
  case DType::F8E4M3FNUZ:
    return 240;
  case DType::F8E5M2:
  case DType::F8E5M2FNUZ:
    return 57344;
  default:
    return std::nullopt;
  }
}

/// The type is the exponent field of a float32, so each way to round is an
/// amount to add before the fraction is dropped.
static Expr castToExponent(Expr x, StringRef rounding, bool saturate) {
  GraphBuilder &b = x.getBuilder();
  constexpr double smallest = 0x1p-127, largest = 0x1p127;
  x = apply(Fn::Abs, b.cast(x, DType::F32));
  Expr isValid = saturate ? eq(x, x) : ge(x, smallest) & le(x, largest);
  Expr bits = b.convert(Fn::Bitcast, min(x, largest), DType::I32);
  double carry = rounding == "up"     ? 0x7fffff
                 : rounding == "down" ? 0
                                      : 0x400000;
  Expr exponent = apply(Fn::ShiftRight, bits + carry, b.like(bits, 23));
  exponent = select(isValid, select(le(x, smallest), 0.0, exponent), 255.0);
  return b.convert(Fn::Bitcast, b.cast(exponent, DType::U8), DType::F8E8M0);
}

static Expr buildCast(Node &n, DType type) {
  GraphBuilder &b = n.getBuilder();
  Expr x = n.input(0);
  bool saturate = n.getFlag("saturate", true);
  StringRef rounding = n.getChoice("round_mode", {"up", "down", "nearest"});
  if (x.getType() == type)
    return x;
  if (type == DType::String)
    return castText(n, x, type);
  if (x.getType() == DType::String)
    x = castText(n, x, isFloat(type) ? DType::F64 : type);
  if (type == DType::F8E8M0)
    return castToExponent(x, rounding, saturate);

  std::optional<double> largest = getSaturation(type);
  if (!largest || !saturate)
    return b.cast(x, type);
  if (x.getType() != DType::F64)
    x = b.cast(x, DType::F32);
  Expr clamped = min(max(x, -*largest), *largest);
  // Before opset 24, infinity does not saturate to the types that have no -0.
  if (n.getOpset() < 24 &&
      (type == DType::F8E4M3FNUZ || type == DType::F8E5M2FNUZ))
    clamped = select(eq(apply(Fn::Abs, x), HUGE_VAL), x, clamped);
  return b.cast(clamped, type);
}

namespace ingot {
void addCastOperators(OperatorTable &table) {
  table.add("BitCast", [](Node &n, GraphBuilder &b) {
    Expr x = n.input(0);
    DType type = n.getDType("to");
    // ONNX stores a bool as a byte.
    if (x.getType() == DType::Bool)
      x = b.cast(x, DType::U8);
    Expr bits =
        b.convert(Fn::Bitcast, x, type == DType::Bool ? DType::U8 : type);
    return b.cast(bits, type);
  });
  table
      .add("Cast",
           [](Node &n, GraphBuilder &) {
             bool isText =
                 n.has("to") && n.getOpset() >= 6 &&
                 n.getInt("to") == static_cast<int64_t>(DType::String);
             return buildCast(n, isText ? DType::String : n.getDType("to"));
           })
      .note("A float saturates at 32 or 64 bits, and NaN gives 0. Narrower "
            "integers wrap.");
  table
      .add("CastLike",
           [](Node &n, GraphBuilder &) {
             return buildCast(n, n.input(1).getType());
           })
      .readsShapeOf({1});
}
} // namespace ingot
