//===- Pipeline.h - The compiler's stages -----------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_PIPELINE_H
#define INGOT_COMPILER_DRIVER_PIPELINE_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot {
using namespace mlir;

enum class Stage : uint8_t {
  /// From a graph to a faster graph.
  Optimize,
  /// To kernels, their launches and a plan for memory.
  Schedule,
  /// To the upstream dialects that `printProgram` takes.
  Lower
};

void registerDialects(DialectRegistry &registry);

/// Makes each pass, and each stage as a pipeline, known by name.
void registerPasses();

/// Without `optimize` the graph is kept as it was imported, and every operation
/// is computed from its definition: slowly, as a reference for the fast build.
LogicalResult runStage(ModuleOp module, Stage stage, bool optimize = true);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_PIPELINE_H
