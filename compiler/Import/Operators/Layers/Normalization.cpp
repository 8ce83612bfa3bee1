//===- Normalization.cpp - Normalisations ---------------------------------===//
//
// Statistics are kept in at least float32, and in float64 if the input or
// `stash_type` is.
//
//===----------------------------------------------------------------------===//

#include "compiler/Import/Operators/Support.h"

using namespace ingot;

/// The first element along `axes`, which stay with a size of 1.
static Expr getFirstElements(Expr x, ArrayRef<int64_t> axes) {
  GraphBuilder &b = x.getBuilder();
  Shape shape = x.getShape();
  Cond exists = Cond::get(b.getContext(), true);
  for (int64_t axis : axes)
    exists = exists & gt(std::exchange(shape[axis], b.dim(1)), 0);
  if (b.facts.proves(exists))
    return b.slice(x, Shape(shape.size(), b.dim(0)), shape,
                   Shape(shape.size(), b.dim(1)));
  return b.generate(shape, [&](ArrayRef<Dim> index) {
    return b.choose(
        exists, [&] { return x[index]; },
        [&] { return b.scalar(x.getType(), 0); });
  });
}

Moments ingot::getMoments(Expr x, ArrayRef<int64_t> axes) {
  x = widen(x);
  // Nearby numbers subtract exactly, so the sums see only the spread.
  Expr origin = getFirstElements(x, axes);
  Expr shifted = x - origin, offset = mean(shifted, axes);
  Expr centered = shifted - offset;
  return {centered, origin + offset, mean(centered * centered, axes)};
}

Expr ingot::getInverseRoot(Expr variance, double epsilon) {
  return 1.0 / apply(Fn::Sqrt, variance + epsilon);
}

static Expr standardize(Expr x, ArrayRef<int64_t> axes, double epsilon) {
  Moments moments = getMoments(x, axes);
  return moments.centered * getInverseRoot(moments.variance, epsilon);
}

/// An input that broadcasts to `x`, in the type of `x`.
static Expr getFactor(Node &n, size_t index, Expr x, StringRef what) {
  return broadcastTo(n.getBuilder().cast(n.input(index), x.getType()),
                     x.getShape(), what);
}

/// An input with one element for each channel, ready to broadcast to `x`.
static Expr getPerChannel(Node &n, size_t index, Expr x, StringRef what) {
  Expr vector = requireShape(n.input(index), x.getSize(1), what);
  return alongAxis(n.getBuilder().cast(vector, x.getType()), 1, x.getRank());
}

/// The input in the precision that `stash_type` asks for, or in a higher one.
static Expr getStashed(Node &n, Expr x) {
  return n.getDType("stash_type", DType::F32) == DType::F64
             ? n.getBuilder().cast(x, DType::F64)
             : widen(x);
}

static void importLayerNormalization(Node &n, GraphBuilder &b) {
  Expr x = getStashed(n, n.input(0));
  Moments moments =
      getMoments(x, axisRange(n.getAxis(x.getRank()), x.getRank()));
  Expr inverse = getInverseRoot(moments.variance, n.getFloat("epsilon"));
  Expr y = moments.centered * inverse * getFactor(n, 1, x, "a scale");
  if (n.optionalInput(2))
    y = y + getFactor(n, 2, x, "a bias");
  DType stash = n.getDType("stash_type");
  n.setResult(0, y, n.input(1).getType());
  n.setResult(1, moments.mean, stash);
  n.setResult(2, inverse, stash);
}

/// Only onnxruntime's form has the second result, and lacks a schema's
/// defaults.
static void importRmsNormalization(Node &n, GraphBuilder &b) {
  Expr x = getStashed(n, n.input(0));
  SmallVector<int64_t> axes =
      axisRange(n.getAxis(x.getRank(), -1), x.getRank());
  Expr inverse = getInverseRoot(mean(x * x, axes), n.getFloat("epsilon", 1e-5));
  // The schema ties the result to the scale's type.
  n.setResult(0, x * inverse * getFactor(n, 1, x, "a scale"),
              n.input(1).getType());
  n.setResult(1, inverse, n.getDType("stash_type", DType::F32));
}

static Expr importInstanceNormalization(Node &n, GraphBuilder &b) {
  Expr x = n.inputOfMinRank(0, 2);
  Expr y = standardize(x, axisRange(2, x.getRank()), n.getFloat("epsilon"));
  return y * getPerChannel(n, 1, y, "a scale") +
         getPerChannel(n, 2, y, "a bias");
}

static void importGroupNormalization(Node &n, GraphBuilder &b) {
  Expr x = getStashed(n, n.inputOfMinRank(0, 2));
  int64_t groups = n.getInt("num_groups");
  if (groups < 1)
    n.fail("has " + Twine(groups) + " groups");
  Shape shape = x.getShape();
  b.require(eq(mod(shape[1], groups), 0),
            Message() << "splits " << shape[1] << " channels into "
                      << Twine(groups) << " groups");
  Expr grouped =
      b.reshape(x, join({shape[0], b.dim(groups), floorDiv(shape[1], groups)},
                        ArrayRef(shape).drop_front(2)));
  Expr y = standardize(grouped, axisRange(2, grouped.getRank()),
                       n.getFloat("epsilon"));
  // Before opset 21 the scale and the bias are per group.
  if (n.getOpset() >= 21)
    y = b.reshape(y, shape);
  y = y * getPerChannel(n, 1, y, "a scale") + getPerChannel(n, 2, y, "a bias");
  n.setResult(0, b.reshape(y, shape), n.input(0).getType());
}

