//===- Planned.cpp - What follows from the dimensions alone ---------------===//

#include "compiler/Schedule/Memory/Planned.h"

#include "dialects/ContainsOp.h"
#include "dialects/Dim/Symbols.h"
#include "dialects/Graph/GraphOps.h"
#include "dialects/Kernel/KernelOps.h"

using namespace ingot;

static bool needsNoData(Operation *op) {
  return kernel::isCallOf(op, rt::Function::Threads) ||
         isa<DimDialect, graph::GraphDialect>(op->getDialect()) ||
         isa<scf::IfOp, scf::YieldOp, kernel::WeightOp, memref::LoadOp>(op);
}

Planned::Planned(Block &entry) {
  for (Operation &op : entry) {
    auto isKnown = [&](Value operand) {
      Operation *source = operand.getParentBlock() == &entry
                              ? operand.getDefiningOp()
                              : nullptr;
      return !source || contains(source);
    };
    bool needsData = containsOp(op, [&](Operation *nested) {
      return !needsNoData(nested) ||
             !llvm::all_of(nested->getOperands(), isKnown);
    });
    if (needsData || !llvm::all_of(getFreeSymbols(&op), [&](Symbol symbol) {
          return symbols.contains(symbol);
        }))
      continue;
    operations.insert(&op);
    if (op.getNumRegions() == 0)
      symbols.insert_range(getBoundSymbols(&op));
  }
}

bool Planned::covers(Dim formula) const {
  return formula.usesOnly(
      [&](Symbol symbol) { return symbols.contains(symbol); });
}

Dim Planned::getUpperBound(Dim size, const Facts &facts) const {
  if (covers(size))
    return size;
  Dim bound = facts.getUpperBound(
      size, [&](Symbol symbol) { return !symbols.contains(symbol); });
  if (!bound)
    return {};
  // A bound that is huge for the smallest inputs comes from a number format.
  std::optional<int64_t> least = bound.evaluate([](Symbol) { return 1; });
  return least && *least <= kernel::mostReservedBytes ? bound : Dim();
}

Dim ingot::saturate(Dim size, int64_t most) {
  Dim sum = Dim::get(size.getContext(),
                     std::clamp<int64_t>(size.getConstantTerm(), 0, most));
  for (const Term &term : size.getTerms()) {
    Dim part = Dim::get(size.getContext(),
                        std::clamp<int64_t>(term.coefficient, 0, most));
    for (Atom factor : term.factors)
      part = min(part * min(max(Dim::get(factor), 0), most), most);
    sum = sum + part;
  }
  return min(sum, most);
}
