//===- Passes.cpp - The order of the graph's optimisations ----------------===//

#include "compiler/Optimize/Passes.h"

#include "mlir/Transforms/Passes.h"

void ingot::addOptimizePasses(OpPassManager &passes) {
  passes.addPass(createRemoveDeadCode());
  passes.addPass(createCSEPass());
  passes.addPass(createFoldConstants());
}
