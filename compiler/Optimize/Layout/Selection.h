//===- Selection.h - The part of a tensor that is read ----------*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_LAYOUT_SELECTION_H
#define INGOT_COMPILER_OPTIMIZE_LAYOUT_SELECTION_H

#include "compiler/Builder/GraphBuilder.h"

namespace ingot {

/// `size` positions from `start` on, `step` apart.
struct Run {
  Dim start, size, step;

  static Run ofAll(Dim size) {
    MLIRContext *context = size.getContext();
    return {Dim::get(context, 0), size, Dim::get(context, 1)};
  }
  bool operator==(const Run &) const = default;
};

/// A run for each axis.
using Selection = SmallVector<Run, 4>;

Selection selectAll(Expr tensor);
Selection getSelection(GraphBuilder &b, graph::SliceOp slice);
Expr buildSlice(Expr tensor, ArrayRef<Run> selection);

/// The same elements in another shape, if they are a selection there too.
std::optional<Selection> reshapeSelection(GraphBuilder &b,
                                          ArrayRef<Run> selection,
                                          ArrayRef<Dim> from, ArrayRef<Dim> to);

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_LAYOUT_SELECTION_H
