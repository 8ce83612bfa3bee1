//===- LinearModels.cpp - Linear classifiers and regressors ---------------===//

#include "compiler/Import/Operators/Classical/Learning.h"

using namespace ingot;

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
  SmallVector<Number> labels = getClassLabels(n, "classlabels_ints");
  bool isMargin = labels.size() == 2 && n.getFloats("intercepts").size() == 1;
  Expr scores = getLinearScores(n, b, isMargin ? 1 : std::ssize(labels));
  if (isMargin)
    scores = b.concat({-scores, scores}, 1);
  n.setResult(0, pickLabels(scores, labels));
  n.setResult(1, transformScores(scores, getPostTransform(n)));
}

static Expr importZipMap(Node &n, GraphBuilder &b) {
  Dim keys = b.dim(std::ssize(getClassLabels(n, "classlabels_int64s")));
  Expr values = n.inputOfMinRank(0, 1);
  if (values.getRank() == 1)
    return requireShape(values, keys, "values");
  return requireShape(values, {values.getSize(0), keys}, "values");
}

namespace ingot {
void addLinearModelOperators(OperatorTable &table) {
  table.add("ai.onnx.ml.LinearClassifier", importLinearClassifier);
  table.add("ai.onnx.ml.LinearRegressor", [](Node &n, GraphBuilder &b) {
    Expr scores = getLinearScores(n, b, n.getInt("targets"));
    return transformScores(scores, getPostTransform(n));
  });
  table.add("ai.onnx.ml.ZipMap", importZipMap)
      .note("A list of dicts in Python. C gets the values as a tensor, and "
            "[the keys](api.md#labels).");
}
} // namespace ingot
