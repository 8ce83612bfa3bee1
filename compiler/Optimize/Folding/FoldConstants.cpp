//===- FoldConstants.cpp - Work on constants becomes their recipes --------===//

#include "compiler/Optimize/Folding/ConstantTable.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"

namespace ingot {
#define GEN_PASS_DEF_FOLDCONSTANTS
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

/// From this many elements on, a second copy of a table matters.
constexpr int64_t largeCount = int64_t{1} << 16;

static bool isUsedAsWeights(Value tensor) {
  return llvm::any_of(tensor.getUses(), [](OpOperand &use) {
    return isa<ConvOp, MatMulOp>(use.getOwner()) && use.getOperandNumber() == 1;
  });
}

/// Whether a large view would be stored beside the table that it shows, which
/// something else reads as it is.
static bool copiesTable(Operation *op, const ConstantTable &table) {
  for (; isView(op); op = op->getOperand(0).getDefiningOp())
    for (Operation *user : op->getOperand(0).getUsers())
      if (user->getNumResults() != 1 || !table.lookup(user->getResult(0)))
        return true;
  return false;
}

static Value fold(Rewriter &b, Operation *op, const ConstantTable &table) {
  Value result = op->getResult(0);
  const KnownTensor *known = table.lookup(result);
  if (!known || known->repeats || isa<ConstantOp>(op))
    return nullptr;
  // The integer kernels take their weights narrow.
  if (getDType(result) == DType::I32 && isUsedAsWeights(result) &&
      isa<ElementwiseOp>(op) && getDType(op->getOperand(0)) == DType::I8)
    return nullptr;
  // Weights are packed into a copy of their own in any case.
  const LazyArray &array = known->array;
  if (array.getCount() >= largeCount && !isUsedAsWeights(result) &&
      copiesTable(op, table))
    return nullptr;
  return b.constant(array.type, array.shape, array.getDense(), known->name);
}

namespace {

struct FoldConstantsPass : ingot::impl::FoldConstantsBase<FoldConstantsPass> {
  void runOnOperation() override {
    ConstantTable table;
    rewriteGraph(getOperation(), Order::Forward,
                 [&](Rewriter &b, Operation *op) -> Value {
                   table.add(b, op);
                   return nullptr;
                 });
    // From the last operation of a chain back, so that the others just go.
    rewriteGraph(
        getOperation(), Order::Backward,
        [&](Rewriter &b, Operation *op) { return fold(b, op, table); });
  }
};

} // namespace
