//===- CleanKernels.cpp - Dead code in kernels ----------------------------===//
//
// Upstream's CSE would let a kernel use an equal value from the launching code,
// which then has to be passed in. Upstream's canonicalizer would also fold
// floats, by rules that are not the runtime's.
//
//===----------------------------------------------------------------------===//

#include "compiler/Schedule/Passes.h"
#include "mlir/IR/Iterators.h"

namespace ingot {
#define GEN_PASS_DEF_CLEANKERNELS
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;

namespace {

struct CleanKernelsPass : ingot::impl::CleanKernelsBase<CleanKernelsPass> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PostOrder, ReverseIterator>(
        [](Operation *op) {
          if (op->getNumResults() > 0 && op->use_empty() &&
              isOpTriviallyDead(op))
            op->erase();
        });
  }
};

} // namespace
