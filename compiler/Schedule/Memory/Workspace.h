//===- Workspace.h - What a scheduled model needs ---------------*- C++ -*-===//

#ifndef INGOT_COMPILER_SCHEDULE_MEMORY_WORKSPACE_H
#define INGOT_COMPILER_SCHEDULE_MEMORY_WORKSPACE_H

#include "dialects/Dim/Symbols.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Sizes are in bytes, without the slack that aligns the caller's workspace.
/// Formulas are in the dimensions and `getThreadsSymbol`.
struct Workspace {
  /// Null if the size follows from arithmetic that only `plan` can do.
  Dim formula;
  /// Whether `formula` is the size itself, and not just never below it.
  bool isExact = true;
  /// A formula in the threads alone that holds over the whole range of the
  /// dimensions. Null if they are not bounded.
  Dim bound;
  /// Whether a run may call the context's allocator for a tensor.
  bool allocates = false;

  struct Buffer {
    /// The ONNX nodes that write it.
    std::string nodes;
    int64_t bytes;
    bool isScratch;
  };
  /// What is alive when most is, at the largest dimensions.
  std::vector<Buffer> peak;
};

/// These take a module after `Stage::Schedule`.
Workspace getWorkspace(ModuleOp module);
/// The size that `plan` gives, if the algebra can follow it.
std::optional<int64_t> evaluateWorkspace(ModuleOp module, Valuation values);

void setWorkspace(ModuleOp module, const Workspace &workspace);

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_MEMORY_WORKSPACE_H
