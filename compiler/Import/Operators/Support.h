//===- Support.h - What operator families share -----------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_SUPPORT_H
#define INGOT_COMPILER_IMPORT_OPERATORS_SUPPORT_H

#include "compiler/Builder/Axes.h"
#include "compiler/Import/OperatorTable.h"

namespace ingot {

/// The largest finite value of a type to which a cast may saturate.
std::optional<double> getSaturation(DType type);

/// Constant vectors.
Expr makeReals(GraphBuilder &b, DType type, ArrayRef<double> values);
Expr makeIntegers(GraphBuilder &b, DType type, ArrayRef<int64_t> values);

/// A vector of the bytes of `items`, which are kept once and not element by
/// element. An empty one gets a zero, so that it has an address.
template <class T>
Expr makeTable(GraphBuilder &b, DType type, const std::vector<T> &items,
               StringRef name) {
  size_t bytes = items.size() * sizeof(T), width = getByteWidth(type);
  Bytes data = Bytes::create(std::max(bytes, width), [&](auto memory) {
    std::copy_n(reinterpret_cast<const char *>(items.data()), bytes,
                memory.data());
  });
  return b.constant(
      type, static_cast<int64_t>(data.data.size() / width),
      std::make_shared<Blob>(data.data.size(), [=] { return data; }), name);
}

/// An attribute that lists strings, as the elements of a tensor.
SmallVector<Number> getStringElements(Node &n, StringRef name);

/// Requires exactly this shape. `what` names the tensor: "a bias".
Expr requireShape(Expr x, ArrayRef<Dim> shape, StringRef what);
/// Requires that `x` broadcasts to `shape` without changing it, and does so.
Expr broadcastTo(Expr x, ArrayRef<Dim> shape, StringRef what);
/// Requires one element, and gives it as a tensor of rank 0.
Expr requireSingle(Expr x, StringRef what);
/// The formula for an integer tensor of one element.
Dim bindSingle(Expr x, StringRef what);
/// The elements of a small integer tensor, if they are constants.
std::optional<SmallVector<int64_t>> getConstantInts(Expr x);

/// `bindAll`, for sizes: each is required not to be negative.
Shape bindSizes(Expr x);
/// Requires `size <= limit`, where the limit lies far beyond real inputs.
void requireLimit(GraphBuilder &b, Dim size, int64_t limit);

/// The axes stay, with a size of 1.
Expr mean(Expr x, ArrayRef<int64_t> axes);

struct Moments {
  /// The input less its mean.
  Expr centered;
  Expr mean, variance;
};
/// Stays accurate when the mean is far larger than the spread.
Moments getMoments(Expr x, ArrayRef<int64_t> axes);
/// `1 / sqrt(variance + epsilon)`.
Expr getInverseRoot(Expr variance, double epsilon);
Expr logSoftmax(Expr x, int64_t axis);

using Attributes = std::vector<AttributeDef>;
/// Builds a standard operator of opset 21, or of the first one after it that
/// has the operator, as a part of `n`. A null input is omitted.
SmallVector<Expr> buildStandard(Node &n, StringRef op, ArrayRef<Expr> inputs,
                                Attributes attributes = {}, size_t results = 1);
/// Those of `names` that the node has, which then count as read.
Attributes takeAttributes(Node &n, ArrayRef<StringRef> names);

/// Divides by the root of the mean square along the last axis.
Expr normalizeByRms(Expr x, double epsilon);

/// ONNX's Conv, channels first, with the node's attributes. `bias` may be null.
Expr buildConv(Node &n, Expr x, Expr weights, Expr bias);
/// ONNX's AveragePool, channels first, with the node's attributes.
Expr buildAveragePool(Node &n, Expr x);
/// Multiplies each of `rows`, which broadcast to [m, s, k], by the matrix of
/// `weights` [g, k, n] that `choices` [m, s] names.
Expr multiplyByChosen(Expr rows, Expr weights, Expr choices);
/// ONNX's Gemm, with the node's attributes. `c` may be null.
Expr buildGemm(Node &n, Expr a, Expr b, Expr c);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_SUPPORT_H
