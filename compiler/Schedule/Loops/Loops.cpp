//===- Loops.cpp - Questions about loops and their indices ----------------===//

#include "compiler/Schedule/Loops/Loops.h"

#include "dialects/Dim/Symbols.h"
#include "dialects/Graph/GraphOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"

using namespace ingot;

Dim ingot::findSplit(Dim formula, Symbol index, Dim extent, const Facts &facts,
                     function_ref<bool(Symbol)> isInvariant) {
  for (const Term &term : formula.getTerms()) {
    for (Atom atom : term.factors) {
      if (atom.getKind() != Atom::Kind::FloorDiv)
        continue;
      Dim dividend = atom.getOperands()[0], divisor = atom.getOperands()[1];
      if (Dim inner = findSplit(dividend, index, extent, facts, isInvariant))
        return inner;
      Dim stride = dividend.getStride(index);
      if (stride && stride.is(1) && divisor.usesOnly(isInvariant) &&
          divisor != extent && facts.proves(ge(divisor, 0)) &&
          facts.proves(eq(floorDiv(extent, divisor) * divisor, extent)) &&
          facts.proves(eq(mod(dividend - Dim::get(index), divisor), 0)))
        return divisor;
    }
  }
  return {};
}

dim::ForOp ingot::getPerfectChild(dim::ForOp loop) {
  Block *body = loop.getBody();
  auto child = dyn_cast<dim::ForOp>(body->front());
  if (!child || !llvm::hasNItems(*body, 2) ||
      loop.getKind() != dim::LoopKind::Parallel ||
      child.getKind() != dim::LoopKind::Parallel ||
      child.getBegin().uses(loop.getSymbol()) ||
      child.getEnd().uses(loop.getSymbol()))
    return {};
  return child;
}

bool ingot::startsNest(dim::ForOp loop) {
  auto parent = dyn_cast<dim::ForOp>(loop->getParentOp());
  return loop.getKind() == dim::LoopKind::Parallel &&
         (!parent || getPerfectChild(parent) != loop);
}

SymbolSet ingot::findVaryingSymbols(Operation *root, Symbol index) {
  SymbolSet symbols;
  symbols.insert(index);
  DenseSet<Value> values;
  root->walk([&](Operation *op) {
    SymbolSet used;
    collectOwnSymbols(op, used);
    if (llvm::none_of(used, [&](Symbol s) { return symbols.contains(s); }) &&
        llvm::none_of(op->getOperands(),
                      [&](Value v) { return values.contains(v); }))
      return;
    if (auto bind = dyn_cast<dim::BindOp>(op))
      symbols.insert(bind.getSymbol());
    values.insert_range(
        (op->hasTrait<OpTrait::IsTerminator>() ? op->getParentOp() : op)
            ->getResults());
  });
  return symbols;
}

void ingot::decideBranches(dim::ForOp loop, const Facts &facts) {
  IRRewriter rewriter(loop.getContext());
  loop.walk([&](scf::IfOp branch) {
    auto test = branch.getCondition().getDefiningOp<dim::TestOp>();
    if (!test || !loop->isAncestor(test))
      return;
    Cond condition = facts.simplify(test.getCondition());
    test.setConditionAttr(condition);
    if (!condition.isTrue() && !condition.isFalse())
      return;
    Block *taken = condition.isTrue() ? branch.thenBlock() : branch.elseBlock();
    if (!taken)
      return branch.erase();
    Operation *yield = taken->getTerminator();
    rewriter.inlineBlockBefore(taken, branch);
    rewriter.replaceOp(branch, yield->getOperands());
    yield->erase();
  });
}

static Dim estimateWork(Block &block, DenseSet<Symbol> &inner) {
  // A guess at the turns of a loop whose bounds are known only inside.
  constexpr int64_t usualTurns = 8;

  Dim work = Dim::get(block.getParentOp()->getContext(), 0);
  for (Operation &op : block) {
    inner.insert_range(getBoundSymbols(&op));
    Dim nested = work * 0;
    for (Region &region : op.getRegions())
      if (!region.empty())
        nested = nested + estimateWork(region.front(), inner);

    if (auto loop = dyn_cast<dim::ForOp>(op)) {
      Dim turns = loop.getEnd() - loop.getBegin();
      bool known = loop.getKind() != dim::LoopKind::Conditional &&
                   turns.usesOnly(
                       [&](Symbol symbol) { return !inner.contains(symbol); });
      nested =
          known ? nested * turns
                : nested * Facts().getRange(turns).upper.value_or(usualTurns);
    }
    work = work + nested +
           (isa<graph::ElementwiseOp, memref::StoreOp>(op) ? 1 : 0);
  }
  return work;
}

Dim ingot::estimateWork(Block &block) {
  DenseSet<Symbol> inner;
  for (auto loop = dyn_cast<dim::ForOp>(block.getParentOp());
       loop && loop.getKind() == dim::LoopKind::Parallel;
       loop = dyn_cast<dim::ForOp>(loop->getParentOp()))
    inner.insert(loop.getSymbol());
  Dim work = ::estimateWork(block, inner);
  return work.overflows() ? Dim::get(work.getContext(), 1) : work;
}
