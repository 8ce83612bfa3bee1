//===- Learning.cpp - What the classical models share ---------------------===//

#include "compiler/Import/Operators/Classical/Learning.h"

#include <cmath>
#include <numbers>

using namespace ingot;

SmallVector<Number> ingot::getElements(Node &n, StringRef name) {
  const TensorDef &tensor = n.getTensorDef(name);
  return decodeNumbers(tensor.blob->read(), tensor.type);
}

void ingot::checkLength(Node &n, const Twine &name, size_t length,
                        size_t expected) {
  if (length != expected)
    n.fail("has " + Twine(length) + " entries in '" + name + "', but needs " +
           Twine(expected));
}

Expr ingot::getSamples(Node &n, DType type) {
  Expr x = n.input(0).getRank() == 1 ? unsqueeze(n.input(0), 0) : n.input(0, 2);
  return n.getBuilder().cast(x, type);
}

PostTransform ingot::getPostTransform(Node &n) {
  static constexpr StringRef names[] = {"NONE", "SOFTMAX", "LOGISTIC",
                                        "SOFTMAX_ZERO", "PROBIT"};
  return static_cast<PostTransform>(
      llvm::find(names, n.getChoice("post_transform", names)) - names);
}

/// By Winitzki's approximation of the inverse error function, which is what
/// ONNX's reference and onnxruntime both compute.
static Expr probit(Expr p) {
  constexpr double a = 0.147;
  Expr x = p * 2.0 - 1.0;
  Expr logarithm = apply(Fn::Log1p, -x * x);
  Expr middle = logarithm * 0.5 + 2 / (std::numbers::pi * a);
  Expr square = middle * middle;
  Expr root = apply(Fn::Sqrt, square - logarithm / a);
  Expr size = apply(Fn::Sqrt, max(root - middle, 0.0) * 2.0);
  Expr negated = -size;
  return select(lt(x, 0.0), negated, size);
}

Expr ingot::transformScores(Expr scores, PostTransform transform) {
  GraphBuilder &b = scores.getBuilder();
  switch (transform) {
  case PostTransform::Softmax:
    return b.softmax(scores, 1);
  case PostTransform::Logistic:
    return apply(Fn::Sigmoid, scores);
  case PostTransform::SoftmaxZero: {
    Expr isZero = le(apply(Fn::Abs, scores), 1e-7);
    return b.softmax(select(isZero, -HUGE_VAL, scores), 1,
                     /*zeroEmptyRows=*/true);
  }
  case PostTransform::Probit:
    return probit(scores);
  case PostTransform::None:
    break;
  }
  return scores;
}

SmallVector<Number> ingot::getIntegerElements(Node &n, StringRef name) {
  return llvm::map_to_vector(n.getInts(name), [](int64_t value) {
    return Number::ofInteger(DType::I64, value);
  });
}

SmallVector<Number> ingot::getClassLabels(Node &n, StringRef name) {
  SmallVector<Number> integers = getIntegerElements(n, name);
  SmallVector<Number> strings = getStringElements(n, "classlabels_strings");
  if (integers.empty() == strings.empty())
    n.fail("needs either integers or strings as its class labels");
  return strings.empty() ? integers : strings;
}

Expr ingot::pickLabels(Expr merits, ArrayRef<Number> labels) {
  GraphBuilder &b = merits.getBuilder();
  Expr table = b.constant(labels[0].getType(), std::ssize(labels), labels);
  Dim zero = b.dim(0), classes = merits.getSize(1);
  return b.generate(merits.getSize(0), [&](GraphBuilder::Index row) {
    auto compare = [&](Dim i, ArrayRef<Expr> best) {
      Expr merit = merits[{row[0], i}];
      Expr isBetter = gt(merit, best[1]);
      Expr position = select(isBetter, b.scalar(i), best[0]);
      return GraphBuilder::Exprs{position, select(isBetter, merit, best[1])};
    };
    Expr first = merits[{row[0], zero}];
    Expr best = b.loop(b.dim(1), classes, {b.scalar(zero), first}, compare)[0];
    return table[b.bind(best, zero, table.getSize(0) - 1)];
  });
}
