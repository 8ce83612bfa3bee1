//===- Workspace.h - How much memory a run needs ----------------*- C++ -*-===//

#ifndef INGOT_COMPILER_SCHEDULE_WORKSPACE_H
#define INGOT_COMPILER_SCHEDULE_WORKSPACE_H

#include "dialects/Dim/Dim.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// In bytes, without the slack for alignment.
struct WorkspaceSize {
  /// Over the fields and the threads symbol.
  Dim formula;
  /// Over the threads symbol alone: enough for all dimensions within their
  /// bounds. Null if there is no such limit.
  Dim bound;
};

/// Of a module after `Stage::Schedule`.
WorkspaceSize getWorkspaceSize(ModuleOp module);

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_WORKSPACE_H
