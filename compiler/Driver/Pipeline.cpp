//===- Pipeline.cpp - The compiler's stages -------------------------------===//

#include "compiler/Driver/Pipeline.h"

#include "codegen/Passes.h"
#include "compiler/Builder/GraphBuilder.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Schedule/Passes.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/Passes.h"

using namespace ingot;

void ingot::registerDialects(DialectRegistry &registry) {
  registry.insert<DimDialect, graph::GraphDialect, kernel::KernelDialect,
                  rt::RtDialect, arith::ArithDialect, func::FuncDialect,
                  math::MathDialect, memref::MemRefDialect, scf::SCFDialect,
                  vector::VectorDialect>();
}

namespace {

/// Closes a stage: checks what the verifier of no single operation can.
struct VerifySymbolsPass
    : PassWrapper<VerifySymbolsPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(VerifySymbolsPass)

  StringRef getArgument() const override { return "verify-symbols"; }
  StringRef getDescription() const override {
    return "Check that a binder dominates each use of a symbol";
  }

  void runOnOperation() override {
    markAllAnalysesPreserved();
    for (Operation &function : getOperation().getOps())
      if (failed(verifySymbols(&function)))
        return signalPassFailure();
  }
};

} // namespace

static void addSchedulePasses(OpPassManager &passes, bool tuned) {
  passes.addPass(createExpandSoftmax({.tuned = tuned}));
  if (tuned) {
    passes.addPass(createSplitReductions());
    passes.addPass(createShareWeights());
  }
  passes.addPass(createRemoveDeadCode());
  passes.addPass(createFormKernels({.tuned = tuned}));
  passes.addPass(createCleanKernels());
  if (tuned) {
    passes.addPass(createOrderKernels());
    passes.addPass(createHoistStateWrites());
  }
  passes.addPass(createShapeLoops());
  if (tuned)
    passes.addPass(createStageTransposes());
  passes.addPass(createParallelize());
  if (tuned) {
    passes.addPass(createCutLoops());
    passes.addPass(createCleanKernels());
    passes.addPass(createHoistChoices());
    passes.addPass(createCleanKernels());
  }
  passes.addPass(createOutlineKernels());
  passes.addPass(createPlanMemory());
  passes.addPass(createExtractPlan());
}

static void addLowerPasses(OpPassManager &passes) {
  passes.addPass(createLowerScalars());
  passes.addPass(createSplitLongSums());
  passes.addPass(createVectorize());
  passes.addPass(createLowerSizes());
  passes.addPass(createCSEPass());
  passes.addPass(createCleanKernels());
}

static void addStage(OpPassManager &passes, Stage stage,
                     const StageOptions &options) {
  if (stage == Stage::Optimize && options.optimize)
    addOptimizePasses(passes, !options.weightsType.empty());
  if (stage == Stage::Optimize && !options.weightsType.empty())
    addShrinkingPasses(passes, options.weightsType);
  if (stage == Stage::Optimize && options.optimize)
    addMemoryPasses(passes, options.bandElements);
  if (stage == Stage::Schedule)
    addSchedulePasses(passes, options.optimize);
  else if (stage == Stage::Lower)
    addLowerPasses(passes);
  passes.addPass(std::make_unique<VerifySymbolsPass>());
}

void ingot::registerPasses() {
  registerOptimizePasses();
  registerSchedulePasses();
  registerCodegenPasses();
  registerCSEPass();
  PassRegistration<VerifySymbolsPass>();

  auto registerStage = [](StringRef name, Stage stage) {
    PassPipelineRegistration<>(
        name, "The whole stage",
        [stage](OpPassManager &passes) { addStage(passes, stage, {}); });
  };
  registerStage("optimize", Stage::Optimize);
  registerStage("schedule", Stage::Schedule);
  registerStage("lower", Stage::Lower);
}

LogicalResult ingot::runStage(ModuleOp module, Stage stage,
                              const StageOptions &options) {
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  addStage(passes, stage, options);
  try {
    return success(succeeded(passes.run(module)) && succeeded(verify(module)));
  } catch (const ModelError &error) {
    return emitError(error.location, error.what());
  }
}
