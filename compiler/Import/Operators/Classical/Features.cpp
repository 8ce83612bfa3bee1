//===- Features.cpp - Preparing numeric features --------------------------===//

#include "compiler/Import/Operators/Classical/Learning.h"

#include <cmath>

using namespace ingot;

/// One value for all features, or one for each.
static Expr perFeature(Expr values, Expr x, StringRef what) {
  if (values.getCount().is(1) || x.getRank() == 0)
    return requireSingle(values, what);
  return requireShape(values, x.getSize(-1), what);
}

static Expr importScaler(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  x = b.cast(x, x.getType() == DType::F64 ? DType::F64 : DType::F32);
  for (auto [name, fn] : {std::pair("offset", Fn::Sub), {"scale", Fn::Mul}})
    if (SmallVector<double> values = n.getFloats(name); !values.empty())
      x = apply(fn, x, perFeature(makeReals(b, x.getType(), values), x, name));
  return b.cast(x, DType::F32);
}

static Expr importNormalizer(Node &n, GraphBuilder &b) {
  Expr x = b.cast(n.inputOfMinRank(0, 1), DType::F32), norm;
  int64_t last = x.getRank() - 1;
  StringRef kind = n.getChoice("norm", {"MAX", "L1", "L2"});
  if (kind == "MAX")
    norm = b.reduce(Fn::Max, x, last);
  else if (kind == "L1")
    norm = b.reduce(Fn::Add, apply(Fn::Abs, x), last);
  else
    norm = apply(Fn::Sqrt, b.reduce(Fn::Add, x * x, last));
  return x / select(eq(norm, 0.0), 1.0, norm);
}

static Expr importImputer(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  DType type = x.getType();
  SmallVector<double> reals = n.getFloats("imputed_value_floats");
  SmallVector<int64_t> integers = n.getInts("imputed_value_int64s");
  double real = n.getFloat("replaced_value_float");
  int64_t integer = n.getInt("replaced_value_int64");

  Expr isMissing;
  if (!isFloat(type))
    isMissing = eq(x, b.dim(integer));
  else
    isMissing = std::isnan(real) ? ne(x, x) : eq(x, real);
  Expr values = isFloat(type) ? makeReals(b, type, reals)
                              : makeIntegers(b, type, integers);
  return select(isMissing, perFeature(values, x, "imputed values"), x);
}

static Expr importBinarizer(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  Expr real = isFloat(x.getType()) ? x : b.cast(x, DType::F64);
  return b.cast(gt(real, n.getFloat("threshold")), x.getType());
}

static Expr importArrayFeatureExtractor(Node &n, GraphBuilder &b) {
  Expr x = n.inputOfMinRank(0, 1), indices = n.input(1);
  if (x.getRank() == 1)
    x = unsqueeze(x, 0);
  return b.gather(x, b.reshape(indices, indices.getCount()), x.getRank() - 1);
}

static Expr importFeatureVectorizer(Node &n, GraphBuilder &b) {
  SmallVector<int64_t> widths = n.getInts("inputdimensions");
  checkLength(n, "inputdimensions", widths.size(), n.getNumInputs());
  SmallVector<Expr> parts;
  Dim zero = b.dim(0);
  for (auto [x, width] : llvm::zip(n.inputs(), widths)) {
    Expr rows = b.cast(flatten(x, x.getRank() > 1 ? 1 : 0), DType::F32);
    parts.push_back(b.pad(rows, b.like(rows, 0.0), {zero, zero},
                          {zero, width - rows.getSize(1)}));
  }
  return b.concat(parts, 1);
}

static Expr importCDist(Node &n, GraphBuilder &b) {
  Expr x = n.input(0, 2), y = n.input(1, 2);
  y = requireShape(y, {y.getSize(0), x.getSize(1)}, "points");
  Expr difference = unsqueeze(x, 1) - y;
  Expr square = squeeze(b.reduce(Fn::Add, difference * difference, 2), 2);
  return n.getChoice("metric", {"sqeuclidean", "euclidean"}) == "euclidean"
             ? apply(Fn::Sqrt, square)
             : square;
}

namespace ingot {
void addFeaturesOperators(OperatorTable &table) {
  table.add("ai.onnx.ml.ArrayFeatureExtractor", importArrayFeatureExtractor);
  table.add("ai.onnx.ml.Binarizer", importBinarizer);
  table.add("ai.onnx.ml.FeatureVectorizer", importFeatureVectorizer);
  table.add("ai.onnx.ml.Imputer", importImputer);
  table.add("ai.onnx.ml.Normalizer", importNormalizer);
  table.add("ai.onnx.ml.Scaler", importScaler);
  table.add("com.microsoft.CDist", importCDist);
}
} // namespace ingot
