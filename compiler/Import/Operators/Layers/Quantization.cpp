//===- Quantization.cpp - Quantising, and products of integers ------------===//

#include "compiler/Import/Operators/Layers/Quantization.h"

#include <cmath>

using namespace ingot;

Expr Quantized::getCentered() const {
  GraphBuilder &b = values.getBuilder();
  if (!isInteger(values.getType()))
    b.fail("needs quantised integers, not " + getName(values.getType()));
  Expr wide = b.cast(values, DType::I32);
  return zero ? wide - b.cast(zero, DType::I32) : wide;
}

Expr Quantized::dequantize() const {
  GraphBuilder &b = values.getBuilder();
  Expr factor = b.cast(scale, DType::F32);
  if (isInteger(values.getType()))
    return b.cast(getCentered(), DType::F32) * factor;
  return (zero ? values - zero : values) * factor;
}

Expr ingot::roundToInteger(Expr scaled, Expr zero, DType type) {
  GraphBuilder &b = scaled.getBuilder();
  if (!isInteger(type))
    b.fail("cannot quantise to " + getName(type));
  Expr rounded = apply(Fn::Round, scaled);
  if (zero)
    rounded = rounded + b.cast(zero, rounded.getType());
  double count = std::ldexp(1, static_cast<int>(getBitWidth(type)));
  double lowest = isSigned(type) ? -count / 2 : 0;
  return b.cast(min(max(rounded, lowest), lowest + count - 1), type);
}

Quantized ingot::quantizeDynamically(Expr x) {
  GraphBuilder &b = x.getBuilder();
  auto getExtreme = [&](Fn fn) {
    Expr extreme = b.reshape(b.reduce(fn, x, axisRange(0, x.getRank())), {});
    return apply(fn, extreme, b.like(extreme, 0.0));
  };
  Expr lowest = getExtreme(Fn::Min), range = getExtreme(Fn::Max) - lowest;
  Expr scale = select(eq(range, 0.0), 1.0, range / 255.0);
  Expr zero = roundToInteger(-lowest / scale, {}, DType::U8);
  return {roundToInteger(x / scale, zero, DType::U8), scale, zero};
}

Expr ingot::multiplyQuantized(const Quantized &lhs, const Quantized &rhs) {
  GraphBuilder &b = lhs.values.getBuilder();
  Expr left = lhs.getCentered();
  Expr sums = b.cast(b.matmul(left, rhs.getCentered()), DType::F32);
  return sums * (lhs.scale * rhs.scale);
}

Expr ingot::perTensor(Expr parameter) {
  return parameter ? requireSingle(parameter, "a scale or zero point") : Expr();
}

Expr ingot::perAxis(Expr parameter, Expr data, int64_t axis) {
  if (!parameter || parameter.getCount().is(1))
    return perTensor(parameter);
  int64_t rank = data.getRank();
  if (axis < -rank || axis >= rank)
    data.getBuilder().fail("quantises along axis " + Twine(axis) +
                           " of a tensor of rank " + Twine(rank));
  parameter =
      broadcastTo(parameter, data.getSize(axis), "a scale or zero point");
  return alongAxis(parameter, axis < 0 ? axis + rank : axis, rank);
}

Expr ingot::perBlock(Expr parameter, Expr data, int64_t axis,
                     int64_t blockSize) {
  if (!parameter)
    return {};
  GraphBuilder &b = data.getBuilder();
  if (blockSize < 1)
    b.fail("needs a positive block size, not " + Twine(blockSize));
  Shape shape = data.getShape();
  Dim size = shape[axis];
  shape[axis] = ceilDiv(size, blockSize);
  parameter = requireShape(parameter, shape, "a scale or zero point");

  Shape blocks = shape;
  blocks.insert(blocks.begin() + axis + 1, b.dim(blockSize));
  shape[axis] = shape[axis] * blockSize;
  Expr repeated = b.broadcast(unsqueeze(parameter, axis + 1), blocks);
  return b.slice(b.reshape(repeated, shape), axis, b.dim(0), size);
}

Quantized ingot::getPerTensor(Node &n, size_t first) {
  return {n.input(first), perTensor(n.input(first + 1)),
          perTensor(n.optionalInput(first + 2))};
}

Quantized ingot::getFactor(Expr values, Expr scale, Expr zero,
                           int64_t freeAxis) {
  auto align = [&](Expr parameter) {
    if (!parameter || values.getRank() < 2)
      return perTensor(parameter);
    if (parameter.getRank() < 2 || parameter.getCount().is(1))
      return perAxis(parameter, values, freeAxis);
    Shape shape = values.getShape();
    shape[shape.size() - (freeAxis == -1 ? 2 : 1)] = values.getBuilder().dim(1);
    return broadcastTo(parameter, shape, "a scale or zero point");
  };
  return {values, align(scale), align(zero)};
}

/// The scale and the zero point of QuantizeLinear or DequantizeLinear.
static std::pair<Expr, Expr> getParameters(Node &n, Expr x) {
  Expr scale = n.input(1), zero = n.optionalInput(2);
  int64_t axis = n.getInt("axis", 1), blockSize = n.getInt("block_size", 0);
  if (blockSize == 0 || scale.getRank() == 0)
    return {perAxis(scale, x, axis), perAxis(zero, x, axis)};
  axis = n.normalizeAxis(axis, x.getRank());
  return {perBlock(scale, x, axis, blockSize),
          perBlock(zero, x, axis, blockSize)};
}

