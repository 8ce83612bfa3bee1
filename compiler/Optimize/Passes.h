//===- Passes.h - From a graph to a faster graph ----------------*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_PASSES_H
#define INGOT_COMPILER_OPTIMIZE_PASSES_H

#include "dialects/Graph/GraphOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/Optimize/Passes.h.inc"

/// Adds the whole stage, which works on a module. It keeps the set of valid
/// inputs, and changes results by rounding alone. `shrinksWeights` says that
/// the passes below will follow.
void addOptimizePasses(mlir::OpPassManager &passes, bool shrinksWeights);

/// What `--weights-type` and `--precision` add after that stage.
void addShrinkingPasses(OpPassManager &passes, StringRef type);

/// The stage's last passes, which keep large tensors from existing whole.
void addMemoryPasses(OpPassManager &passes, int64_t bandElements);

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_PASSES_H
