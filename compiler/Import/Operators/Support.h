//===- Support.h - What operator families share -----------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_SUPPORT_H
#define INGOT_COMPILER_IMPORT_OPERATORS_SUPPORT_H

#include "compiler/Import/OperatorTable.h"

namespace ingot {

/// Float32 for a narrow float; anything else as it is.
Expr widen(Expr x);
/// The largest finite value of a type to which a cast may saturate.
std::optional<double> getSaturation(DType type);
/// The axes from `begin` up to, but not including, `end`.
SmallVector<int64_t> axisRange(int64_t begin, int64_t end);

/// Inserts an axis of size 1.
Expr unsqueeze(Expr x, int64_t axis);
/// Drops axes whose size is known to be 1.
Expr squeeze(Expr x, ArrayRef<int64_t> axes);
/// A matrix whose rows are the axes before `axis`.
Expr flatten(Expr x, int64_t axis);
/// Reshapes a vector so that it broadcasts along `axis` of a tensor of `rank`.
Expr alongAxis(Expr vector, int64_t axis, int64_t rank);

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
/// Entry `index` of a list, which must have it.
Dim pick(ArrayRef<Dim> list, Dim index);
/// A copy of `list` with one entry replaced.
Shape withEntry(ArrayRef<Dim> list, int64_t position, Dim entry);
Shape join(ArrayRef<Dim> first, ArrayRef<Dim> second);
/// Reverses the order along one axis.
Expr flip(Expr x, int64_t axis);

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
/// `x / sqrt(mean(x * x) + epsilon)`.
Expr normalizeRms(Expr x, ArrayRef<int64_t> axes, double epsilon);
Expr logSoftmax(Expr x, int64_t axis);

/// ONNX's Conv, channels first, with the node's attributes. `bias` may be null.
Expr buildConv(Node &n, Expr x, Expr weights, Expr bias);
/// ONNX's AveragePool, channels first, with the node's attributes.
Expr buildAveragePool(Node &n, Expr x);
/// ONNX's Gemm, with the node's attributes. `c` may be null.
Expr buildGemm(Node &n, Expr a, Expr b, Expr c);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_SUPPORT_H
