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

struct StageOptions {
  /// Without it the graph is kept as it was imported, and every operation is
  /// computed from its definition: slowly, as a reference for the fast build.
  bool optimize = true;
  /// `f16`, `int8`, or `bf16` for products in that precision. Empty to keep
  /// them.
  std::string weightsType;
  /// Unless 0, larger images are computed in bands, which takes longer.
  int64_t bandElements = 0;
};

LogicalResult runStage(ModuleOp module, Stage stage,
                       const StageOptions &options = {});

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_PIPELINE_H
