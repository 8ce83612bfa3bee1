//===- Limits.h - The sizes that a header promises --------------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_LIMITS_H
#define INGOT_COMPILER_DRIVER_LIMITS_H

#include "codegen/Library/Library.h"
#include "compiler/Driver/Errors.h"
#include "compiler/Import/Import.h"

namespace ingot {

/// Sets the limits of the outputs, from the module as it was imported.
void boundOutputs(ModuleOp module, Library &library);

/// Sets the workspace's formula and limit, from the scheduled module.
void describeWorkspace(ModuleOp module, Library &library);

/// Refuses dimensions without an upper bound, as `reason` demands.
Error requireBounds(const Signature &signature, StringRef reason);

/// Holds a scheduled model to `--max-ram`, and warns if it would need an
/// allocator on bare metal.
Error checkMemory(const ImportedModel &model, const Library &library,
                  std::optional<uint64_t> maxRam);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_LIMITS_H
