//===- AxisSet.h - Axes that may be known only at run time ------*- C++ -*-===//
//
// Ranks are static, so what must be known of such axes is their number. Each
// axis of the tensor then gets a condition that says whether it is among them.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_MATH_AXISSET_H
#define INGOT_COMPILER_IMPORT_OPERATORS_MATH_AXISSET_H

#include "compiler/Import/Node.h"

namespace ingot {

/// Requires that the elements of `axes` are distinct axes of a tensor of
/// `rank`, and gives them counted from the front.
Shape bindAxes(Node &n, Expr axes, int64_t rank);

/// The attribute `axes` before `inputOpset`, and input 1 from then on. Null if
/// the node has none.
Expr getAxesOperand(Node &n, int inputOpset);

class AxisSet {
public:
  /// `axes` are as `bindAxes` gives them.
  AxisSet(GraphBuilder &b, ArrayRef<Dim> axes, int64_t rank);

  Cond contains(int64_t axis) const { return members[axis]; }

  /// The sizes of the other axes.
  Shape remove(ArrayRef<Dim> shape) const;
  /// The inverse of `remove`, with a size of 1 at each of the axes.
  Shape insert(ArrayRef<Dim> shape) const;
  /// The product of the sizes of the axes.
  Dim getCount(ArrayRef<Dim> shape) const;
  /// As `GraphBuilder::reduce`.
  Expr reduce(Fn fn, Expr x) const;

private:
  /// How many of the other axes lie before `axis`.
  Dim countOthersBefore(int64_t axis) const;

  GraphBuilder &b;
  Shape axes;
  SmallVector<Cond> members;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_MATH_AXISSET_H
