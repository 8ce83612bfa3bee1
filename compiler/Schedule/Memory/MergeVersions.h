//===- MergeVersions.h - Two schedules of one model in one module --*- C++
//-*-===//

#ifndef INGOT_COMPILER_SCHEDULE_MEMORY_MERGEVERSIONS_H
#define INGOT_COMPILER_SCHEDULE_MEMORY_MERGEVERSIONS_H

#include "dialects/Dim/Dim.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Makes `general` run and plan as `special` does wherever `condition` holds of
/// the dimensions. Both are scheduled; `special` is left empty. Equal weights
/// are stored once.
void mergeVersions(ModuleOp general, ModuleOp special, Cond condition);

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_MEMORY_MERGEVERSIONS_H
