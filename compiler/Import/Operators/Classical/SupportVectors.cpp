//===- SupportVectors.cpp - Support vector machines -----------------------===//

#include "compiler/Import/Operators/Classical/Learning.h"

using namespace ingot;
using Exprs = GraphBuilder::Exprs;
using Index = GraphBuilder::Index;

/// The attribute `name` as a matrix.
static Expr getRows(Node &n, StringRef name, int64_t rows) {
  GraphBuilder &b = n.getBuilder();
  SmallVector<double> values = n.getFloats(name);
  if (rows < 1 || values.empty() || std::ssize(values) % rows != 0)
    n.fail("has " + Twine(values.size()) + " entries in '" + name + "' for " +
           Twine(rows) + " vectors");
  return b.reshape(makeReals(b, DType::F32, values),
                   b.dims({rows, std::ssize(values) / rows}));
}

static Expr getVector(Node &n, StringRef name, size_t length) {
  SmallVector<double> values = n.getFloats(name);
  checkLength(n, name, values.size(), length);
  return makeReals(n.getBuilder(), DType::F32, values);
}

/// The kernel of each sample with each of `count` support vectors.
static Expr applyKernel(Node &n, GraphBuilder &b, int64_t count) {
  Expr x = getSamples(n, DType::F32);
  Expr vectors = getRows(n, "support_vectors", count);
  x = requireShape(x, {x.getSize(0), vectors.getSize(1)}, "samples");
  vectors = b.transpose(vectors, {1, 0});
  StringRef kernel =
      n.getChoice("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  SmallVector<double> parameters = n.getFloats("kernel_params");
  if (kernel == "LINEAR")
    return b.matmul(x, vectors);

  checkLength(n, "kernel_params", parameters.size(), 3);
  double gamma = parameters[0], offset = parameters[1], degree = parameters[2];
  if (kernel == "RBF") {
    Expr difference = unsqueeze(x, 2) - vectors;
    Expr distance = squeeze(b.reduce(Fn::Add, difference * difference, 1), 1);
    return apply(Fn::Exp, distance * -gamma);
  }
  Expr product = b.matmul(x, vectors) * gamma + offset;
  return kernel == "POLY" ? apply(Fn::Pow, product, b.like(product, degree))
                          : apply(Fn::Tanh, product);
}

/// Without support vectors, the coefficients weigh the features themselves.
static Expr getPrimalScores(Node &n, GraphBuilder &b, int64_t targets) {
  for (StringRef name : {"kernel_type", "kernel_params", "support_vectors"})
    n.ignore(name);
  Expr weights = b.transpose(getRows(n, "coefficients", targets), {1, 0});
  Expr scores = b.matmul(getSamples(n, DType::F32), weights);
  return scores + getVector(n, "rho", 1);
}

static Expr importSVMRegressor(Node &n, GraphBuilder &b) {
  Expr y;
  if (int64_t count = n.getInt("n_supports"); count != 0) {
    y = applyKernel(n, b, count);
    y = b.matmul(y, unsqueeze(getVector(n, "coefficients", count), 1));
    y = y + getVector(n, "rho", 1);
  } else {
    y = getPrimalScores(n, b, 1);
  }
  if (n.getFlag("one_class")) {
    Expr one = b.like(y, 1.0);
    y = select(gt(y, 0.0), one, -1.0);
  }
  return transformScores(y, getPostTransform(n));
}

/// The decision between each pair of classes (i, j) with i < j, in that order.
/// It is positive for i.
static Expr decidePairs(Node &n, GraphBuilder &b, ArrayRef<int64_t> counts) {
  SmallVector<double> coefficients = n.getFloats("coefficients");
  SmallVector<int64_t> starts = {0};
  for (int64_t count : counts) {
    if (count < 0 || count > std::ssize(coefficients))
      n.fail("has a class with " + Twine(count) + " support vectors");
    starts.push_back(starts.back() + count);
  }
  int64_t classes = std::ssize(counts), vectors = starts.back();
  int64_t pairs = classes * (classes - 1) / 2, pair = 0;
  checkLength(n, "coefficients", coefficients.size(), (classes - 1) * vectors);
  Expr offsets = getVector(n, "rho", pairs);

  // A vector has a coefficient against each class but its own.
  SmallVector<double> weights(vectors * pairs, 0);
  auto place = [&](int64_t own, int64_t row) {
    for (int64_t v : llvm::seq(starts[own], starts[own + 1]))
      weights[v * pairs + pair] = coefficients[row * vectors + v];
  };
  for (int64_t i : llvm::seq(classes))
    for (int64_t j = i + 1; j < classes; ++j, ++pair) {
      place(i, j - 1);
      place(j, i);
    }
  Expr matrix =
      b.reshape(makeReals(b, DType::F32, weights), b.dims({vectors, pairs}));
  return b.matmul(applyKernel(n, b, vectors), matrix) + offsets;
}

/// From the chance of each pair's first class to that of class i against class
/// j, [samples, i, j], which is 0 against itself.
static Expr spreadPairs(Expr chances, int64_t classes) {
  GraphBuilder &b = chances.getBuilder();
  int64_t pairs = classes * (classes - 1) / 2, pair = 0;
  SmallVector<int64_t> sources(classes * classes, 2 * pairs);
  for (int64_t i : llvm::seq(classes))
    for (int64_t j = i + 1; j < classes; ++j, ++pair) {
      sources[i * classes + j] = pair;
      sources[j * classes + i] = pairs + pair;
    }
  Expr all = b.concat({chances, 1.0 - chances,
                       b.splat(DType::F32, 0, {chances.getSize(0), b.dim(1)})},
                      1);
  Expr indices = b.reshape(makeIntegers(b, DType::I32, sources),
                           b.dims({classes, classes}));
  return b.gather(all, indices, 1);
}

/// Wu, Lin and Weng's second method: minimises p'Qp over the probabilities p,
/// one class at a time. It stops where libsvm does, whose results the model's
/// author has seen.
static Expr couple(Expr chances) {
  GraphBuilder &b = chances.getBuilder();
  Dim samples = chances.getSize(0), classes = chances.getSize(1);
  auto count = static_cast<double>(classes.getConstantTerm());
  Expr losses = b.transpose(chances, {0, 2, 1});
  Expr diagonal = b.reduce(Fn::Add, losses * losses, 2);
  Expr others = -chances * losses;
  Expr rows = b.iota(DType::I32, {classes, b.dim(1)}, 0);
  Expr q = select(eq(rows, b.iota(DType::I32, classes, 0)), diagonal, others);

  auto solve = [&](Expr p, Dim s) {
    auto getSlope = [&](Dim i) {
      return b.fold(Fn::Add, classes, [&](Index j) {
        Expr weight = q[{s, i, j[0]}];
        return weight * p[{s, j[0]}];
      });
    };
    auto getCost = [&] {
      return b.fold(Fn::Add, classes, [&](Index i) {
        Expr slope = getSlope(i[0]);
        return slope * p[{s, i[0]}];
      });
    };
    auto improve = [&](Index i) {
      Expr cost = getCost();
      Expr gap = cost - getSlope(i[0]);
      Expr step = gap / q[{s, i[0], i[0]}];
      b.write(p, {s, i[0]}, p[{s, i[0]}] + step);
      Expr sum = step + 1.0;
      b.forEach(classes,
                [&](Index j) { b.write(p, {s, j[0]}, p[{s, j[0]}] / sum); });
    };
    auto sweep = [&](Dim, ArrayRef<Expr>) {
      Expr cost = getCost();
      Expr error = b.fold(Fn::Max, classes, [&](Index i) {
        return apply(Fn::Abs, getSlope(i[0]) - cost);
      });
      Expr goesOn = ge(error, 0.005 / count);
      b.when(goesOn, [&] { b.forEach(classes, improve); });
      return Exprs{goesOn};
    };
    b.loop(b.dim(0), b.dim(100), b.scalar(DType::Bool, 1), sweep,
           dim::LoopKind::Conditional);
  };
  Expr uniform = b.splat(DType::F32, 1 / count, {samples, classes});
  return b.update(uniform, [&](ArrayRef<Expr> cells) {
    b.forEach(samples, [&](Index s) { solve(cells[0], s[0]); });
  })[0];
}

static void importSVMClassifier(Node &n, GraphBuilder &b) {
  SmallVector<Number> labels = getClassLabels(n, "classlabels_ints");
  SmallVector<int64_t> counts = n.getInts("vectors_per_class");
  int64_t classes = std::ssize(labels);
  if (classes < 2)
    n.fail("needs two classes or more");
  Expr scores, merits;
  if (counts.empty()) {
    scores = merits = getPrimalScores(n, b, classes);
  } else {
    checkLength(n, "vectors_per_class", counts.size(), classes);
    scores = decidePairs(n, b, counts);
    Expr wins = spreadPairs(b.cast(gt(scores, 0.0), DType::F32), classes);
    merits = squeeze(b.reduce(Fn::Add, wins, 2), 2);

    n.ignore("prob_b");
    if (!n.getFloats("prob_a").empty()) {
      size_t pairs = scores.getSize(1).getConstantTerm();
      Expr logits = scores * getVector(n, "prob_a", pairs);
      logits = logits + getVector(n, "prob_b", pairs);
      Expr chances = min(max(apply(Fn::Sigmoid, -logits), 1e-7), 1 - 1e-7);
      scores = couple(spreadPairs(chances, classes));
    } else if (classes == 2) {
      scores = b.concat({-scores, scores}, 1);
    }
  }
  n.setResult(0, pickLabels(merits, labels));
  n.setResult(1, transformScores(scores, getPostTransform(n)));
}

namespace ingot {
void addSupportVectorsOperators(OperatorTable &table) {
  table.add("ai.onnx.ml.SVMClassifier", importSVMClassifier);
  table.add("ai.onnx.ml.SVMRegressor", importSVMRegressor);
}
} // namespace ingot
