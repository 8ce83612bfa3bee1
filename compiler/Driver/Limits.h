//===- Limits.h - The sizes that a header promises --------------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_LIMITS_H
#define INGOT_COMPILER_DRIVER_LIMITS_H

#include "codegen/Library/Library.h"

namespace ingot {

/// Sets the limits of the outputs, from the module as it was imported.
void boundOutputs(ModuleOp module, Library &library);

/// Sets the workspace's formula and limit, from the scheduled module.
void describeWorkspace(ModuleOp module, Library &library);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_LIMITS_H
