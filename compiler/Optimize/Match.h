//===- Match.h - Questions that several passes ask of the graph -*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_MATCH_H
#define INGOT_COMPILER_OPTIMIZE_MATCH_H

#include "compiler/Builder/GraphBuilder.h"

namespace ingot {

/// The one operation that uses `value`, if it stands in the same block.
Operation *getSoleUser(Value value);

/// What `value` repeats, or else itself.
Value skipBroadcast(Value value);

/// The float that every element of `tensor` equals, if known.
std::optional<double> getRealSplat(GraphBuilder &b, Value tensor);

/// The constant that `tensor` repeats along all axes but its last, or null.
graph::ConstantOp matchColumnConstant(Value tensor);

/// The weights of a convolution or the matrix of a product, if that is a
/// constant that may be changed; null for any other operation.
graph::ConstantOp getConstantWeights(Operation *op);

/// The transpose that gives `value` by making the last axis the second, or
/// null.
graph::TransposeOp matchChannelsFirst(Value value);

/// Whether the input of `op` is a view of a tensor with its channels first.
bool readsChannelsFirst(graph::ConvOp op);

/// Whether `value` is a transpose that gives its rows another axis.
bool transposesRows(Value value);

/// How the window of `op` moves.
Sliding getSliding(GraphBuilder &b, graph::ConvOp op);

/// Whether anything under `root` converts a number of fewer than 32 bits.
bool widensElements(Operation *root);

/// Axes on the two sides of a reshape that hold the same elements.
struct AxisGroup {
  SmallVector<int64_t, 2> from, to;
};

/// The finest such groups that can be proved, in order. Axes of size 1 are in
/// none.
SmallVector<AxisGroup> groupAxes(GraphBuilder &b, graph::ReshapeOp reshape);

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_MATCH_H