/// An attribute that names a type, where 0 leaves the choice open.
static DType getTypeOr(Node &n, StringRef name, DType fallback) {
  return n.getInt(name, 0) == 0 ? fallback : n.getDType(name);
}

static Expr importQuantizeLinear(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  auto [scale, zero] = getParameters(n, x);
  DType type = getTypeOr(n, "output_dtype", zero ? zero.getType() : DType::U8);
  if (zero && zero.getType() != type)
    n.fail("quantises to " + getName(type) + " with a zero point of " +
           getName(zero.getType()));

  bool dividesAsScale = n.getOpset() >= 23 && isFloat(scale.getType()) &&
                        scale.getType() != DType::F8E8M0;
  DType precision =
      getTypeOr(n, "precision", dividesAsScale ? scale.getType() : DType::F32);
  if (!isFloat(precision))
    n.fail("cannot divide in " + getName(precision));
  Expr dividend = b.cast(x, precision);
  Expr scaled = widen(b.cast(dividend / b.cast(scale, precision), precision));

  bool saturates = n.getFlag("saturate", true);
  if (!isFloat(type))
    return roundToInteger(scaled, zero, type);
  if (zero)
    scaled = scaled + b.cast(zero, scaled.getType());
  if (std::optional<double> largest = getSaturation(type); largest && saturates)
    scaled = min(max(scaled, -*largest), *largest);
  return b.cast(scaled, type);
}

static void importDequantizeLinear(Node &n, GraphBuilder &) {
  Expr x = n.input(0);
  auto [scale, zero] = getParameters(n, x);
  DType own = scale.getType() == DType::F8E8M0 ? DType::F32 : scale.getType();
  n.setResult(0, Quantized{x, scale, zero}.dequantize(),
              getTypeOr(n, "output_dtype", own));
}

static void importDynamicQuantizeLinear(Node &n, GraphBuilder &) {
  Quantized y = quantizeDynamically(n.input(0));
  n.setResult(0, y.values);
  n.setResult(1, y.scale);
  n.setResult(2, y.zero);
}

static Expr importMatMulInteger(Node &n, GraphBuilder &b) {
  Expr lhs = getFactor(n.input(0), {}, n.optionalInput(2), -2).getCentered();
  Expr rhs = getFactor(n.input(1), {}, n.optionalInput(3), -1).getCentered();
  return b.matmul(lhs, rhs);
}

static Expr importQLinearMatMul(Node &n, GraphBuilder &b) {
  Quantized lhs = getFactor(n.input(0), n.input(1), n.input(2), -2);
  Quantized rhs = getFactor(n.input(3), n.input(4), n.input(5), -1);
  Expr left = lhs.getCentered();
  Expr sums = b.cast(b.matmul(left, rhs.getCentered()), DType::F32);
  Expr factor = lhs.scale * rhs.scale / perTensor(n.input(6));
  Expr zero = perTensor(n.input(7));
  return roundToInteger(sums * factor, zero, zero.getType());
}

static Expr convolveIntegers(Node &n, Expr x, Expr xZero, Expr weights,
                             Expr weightZero, Expr bias) {
  Expr input = Quantized{x, {}, perTensor(xZero)}.getCentered();
  Quantized filters{weights, {}, perAxis(weightZero, weights, 0)};
  return buildConv(n, input, filters.getCentered(), bias);
}

Expr ingot::buildQLinearConv(Node &n, Expr x) {
  Expr sums = convolveIntegers(n, x, n.input(2), n.inputOfMinRank(3, 3),
                               n.input(5), n.optionalInput(8));
  Expr inputScale = perTensor(n.input(1));
  Expr factor = inputScale * perAxis(n.input(4), sums, 1);
  factor = factor / perTensor(n.input(6));
  Expr zero = perTensor(n.input(7));
  return roundToInteger(n.getBuilder().cast(sums, DType::F32) * factor, zero,
                        zero.getType());
}

namespace ingot {
void addQuantizationOperators(OperatorTable &table) {
  table.add("QuantizeLinear", importQuantizeLinear);
  table.add("DequantizeLinear", importDequantizeLinear);
  table.add("com.microsoft.QuantizeLinear", importQuantizeLinear);
  table.add("com.microsoft.DequantizeLinear", importDequantizeLinear);
  table.add("DynamicQuantizeLinear", importDynamicQuantizeLinear)
      .note("An input of zeros alone gets the scale 1.");
  table.add("MatMulInteger", importMatMulInteger);
  table.add("QLinearMatMul", importQLinearMatMul);
  table.add("ConvInteger", [](Node &n, GraphBuilder &) {
    return convolveIntegers(n, n.inputOfMinRank(0, 3), n.optionalInput(2),
                            n.inputOfMinRank(1, 3), n.optionalInput(3), {});
  });
  table.add("QLinearConv", [](Node &n, GraphBuilder &) {
    return buildQLinearConv(n, n.inputOfMinRank(0, 3));
  });
}
} // namespace ingot
