//===- SimplifySizes.cpp - Apply the conditions to all sizes --------------===//
//
// A size was written down with what was known when its node was imported. The
// conditions on input dimensions are all checked before anything runs, so even
// those of later nodes hold everywhere.
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/SimplifySizes.h"
#include "compiler/Conditions/Validity.h"
#include "compiler/Optimize/Passes.h"
#include "dialects/ContainsOp.h"
#include "dialects/Dim/Symbols.h"
#include "dialects/Kernel/KernelOps.h"

namespace ingot {
#define GEN_PASS_DEF_SIMPLIFYSIZES
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;

/// Simplifies a condition by `facts`, or erases it; then adds it to them.
static void simplifyRequirement(dim::RequireOp op, Facts &facts) {
  if (facts.proves(op.getCondition()))
    return op.erase();
  // One that cannot hold keeps the words that explain why.
  if (Cond plain = facts.simplify(op.getCondition()); !plain.isFalse())
    op.setConditionAttr(plain);
  facts.assume(op.getCondition());
}

static bool isPlannedOrParameter(Operation &op) {
  auto require = dyn_cast<dim::RequireOp>(op);
  auto bind = dyn_cast<dim::BindOp>(op);
  return require ? isPlanned(require)
         : bind  ? followsFromDimensions(bind.getSymbol())
                 : isa<dim::ParameterOp>(op);
}

/// Visits the conditions that are checked while running, each with what holds
/// where it stands.
static void simplifyDeferred(Block &block, Facts &facts) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (isPlannedOrParameter(op))
      continue;
    if (auto require = dyn_cast<dim::RequireOp>(op)) {
      simplifyRequirement(require, facts);
      continue;
    }
    learnFrom(&op, facts);
    for (Region &region : op.getRegions()) {
      if (!containsOp<dim::RequireOp>(region))
        continue;
      Facts::Scope scope(facts);
      learnOnEntry(region, facts);
      simplifyDeferred(region.front(), facts);
    }
  }
}

void ingot::simplifySizes(ModuleOp module) {
  Block &entry = *kernel::getEntry(module);

  // The planned conditions keep their order, and use only those before them:
  // the first to fail then names the node at which a runtime would stop.
  Facts facts;

  for (Operation &op : llvm::make_early_inc_range(entry)) {
    if (!isPlannedOrParameter(op))
      continue;
    if (auto require = dyn_cast<dim::RequireOp>(op))
      simplifyRequirement(require, facts);
    else
      learnFrom(&op, facts);
  }
  // Neither they nor their messages may rely on what they are there to check,
  // and no name may stand in its own definition.
  SmallVector<std::pair<Operation *, DictionaryAttr>> kept;
  for (auto require : entry.getOps<dim::RequireOp>())
    if (isPlanned(require))
      kept.emplace_back(require, require->getAttrDictionary());
  for (auto bind : entry.getOps<dim::BindOp>())
    if (Operation *value = bind.getValue().getDefiningOp();
        followsFromDimensions(bind.getSymbol()))
      kept.emplace_back(value, value->getAttrDictionary());
  facts = getDimensionFacts(entry);
  rewriteFormulas(
      module, [&](Dim dim) { return facts.simplify(dim); },
      [&](Cond cond) { return facts.simplify(cond); });
  for (auto [op, attributes] : kept)
    op->setAttrs(attributes);
  simplifyDeferred(entry, facts);
}

namespace {
struct SimplifySizesPass : ingot::impl::SimplifySizesBase<SimplifySizesPass> {
  void runOnOperation() override { simplifySizes(getOperation()); }
};
} // namespace
