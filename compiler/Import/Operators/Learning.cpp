//===- Learning.cpp - Linear models, and what all classical models share --===//

#include "compiler/Import/Operators/Learning.h"

#include "mlir/IR/Diagnostics.h"

#include <cmath>
#include <numbers>

using namespace ingot;

Expr ingot::makeReals(GraphBuilder &b, DType type, ArrayRef<double> values) {
  return b.constant(type, std::ssize(values),
                    llvm::map_to_vector(values, [&](double value) {
                      return Number::ofReal(type, value);
                    }));
}

Expr ingot::makeIntegers(GraphBuilder &b, DType type,
                         ArrayRef<int64_t> values) {
  return b.constant(type, std::ssize(values),
                    llvm::map_to_vector(values, [&](int64_t value) {
                      return Number::ofInteger(type, value);
                    }));
}

SmallVector<Number> ingot::getElements(Node &n, StringRef name) {
  const TensorDef &tensor = n.getTensorDef(name);
  Bytes bytes = tensor.blob->read();
  int64_t count = tensor.blob->getSize() / getByteWidth(tensor.type);
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t i) {
    return Number::ofBits(tensor.type,
                          graph::loadBits(bytes.data, tensor.type, i));
  });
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

SmallVector<int64_t> ingot::getClassLabels(Node &n, StringRef name) {
  SmallVector<int64_t> labels = n.getInts(name);
  int64_t strings = std::ssize(n.getStrings("classlabels_strings"));
  if (labels.empty() == (strings == 0))
    n.fail("needs either integers or strings as its class labels");
  if (strings == 0)
    return labels;
  emitWarning(n.getBuilder().getLoc())
      << "has strings as labels, and gives their positions in "
         "'classlabels_strings' instead";
  return axisRange(0, strings);
}

Expr ingot::pickLabels(Expr merits, ArrayRef<int64_t> labels) {
  GraphBuilder &b = merits.getBuilder();
  Expr isWorse = lt(merits, b.reduce(Fn::Max, merits, 1));
  Expr classes = b.iota(DType::I32, merits.getSize(1), 0);
  Expr candidates =
      select(isWorse, static_cast<double>(labels.size()), classes);
  Expr best = squeeze(b.reduce(Fn::Min, candidates, 1), 1);
  return b.gather(makeIntegers(b, DType::I64, labels), best, 0);
}

static Expr getLinearScores(Node &n, GraphBuilder &b, int64_t targets) {
  SmallVector<double> weights = n.getFloats("coefficients");
  if (targets < 1 || std::ssize(weights) % targets != 0)
    n.fail("has " + Twine(weights.size()) + " coefficients for " +
           Twine(targets) + " targets");
  Expr matrix = b.reshape(makeReals(b, DType::F32, weights),
                          b.dims({targets, std::ssize(weights) / targets}));
  matrix = b.transpose(matrix, {1, 0});
  Expr scores = b.matmul(getSamples(n, DType::F32), matrix);
  SmallVector<double> intercepts = n.getFloats("intercepts");
  if (intercepts.empty())
    return scores;
  checkLength(n, "intercepts", intercepts.size(), targets);
  return scores + makeReals(b, DType::F32, intercepts);
}

static void importLinearClassifier(Node &n, GraphBuilder &b) {
  // Tells how the model was trained; `post_transform` tells how it predicts.
  n.ignore("multi_class");
  SmallVector<int64_t> labels = getClassLabels(n, "classlabels_ints");
  bool isMargin = labels.size() == 2 && n.getFloats("intercepts").size() == 1;
  Expr scores = getLinearScores(n, b, isMargin ? 1 : std::ssize(labels));
  if (isMargin)
    scores = b.concat({-scores, scores}, 1);
  n.setResult(0, pickLabels(scores, labels));
  n.setResult(1, transformScores(scores, getPostTransform(n)));
}

static Expr importZipMap(Node &n, GraphBuilder &b) {
  n.ignore("classlabels_int64s");
  n.ignore("classlabels_strings");
  emitRemark(b.getLoc()) << "gives its tensor of probabilities, with a column "
                            "for each label, instead of maps";
  return n.input(0);
}

namespace ingot {
void addLearningOperators(OperatorTable &table) {
  table.add("ai.onnx.ml.LinearClassifier", importLinearClassifier)
      .note("Labels that are strings are given by their position.");
  table.add("ai.onnx.ml.LinearRegressor", [](Node &n, GraphBuilder &b) {
    Expr scores = getLinearScores(n, b, n.getInt("targets"));
    return transformScores(scores, getPostTransform(n));
  });
  table.add("ai.onnx.ml.ZipMap", importZipMap)
      .note("Gives its tensor of probabilities instead of maps.");
}
} // namespace ingot
