//===- Passes.cpp - The order of the graph's optimisations ----------------===//

#include "compiler/Optimize/Passes.h"

using namespace ingot;

/// Leaves the forms that the other passes match. Equal work is merged first, so
/// that weights which layers share stay shared when they are folded.
static void addTidying(OpPassManager &passes) {
  passes.addPass(createSimplifyViews());
  passes.addPass(createMergeDuplicates());
  passes.addPass(createFoldConstants());
}

void ingot::addOptimizePasses(OpPassManager &passes, bool shrinksWeights) {
  passes.addPass(createRemoveDeadCode());
  passes.addPass(createSkipNarrowing());
  // Before folding turns the weights into floats.
  passes.addPass(createRaiseIntegerProducts());
  passes.addPass(createKeepWeightsNarrow());
  addTidying(passes);

  passes.addPass(createRaiseGelu());
  passes.addPass(createRaiseSoftmax());
  passes.addPass(createSinkTransposes());
  passes.addPass(createSimplifyConvs());
  addTidying(passes);

  passes.addPass(createGatherScales());
  passes.addPass(createFoldScales());
  // Before products are merged, since Q may be needed for fewer rows than K.
  passes.addPass(createHoistSlices());
  addTidying(passes);

  // Weights that are split by head could not be made narrow.
  if (!shrinksWeights)
    passes.addPass(createProjectQueries());
  passes.addPass(createMergeProducts());
  addTidying(passes);
  passes.addPass(createSkipPadding());
  // Again, as views may have moved between a product and its 8-bit input.
  passes.addPass(createRaiseIntegerProducts());
  passes.addPass(createFoldRequantization());
  passes.addPass(createPackTables());
  passes.addPass(createRemoveDeadCode());
}

void ingot::addShrinkingPasses(OpPassManager &passes, StringRef type) {
  passes.addPass(createShrinkWeights({type.str()}));
  passes.addPass(createMergeDuplicates());
  passes.addPass(createFoldConstants());
}

void ingot::addMemoryPasses(OpPassManager &passes, int64_t bandElements) {
  if (bandElements > 0)
    passes.addPass(createSplitIntoBands({bandElements}));
  passes.addPass(createFormChains());
}
