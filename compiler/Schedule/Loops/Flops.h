//===- Flops.h - Counting the arithmetic of a scheduled model ---*- C++ -*-===//

#ifndef INGOT_COMPILER_SCHEDULE_LOOPS_FLOPS_H
#define INGOT_COMPILER_SCHEDULE_LOOPS_FLOPS_H

#include "dialects/Dim/Dim.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot {

struct Flops {
  /// Null if the count depends on values.
  Dim count;
  /// False if it takes the costlier side of a branch.
  bool isExact = true;
};

/// Takes a module after `Stage::Schedule`.
Flops countFlops(ModuleOp module);

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_LOOPS_FLOPS_H
