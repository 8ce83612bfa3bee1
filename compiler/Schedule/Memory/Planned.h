//===- Planned.h - What follows from the dimensions alone -------*- C++ -*-===//

#ifndef INGOT_COMPILER_SCHEDULE_MEMORY_PLANNED_H
#define INGOT_COMPILER_SCHEDULE_MEMORY_PLANNED_H

#include "dialects/Dim/Facts.h"
#include "mlir/IR/Block.h"

namespace ingot {

/// The operations of a scheduled entry function that need no input's elements,
/// so that `plan` can run them, and the symbols that they bind.
class Planned {
public:
  explicit Planned(Block &entry);

  bool contains(Operation *op) const { return operations.contains(op); }
  bool covers(Dim formula) const;

  /// A formula in planned symbols that is never below `size`, or null if there
  /// is none that a machine could hold.
  Dim getUpperBound(Dim size, const Facts &facts) const;

private:
  DenseSet<Operation *> operations;
  DenseSet<Symbol> symbols;
};

/// The smaller of `most` and the positive terms of `size`, computed so that
/// nothing overflows on the way. `most` is at most 2^31.
Dim saturate(Dim size, int64_t most);

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_MEMORY_PLANNED_H
