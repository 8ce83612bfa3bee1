//===- MicrosoftGates.cpp - The fused gates and norms of decoders ---------===//

#include "compiler/Import/Operators/Support.h"

using namespace ingot;

/// Splits the last axis into `count` parts.
static Expr splitLast(Expr x, Dim count) {
  GraphBuilder &b = x.getBuilder();
  Shape shape = x.getShape();
  Dim total = shape.pop_back_val();
  b.require(gt(count, 0) & eq(mod(total, count), 0),
            Message() << "splits " << total << " elements into " << count
                      << " parts");
  return b.reshape(x, join(shape, {count, floorDiv(total, count)}));
}

static Expr importGatedNorm(Node &n, GraphBuilder &b) {
  Expr x = n.inputOfMinRank(0, 1), scale = n.input(1, 1);
  Expr gate = requireShape(n.input(2), x.getShape(), "a gate");
  Expr heads = splitLast(x, floorDiv(x.getSize(-1), scale.getSize(0)));
  heads = normalizeByRms(heads, n.getFloat("epsilon", 1e-5)) *
          requireShape(scale, heads.getSize(-1), "a scale");
  Expr opening = apply(Fn::Sigmoid, gate);
  if (n.getChoice("activation", {"silu", "swish", "sigmoid"}) != "sigmoid")
    opening = gate * opening;
  return b.reshape(heads, x.getShape()) * opening;
}

static Expr importGatedAdd(Node &n, GraphBuilder &b) {
  Expr x = n.inputOfMinRank(0, 1);
  Expr gated = requireShape(n.input(1), x.getShape(), "a summand") *
               broadcastTo(n.input(2), x.getShape(), "a gate");
  return x + b.cast(gated, x.getType());
}

static Expr importScaledSilu(Node &n, GraphBuilder &b) {
  Expr x = n.floatInput(0), scale = n.optionalInput(1);
  double alpha = n.getFloat("alpha", 1);
  x = b.cast(scale ? x * requireSingle(scale, "a scale") : x * alpha,
             x.getType());
  return x * b.cast(apply(Fn::Sigmoid, x), x.getType());
}

static Expr importAttentionGate(Node &n, GraphBuilder &) {
  Expr x = n.inputOfMinRank(0, 1);
  if (Expr rate = n.optionalInput(3))
    n.setResult(1, apply(Fn::Sigmoid, rate));
  Expr shifted = x + requireShape(n.input(1), x.getSize(-1), "a bias");
  return buildStandard(n, "Softplus", shifted)[0] *
         requireShape(n.input(2), x.getSize(-1), "a scale");
}

static Expr importEngramGate(Node &n, GraphBuilder &b) {
  Shape shape = n.input(0, 4).getShape();
  double epsilon = n.getFloat("epsilon", 1e-5);
  auto normalize = [&](Expr x, size_t scale) {
    return normalizeByRms(requireShape(x, shape, "a query"), epsilon) *
           requireShape(n.input(scale), {shape[2], shape[3]}, "a scale");
  };
  Expr key = normalize(n.input(0), 3);
  Expr score = b.reduce(Fn::Add, key * normalize(n.input(1), 4), 3);
  score = score / apply(Fn::Sqrt, b.like(score, shape[3]));
  Expr root = apply(Fn::Sqrt, max(apply(Fn::Abs, score), 1e-6));
  Expr gate = apply(Fn::Sigmoid, buildStandard(n, "Sign", score)[0] * root);
  Expr y = gate * broadcastTo(unsqueeze(n.input(2, 3), 2), shape, "a value");
  if (n.optionalInput(5))
    n.setResult(1, normalize(y, 5));
  return y;
}

/// The first input as [..., branches, width].
static Expr getBranches(Node &n) {
  int64_t count = n.getInt("num_branches", 0);
  return count == 0
             ? n.inputOfMinRank(0, 2)
             : splitLast(n.inputOfMinRank(0, 1), n.getBuilder().dim(count));
}

/// Factors for each branch, or for each element of each.
static Expr getMix(Expr mix, Expr branches) {
  if (mix.getRank() > 0 && mix.getRank() < branches.getRank())
    mix = splitLast(mix, branches.getSize(-2));
  return broadcastTo(mix, branches.getShape(), "a mix");
}

static Expr importBranchwiseNorm(Node &n, GraphBuilder &b) {
  Expr y = normalizeByRms(getBranches(n), n.getFloat("epsilon", 1e-5));
  if (Expr scale = n.optionalInput(1)) {
    if (scale.getRank() == 1)
      scale = splitLast(scale, floorDiv(scale.getSize(0), y.getSize(-1)));
    y = y * broadcastTo(scale, y.getShape(), "a scale");
  }
  return b.reshape(y, n.input(0).getShape());
}

static Expr importPreMix(Node &n, GraphBuilder &b) {
  Expr x = getBranches(n);
  int64_t axis = x.getRank() - 2;
  return squeeze(b.reduce(Fn::Add, x * getMix(n.input(1), x), axis), axis) *
         n.getFloat("reduction_scale", 1);
}

static Expr importPostMix(Node &n, GraphBuilder &b) {
  Expr x = getBranches(n);
  Shape shape = x.getShape();
  int64_t axis = x.getRank() - 2;
  Expr block = broadcastTo(unsqueeze(n.input(1, axis + 1), axis), shape,
                           "a block's output");
  Expr injected = getMix(n.input(2), x) * block;
  if (Expr mix = n.optionalInput(3)) {
    mix = requireShape(mix, withEntry(shape, axis + 1, shape[axis]), "a mix");
    x = b.matmul(b.moveAxis(mix, axis, axis + 1), x);
  }
  return b.reshape(x + injected, n.input(0).getShape());
}

namespace ingot {
void addMicrosoftGatesOperators(OperatorTable &table) {
  table.add("com.microsoft.BranchwiseRMSNorm", importBranchwiseNorm);
  table.add("com.microsoft.EngramGate", importEngramGate);
  table.add("com.microsoft.GatedAdd", importGatedAdd);
  table.add("com.microsoft.GatedRMSNorm", importGatedNorm);
  table.add("com.microsoft.HyperConnectionPostMix", importPostMix);
  table.add("com.microsoft.HyperConnectionPreMix", importPreMix);
  table.add("com.microsoft.LinearAttentionGate", importAttentionGate);
  table.add("com.microsoft.ScaledSiLU", importScaledSilu);
}
} // namespace ingot
