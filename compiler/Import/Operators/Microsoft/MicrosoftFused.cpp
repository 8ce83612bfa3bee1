//===- MicrosoftFused.cpp - What onnxruntime's optimisers fuse ------------===//

#include "compiler/Import/Operators/Layers/Quantization.h"
#include "compiler/Import/Operators/Math/Activation.h"

using namespace ingot;

/// Adds input `index`, if it is there, along the last axis.
static Expr addBias(Node &n, Expr x, size_t index) {
  Expr bias = n.optionalInput(index);
  if (bias && x.getRank() == 0)
    n.fail("cannot add a bias to a scalar");
  return bias ? x + requireShape(bias, x.getSize(-1), "a bias") : x;
}

/// The activation that the node names. A parameter is empty if it is absent.
static Expr activate(Node &n, Expr x, ArrayRef<double> first,
                     ArrayRef<double> second) {
  StringRef name = n.getString("activation", "");
  return name.empty() ? x : parseActivation(n, name, first, second)(x);
}

Expr ingot::activateConv(Node &n, Expr y) {
  SmallVector<double> parameters = n.getFloats("activation_params");
  ArrayRef<double> first = ArrayRef(parameters).take_front(1);
  return activate(n, y, first, ArrayRef(parameters).drop_front(first.size()));
}

static Expr importFusedConv(Node &n, GraphBuilder &) {
  Expr y = buildConv(n, n.inputOfMinRank(0, 3), n.input(1), n.optionalInput(2));
  if (Expr residual = n.optionalInput(3))
    y = y + requireShape(residual, y.getShape(), "a summand");
  return activateConv(n, y);
}

static Expr importFusedGemm(Node &n, GraphBuilder &) {
  SmallVector<double> first, second;
  if (n.has("activation_alpha"))
    first.push_back(n.getFloat("activation_alpha"));
  for (StringRef name : {"activation_beta", "activation_gamma"})
    if (n.has(name))
      second.push_back(n.getFloat(name));
  Expr y = buildGemm(n, n.input(0, 2), n.input(1, 2), n.optionalInput(2));
  return activate(n, y, first, second);
}

static Expr importFusedMatMul(Node &n, GraphBuilder &b) {
  auto getOperand = [&](size_t index, StringRef matrix, StringRef batch) {
    Expr x = n.input(index);
    bool swapsMatrix = n.getFlag(matrix), swapsBatch = n.getFlag(batch);
    int64_t rank = x.getRank();
    if (rank < 2)
      return x;
    if (swapsBatch)
      x = b.moveAxis(x, 0, rank - 2);
    return swapsMatrix ? b.moveAxis(x, rank - 2, rank - 1) : x;
  };
  Expr lhs = getOperand(0, "transA", "transBatchA");
  Expr rhs = getOperand(1, "transB", "transBatchB");
  return b.matmul(lhs, rhs) * n.getFloat("alpha", 1);
}

//===----------------------------------------------------------------------===//
// Normalisation
//===----------------------------------------------------------------------===//

static Expr scaleAndShift(Expr x, Expr gamma, Expr beta) {
  x = x * requireShape(gamma, x.getSize(-1), "a scale");
  return beta ? x + requireShape(beta, x.getSize(-1), "a bias") : x;
}

/// The sum of the input, the skip connection and input `bias`.
static Expr addSkip(Node &n, size_t bias) {
  Expr x = n.inputOfMinRank(0, 2);
  Expr sum =
      addBias(n, x + broadcastTo(n.input(1), x.getShape(), "a skip"), bias);
  n.setResult(3, sum);
  return sum;
}

static Expr importSkipLayerNormalization(Node &n, GraphBuilder &) {
  Expr x = addSkip(n, 4);
  Moments moments = getMoments(x, x.getRank() - 1);
  Expr inverse = getInverseRoot(moments.variance, n.getFloat("epsilon", 1e-12));
  n.setResult(1, moments.mean, DType::F32);
  n.setResult(2, inverse, DType::F32);
  return scaleAndShift(moments.centered * inverse, n.input(2),
                       n.optionalInput(3));
}

