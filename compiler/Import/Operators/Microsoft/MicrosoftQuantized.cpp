//===- MicrosoftQuantized.cpp - What onnxruntime's quantisers write -------===//

#include "compiler/Import/Operators/Layers/Quantization.h"

using namespace ingot;

static Expr getReal(Node &n, size_t first) {
  return getPerTensor(n, first).dequantize();
}

/// Quantises by the inputs `first` and the next, a scale and a zero point. The
/// result has the type of the zero point, or else of input `model`.
static Expr quantizeResult(Node &n, Expr y, size_t first, size_t model = 0) {
  Expr zero = perTensor(n.optionalInput(first + 1));
  return roundToInteger(y / perTensor(n.input(first)), zero,
                        (zero ? zero : n.input(model)).getType());
}

/// Applies `body`, which wants channels first, in the node's own layout.
static Expr inOwnLayout(Node &n, Expr x, function_ref<Expr(Expr)> body) {
  GraphBuilder &b = n.getBuilder();
  if (x.getRank() < 3)
    n.fail("needs a batch, channels and spatial axes, but gets the shape " +
           toString(x.getShape()));
  int64_t channels = n.getFlag("channels_last") ? x.getRank() - 1 : 1;
  return b.moveAxis(body(b.moveAxis(x, channels, 1)), 1, channels);
}

static Expr importQLinearSoftmax(Node &n, GraphBuilder &b) {
  Expr x = getReal(n, 0);
  int64_t axis = n.getAxis(x.getRank(), -1);
  Expr y = n.getInt("opset") >= 13
               ? b.softmax(x, axis)
               : b.reshape(b.softmax(flatten(x, axis), 1), x.getShape());
  return quantizeResult(n, y, 3);
}

static Expr importQLinearConcat(Node &n, GraphBuilder &b) {
  if (n.getNumInputs() < 5 || n.getNumInputs() % 3 != 2)
    n.fail("needs a scale and a zero point for the result and for each part");
  SmallVector<Expr> parts;
  for (size_t i = 2; i < n.getNumInputs(); i += 3)
    parts.push_back(quantizeResult(n, getReal(n, i), 0, 2));
  return b.concat(parts, n.getAxis(parts[0].getRank()));
}

static Expr importQLinearReduceMean(Node &n, GraphBuilder &) {
  Expr x = getReal(n, 0);
  SmallVector<int64_t> axes = n.normalizeAxes(n.getInts("axes"), x.getRank());
  if (axes.empty())
    axes = axisRange(0, x.getRank());
  Expr y = mean(x, axes);
  return quantizeResult(n, n.getFlag("keepdims", true) ? y : squeeze(y, axes),
                        3);
}

static Expr importQGemm(Node &n, GraphBuilder &b) {
  auto getMatrix = [&](size_t index, StringRef flag) {
    Expr matrix = n.input(index, 2);
    return n.getFlag(flag) ? b.transpose(matrix, {1, 0}) : matrix;
  };
  Quantized lhs = getFactor(getMatrix(0, "transA"), n.input(1), n.input(2), -2);
  Quantized rhs = getFactor(getMatrix(3, "transB"), n.input(4), n.input(5), -1);
  Expr left = lhs.getCentered();
  Expr sums = b.matmul(left, rhs.getCentered());
  if (Expr bias = n.optionalInput(6))
    sums = sums + broadcastTo(bias, sums.getShape(), "a bias");

  Expr factor = lhs.scale * n.getFloat("alpha", 1) * rhs.scale;
  sums = b.cast(sums, DType::F32);
  if (!n.optionalInput(7))
    return sums * factor;
  Expr zero = perTensor(n.input(8));
  return roundToInteger(sums * (factor / perTensor(n.input(7))), zero,
                        zero.getType());
}

static Expr addBias(Expr y, Expr bias) {
  return bias ? y + broadcastTo(bias, y.getShape(), "a bias") : y;
}

static Expr importMatMulIntegerToFloat(Node &n, GraphBuilder &b) {
  // The optimiser writes the scales in either order, so only their product with
  // the sums has a meaning.
  Expr one = b.splat(DType::F32, 1);
  Expr sums =
      multiplyQuantized(getFactor(n.input(0), one, n.optionalInput(4), -2),
                        getFactor(n.input(1), one, n.optionalInput(5), -1));
  auto getScale = [&](size_t index) {
    Expr scale = n.input(index);
    return scale.getCount().is(1) ? perTensor(scale) : scale;
  };
  Expr scale =
      broadcastTo(getScale(2) * getScale(3), sums.getShape(), "scales");
  return addBias(sums * scale, n.optionalInput(6));
}

static Expr importDynamicQuantizeMatMul(Node &n, GraphBuilder &) {
  Quantized lhs = quantizeDynamically(n.input(0));
  Quantized rhs = getFactor(n.input(1), n.input(2), n.optionalInput(3), -1);
  return addBias(multiplyQuantized(lhs, rhs), n.optionalInput(4));
}

namespace ingot {
void addMicrosoftQuantizedOperators(OperatorTable &table) {
  auto addUnary = [&](StringRef name, Expr (*function)(Node &, Expr)) {
    table.add(name, [function](Node &n, GraphBuilder &) {
      return quantizeResult(n, function(n, getReal(n, 0)), 3);
    });
  };
  addUnary("com.microsoft.QLinearSigmoid",
           [](Node &, Expr x) { return apply(Fn::Sigmoid, x); });
  addUnary("com.microsoft.QLinearLeakyRelu", [](Node &n, Expr x) {
    return select(lt(x, 0.0), x * n.getFloat("alpha", 0.01), x);
  });
  addUnary("com.microsoft.QLinearAveragePool", [](Node &n, Expr x) {
    return inOwnLayout(n, x, [&](Expr y) { return buildAveragePool(n, y); });
  });
  addUnary("com.microsoft.QLinearGlobalAveragePool", [](Node &n, Expr x) {
    return inOwnLayout(
        n, x, [](Expr y) { return mean(y, axisRange(2, y.getRank())); });
  });

  auto addBinary = [&](StringRef name, Fn fn) {
    table.add(name, [fn](Node &n, GraphBuilder &) {
      Expr lhs = getReal(n, 0);
      return quantizeResult(n, apply(fn, lhs, getReal(n, 3)), 6);
    });
  };
  addBinary("com.microsoft.QLinearAdd", Fn::Add);
  addBinary("com.microsoft.QLinearMul", Fn::Mul);

  table.add("com.microsoft.QLinearWhere", [](Node &n, GraphBuilder &) {
    Expr x = getReal(n, 1);
    return quantizeResult(n, select(n.input(0), x, getReal(n, 4)), 7, 1);
  });
  table.add("com.microsoft.QLinearConv", [](Node &n, GraphBuilder &) {
    return inOwnLayout(n, n.input(0),
                       [&](Expr x) { return buildQLinearConv(n, x); });
  });
  table.add("com.microsoft.QLinearSoftmax", importQLinearSoftmax);
  table.add("com.microsoft.QLinearConcat", importQLinearConcat);
  table.add("com.microsoft.QLinearReduceMean", importQLinearReduceMean);
  table.add("com.microsoft.QGemm", importQGemm);
  table.add("com.microsoft.MatMulIntegerToFloat", importMatMulIntegerToFloat);
  table.add("com.microsoft.DynamicQuantizeMatMul", importDynamicQuantizeMatMul);
}
} // namespace ingot
