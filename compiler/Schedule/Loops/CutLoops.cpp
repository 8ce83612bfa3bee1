//===- CutLoops.cpp - One loop for each side of a boundary ----------------===//
//
// A concatenation or padding along the innermost axis tests the loop's index.
// Vectors would need masks for that, which are slow without AVX-512.
//
//===----------------------------------------------------------------------===//

#include "compiler/Schedule/Loops/Loops.h"
#include "compiler/Schedule/Passes.h"
#include "dialects/Dim/Symbols.h"

namespace ingot {
#define GEN_PASS_DEF_CUTLOOPS
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using dim::ForOp;

/// Bounds the operations that the cuts of one loop copy.
constexpr int64_t mostCopied = 256;

/// The index from which on a branch in the body of `loop` goes the other way.
static Dim findBoundary(ForOp loop) {
  Symbol index = loop.getSymbol();
  SymbolSet outer = getFreeSymbols(loop);
  for (auto branch : loop.getBody()->getOps<scf::IfOp>()) {
    auto test = branch.getCondition().getDefiningOp<dim::TestOp>();
    if (!test)
      continue;
    Cond whole = test.getCondition();
    for (Cond part : whole.getKind() == Cond::Kind::And ? whole.getOperands()
                                                        : ArrayRef(whole)) {
      if (part.getKind() != Cond::Kind::NonNegative)
        continue;
      Dim stride = part.getDim().getStride(index);
      if (!stride || !(stride.is(1) || stride.is(-1)))
        continue;
      Dim rest = part.getDim() - stride * Dim::get(index);
      if (rest.usesOnly([&](Symbol s) { return outer.contains(s); }))
        return stride.is(1) ? -rest : rest + 1;
    }
  }
  return {};
}

static void cut(ForOp loop, Facts &facts, int64_t &budget) {
  Dim boundary = findBoundary(loop);
  budget -= std::ssize(loop.getBody()->getOperations());
  if (!boundary || budget < 0)
    return;
  auto first = cast<ForOp>(OpBuilder(loop).clone(*loop));
  first.setEndAttr(
      facts.simplify(min(max(boundary, loop.getBegin()), loop.getEnd())));
  loop.setBeginAttr(first.getEnd());

  Cond isBefore = lt(Dim::get(loop.getSymbol()), boundary);
  for (auto [part, known] : {std::pair(first, isBefore), {loop, ~isBefore}}) {
    if (part.getBegin() == part.getEnd()) {
      part.erase();
      continue;
    }
    Facts::Scope scope(facts);
    facts.assume(known);
    decideBranches(part, facts);
    if (findBoundary(part) != boundary)
      cut(part, facts, budget);
  }
}

namespace {

struct CutLoopsPass : ingot::impl::CutLoopsBase<CutLoopsPass> {
  void runOnOperation() override {
    Block *entry = kernel::getEntry(getOperation());
    // Without vectors a test is cheap, and code is dear.
    if (!entry || !rt::targetHas(getOperation(), rt::Capability::Vectors))
      return;
    Facts facts;
    walkWithFacts(*entry, facts, [&](Operation *op) {
      auto loop = dyn_cast<ForOp>(op);
      if (!loop || loop.getKind() != dim::LoopKind::Parallel ||
          loop.holdsParallelLoop())
        return true;
      int64_t budget = mostCopied;
      cut(loop, facts, budget);
      return false;
    });
  }
};

} // namespace