static Expr importSkipSimplified(Node &n, GraphBuilder &b) {
  Expr x = addSkip(n, 3);
  Expr inverse = getInverseRoot(mean(x * x, x.getRank() - 1),
                                n.getFloat("epsilon", 1e-12));
  // This form takes the mean to be 0.
  n.setResult(1, b.splat(DType::F32, 0, inverse.getShape()), DType::F32);
  n.setResult(2, inverse, DType::F32);
  return scaleAndShift(x * inverse, n.input(2), {});
}

/// `lookUp` gives rows of the table that is input 2, 3 or 4.
static Expr embed(Node &n, Expr positions, Expr gamma, Expr beta,
                  function_ref<Expr(size_t, Expr)> lookUp) {
  GraphBuilder &b = n.getBuilder();
  Expr ids = n.input(0, 2);
  Shape tokens = ids.getShape();
  Expr sum = lookUp(2, ids);
  auto add = [&](Expr rows) {
    sum = sum + broadcastTo(rows, sum.getShape(), "an embedding");
  };
  if (!positions) {
    Dim known = n.input(3, 2).getSize(0);
    b.require(le(tokens[1], known), Message() << "embeds " << tokens[1]
                                              << " positions with a table of "
                                              << known);
    positions = b.iota(DType::I32, tokens[1], 0);
  }
  add(lookUp(3, positions));
  if (Expr segments = n.optionalInput(1))
    add(lookUp(4, requireShape(segments, tokens, "segment ids")));
  else if (n.optionalInput(4))
    add(lookUp(4, b.splat(DType::I32, 0)));
  n.setResult(2, sum);

  // Says only whether the second output is there.
  n.ignore("mask_index_type");
  Expr lengths = b.splat(DType::I32, 0, tokens[0]);
  if (Expr mask = n.optionalInput(7)) {
    Expr kept = eq(requireShape(mask, tokens, "a mask"), 1.0);
    lengths = squeeze(b.reduce(Fn::Add, b.cast(kept, DType::I32), 1), 1);
  }
  n.setResult(1, lengths);

  Moments moments = getMoments(sum, 2);
  Expr inverse = getInverseRoot(moments.variance, n.getFloat("epsilon", 1e-12));
  return scaleAndShift(moments.centered * inverse, gamma, beta);
}

static Expr importEmbed(Node &n, GraphBuilder &b) {
  return embed(n, n.optionalInput(8), n.input(5), n.input(6),
               [&](size_t table, Expr ids) {
                 return b.gather(n.input(table, 2), ids, 0);
               });
}

static Expr importQuantizedEmbed(Node &n, GraphBuilder &b) {
  // Five tensors from input 2 on, their scales from 8, zero points from 13.
  auto dequantize = [&](size_t index, Expr values) {
    return Quantized{values, perTensor(n.input(index + 6)),
                     perTensor(n.input(index + 11))}
        .dequantize();
  };
  Expr gamma = dequantize(5, n.input(5)), beta = dequantize(6, n.input(6));
  return embed(n, {}, gamma, beta, [&](size_t table, Expr ids) {
    return dequantize(table, b.gather(n.input(table, 2), ids, 0));
  });
}

namespace ingot {
void addMicrosoftFusedOperators(OperatorTable &table) {
  auto addGelu = [&](StringRef name, Fn fn) {
    table.add(name, [fn](Node &n, GraphBuilder &) {
      return apply(fn, addBias(n, n.input(0), 1));
    });
  };
  addGelu("com.microsoft.Gelu", Fn::Gelu);
  addGelu("com.microsoft.BiasGelu", Fn::Gelu);
  addGelu("com.microsoft.FastGelu", Fn::GeluTanh);
  table.add("com.microsoft.QuickGelu", [](Node &n, GraphBuilder &) {
    Expr x = n.input(0);
    return x * apply(Fn::Sigmoid, x * n.getFloat("alpha", 1.702));
  });
  table.add("com.microsoft.FusedConv", importFusedConv);
  table.add("com.microsoft.FusedGemm", importFusedGemm);
  table.add("com.microsoft.FusedMatMul", importFusedMatMul);
  table.add("com.microsoft.TransposeMatMul", importFusedMatMul);
  table.add("com.microsoft.SkipLayerNormalization",
            importSkipLayerNormalization);
  table.add("com.microsoft.SkipSimplifiedLayerNormalization",
            importSkipSimplified);
  table.add("com.microsoft.EmbedLayerNormalization", importEmbed);
  table.add("com.microsoft.QEmbedLayerNormalization", importQuantizedEmbed);
}
} // namespace ingot
