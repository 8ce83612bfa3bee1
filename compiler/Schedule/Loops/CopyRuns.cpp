//===- CopyRuns.cpp - Moving narrow elements as bytes ---------------------===//
//
// A lane has 32 bits, so a vector loop would widen each element and narrow it
// again.
//
//===----------------------------------------------------------------------===//

#include "compiler/Schedule/Loops/Loops.h"
#include "compiler/Schedule/Passes.h"

namespace ingot {
#define GEN_PASS_DEF_COPYRUNS
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using dim::ForOp;

/// A shorter run does not pay for the call.
constexpr int64_t fewestElements = 64;

static void replaceWithCopy(ForOp loop) {
  auto work = llvm::filter_to_vector(
      llvm::make_pointer_range(loop.getBody()->without_terminator()),
      [](Operation *op) { return !isa<dim::ValueOp>(op); });
  Dim count = loop.getEnd() - loop.getBegin();
  if (work.size() != 2 || loop.getKind() != dim::LoopKind::Parallel ||
      count.getConstant().value_or(fewestElements) < fewestElements)
    return;
  auto load = dyn_cast<memref::LoadOp>(work[0]);
  auto store = dyn_cast<memref::StoreOp>(work[1]);
  if (!load || !store || store.getValue() != load ||
      load.getType().getIntOrFloatBitWidth() >= 32 ||
      load.getMemref() == store.getMemref())
    return;
  Dim from = kernel::getFormula(load.getIndices()[0]),
      to = kernel::getFormula(store.getIndices()[0]);
  for (Dim offset : {from, to})
    if (Dim stride = offset ? offset.getStride(loop.getSymbol()) : Dim();
        !stride || !stride.is(1))
      return;

  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  auto getStart = [&](Value buffer, Dim offset) -> Value {
    return b.create<kernel::ViewOp>(
        buffer.getType(), buffer,
        kernel::createIndex(
            b, offset.substitute(loop.getSymbol(), loop.getBegin())));
  };
  Value source = getStart(load.getMemref(), from),
        target = getStart(store.getMemref(), to);
  Value one = kernel::createIndex(b, Dim::get(b.getContext(), 1));
  // One row is its own transpose.
  b.create<kernel::TransposeOp>(
      source, one, one, kernel::createIndex(b, max(count, 0)), target, one);
  loop.erase();
}

namespace {

struct CopyRunsPass : ingot::impl::CopyRunsBase<CopyRunsPass> {
  void runOnOperation() override {
    if (rt::targetHas(getOperation(), rt::Capability::Vectors))
      getOperation().walk([](ForOp loop) {
        if (loop->getParentOfType<kernel::InlineOp>())
          replaceWithCopy(loop);
      });
  }
};

} // namespace
