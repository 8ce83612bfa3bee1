//===- Slot.h - Where a value waits at a region's boundary ------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_CONTROL_SLOT_H
#define INGOT_COMPILER_IMPORT_CONTROL_SLOT_H

#include "compiler/Import/Control/Structure.h"

namespace ingot {

/// What is known outside a region about one size of the values in a slot.
struct Extent {
  /// Null if the size has no formula.
  Dim size;
  /// Never less than the size. Null if there is no such formula.
  Dim bound;
  /// What each turn of a loop adds to `size`. May be null.
  Dim step;

  Dim getSizeAfter(Dim turns) const {
    return size && step ? size + turns * step : size;
  }
};

/// What all values that pass through a slot have in common.
struct Form {
  /// Covers `part` alone.
  explicit Form(const Part &part);

  DType type;
  /// One for each of `Part::getSizes`.
  SmallVector<Extent> extents;
  /// For a sequence alone.
  std::optional<ItemShape> items;
  /// Whether a size that grows may never come near its bound.
  bool mayStopShort = false;
};

/// Whether to set memory aside for a tensor that may be far below its bounds.
bool isWorthReserving(const GraphBuilder &b, DType type, ArrayRef<Dim> bounds);

/// A variable that holds a part. A tensor whose sizes are known, or have modest
/// bounds, is kept in a cell, which needs no allocation; anything else in a
/// list of the runtime.
class Slot {
public:
  /// Makes the storage at the insertion point.
  Slot(GraphBuilder &b, Form form);

  void put(const Part &part);
  /// `turns` is needed only for a size that has a step.
  Part take(Dim turns = {});

private:
  Expr takeFromCell(Shape sizes);
  bool appendToCell(Expr tensor);

  GraphBuilder *b;
  Form form;
  Expr list, cell;
  /// The shape of the tensor in `cell`, unless it is all formulas.
  Expr sizeCell;
  /// What `cell` is known to hold.
  Value contents;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_CONTROL_SLOT_H
