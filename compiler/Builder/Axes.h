//===- Axes.h - Adding, dropping and picking axes ---------------*- C++ -*-===//

#ifndef INGOT_COMPILER_BUILDER_AXES_H
#define INGOT_COMPILER_BUILDER_AXES_H

#include "compiler/Builder/GraphBuilder.h"

namespace ingot {

/// The axes from `begin` up to, but not including, `end`.
SmallVector<int64_t> axisRange(int64_t begin, int64_t end);
/// A copy of `list` with one entry replaced.
Shape withEntry(ArrayRef<Dim> list, int64_t position, Dim entry);
Shape join(ArrayRef<Dim> first, ArrayRef<Dim> second);

/// Inserts an axis of size 1.
Expr unsqueeze(Expr x, int64_t axis);
/// Drops axes whose size is known to be 1.
Expr squeeze(Expr x, ArrayRef<int64_t> axes);
/// A matrix whose rows are the axes before `axis`.
Expr flatten(Expr x, int64_t axis);
/// Reshapes a vector so that it broadcasts along `axis` of a tensor of `rank`.
Expr alongAxis(Expr vector, int64_t axis, int64_t rank);
/// Reverses the order along one axis.
Expr flip(Expr x, int64_t axis);
/// The part at `position` along `axis`, without that axis.
Expr takeAt(Expr x, int64_t axis, Dim position);
/// Joins tensors of which the empty ones may have any other sizes. That is
/// checked while running only for sizes that depend on values.
Expr concatSkippingEmpty(ArrayRef<Expr> parts, int64_t axis);

} // namespace ingot

#endif // INGOT_COMPILER_BUILDER_AXES_H