static void importBatchNormalization(Node &n, GraphBuilder &b) {
  Expr input = widen(n.inputOfMinRank(0, 1));
  // Without `spatial`, each element of a sample is a channel of its own.
  bool isSpatial = n.getFlag("spatial", true) || n.getOpset() < 7;
  Expr x = isSpatial && input.getRank() > 1 ? input : flatten(input, 1);
  auto parameter = [&](size_t index, StringRef what) {
    Expr value = n.input(index);
    if (isSpatial)
      return getPerChannel(n, index, x, what);
    Shape shape = input.getShape();
    return flatten(
        b.cast(requireShape(value, ArrayRef(shape).drop_front(), what),
               x.getType()),
        0);
  };
  Expr scale = parameter(1, "a scale"), bias = parameter(2, "a bias");
  Expr average = parameter(3, "a mean"), variance = parameter(4, "a variance");
  double epsilon = n.getFloat("epsilon"), momentum = n.getFloat("momentum");
  n.ignore("is_test");

  if (!(n.getOpset() >= 14 ? n.getFlag("training_mode") : n.wantsResult(1))) {
    Expr factor = scale * getInverseRoot(variance, epsilon);
    n.setResult(
        0, b.reshape(x * factor + (bias - average * factor), input.getShape()));
    return;
  }
  SmallVector<int64_t> axes = axisRange(2, x.getRank());
  axes.insert(axes.begin(), 0);
  Moments batch = getMoments(x, axes);
  Expr y =
      batch.centered * (scale * getInverseRoot(batch.variance, epsilon)) + bias;
  n.setResult(0, b.reshape(y, input.getShape()));
  Expr statistics[] = {average * momentum + batch.mean * (1 - momentum),
                       variance * momentum + batch.variance * (1 - momentum),
                       batch.mean, batch.variance};
  for (auto [i, statistic] : llvm::enumerate(statistics))
    n.setResult(i + 1, b.reshape(statistic, n.input(3).getShape()),
                n.input(3).getType());
}

static Expr importMeanVarianceNormalization(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  SmallVector<int64_t> axes = n.normalizeAxes(n.getInts("axes"), x.getRank());
  Moments moments =
      getMoments(x, axes.empty() ? axisRange(0, x.getRank()) : axes);
  return moments.centered /
         (apply(Fn::Sqrt, moments.variance) + n.getFloat("epsilon", 1e-9));
}

static Expr importLpNormalization(Node &n, GraphBuilder &b) {
  Expr x = widen(n.input(0));
  int64_t axis = n.getAxis(x.getRank()), p = n.getInt("p");
  if (p != 1 && p != 2)
    n.fail("has p = " + Twine(p) + ", but ONNX defines only 1 and 2");
  Expr norm = p == 1 ? b.reduce(Fn::Add, apply(Fn::Abs, x), axis)
                     : apply(Fn::Sqrt, b.reduce(Fn::Add, x * x, axis));
  return select(eq(norm, 0.0), 0.0, x / norm);
}

static Expr importLrn(Node &n, GraphBuilder &b) {
  Expr x = widen(n.inputOfMinRank(0, 2));
  int64_t size = n.getInt("size");
  if (size < 1 || size > INT32_MAX)
    n.fail("has a size of " + Twine(size));
  SmallVector<int64_t> ones(x.getRank(), 1), extents = ones;
  extents[1] = size;
  Shape before =
      withEntry(Shape(x.getRank(), b.dim(0)), 1, b.dim((size - 1) / 2));
  Expr sum =
      b.window(Fn::Add, x * x, extents, {ones, ones, before, x.getShape()});
  Expr base = sum * (n.getFloat("alpha") / static_cast<double>(size)) +
              n.getFloat("bias");
  return x / apply(Fn::Pow, base, b.like(x, n.getFloat("beta")));
}

namespace ingot {
void addNormalizationOperators(OperatorTable &table) {
  table.add("BatchNormalization", importBatchNormalization);
  table.add("GroupNormalization", importGroupNormalization);
  table.add("InstanceNormalization", importInstanceNormalization);
  table.add("LayerNormalization", importLayerNormalization);
  table.add("LpNormalization", importLpNormalization);
  table.add("LRN", importLrn);
  table.add("MeanVarianceNormalization", importMeanVarianceNormalization);
  table.add("RMSNormalization", importRmsNormalization);
  table.add("SimplifiedLayerNormalization", importRmsNormalization)
      .note("onnxruntime's own, which it writes in the standard domain.");
}
} // namespace ingot
