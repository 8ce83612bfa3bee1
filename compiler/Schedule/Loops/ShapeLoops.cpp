//===- ShapeLoops.cpp - Long, contiguous inner loops ----------------------===//
//
// Fusion leaves one loop for each axis of a kernel's result, whatever the views
// inside it do. This pass splits a loop where that removes a division from an
// offset, moves the best loop for vectors innermost, and merges loops that walk
// through every buffer as one.
//
//===----------------------------------------------------------------------===//

#include "compiler/Schedule/Loops/LaneCost.h"
#include "compiler/Schedule/Loops/Loops.h"
#include "compiler/Schedule/Passes.h"
#include "dialects/ContainsOp.h"
#include "dialects/Dim/Symbols.h"
#include "dialects/Graph/GraphOps.h"

namespace ingot {
#define GEN_PASS_DEF_SHAPELOOPS
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using dim::ForOp;
using dim::LoopKind;

static void substituteInBody(ForOp loop, Symbol symbol, Dim value) {
  for (Operation &op : *loop.getBody())
    substituteSymbols(&op,
                      [&](Symbol s) { return s == symbol ? value : Dim(); });
}

/// Simplifies the formulas in a loop, given the facts that hold before it.
static void simplifyBody(ForOp loop, Facts &facts) {
  Facts::Scope scope(facts);
  learnOnEntry(loop.getRegion(), facts);
  walkWithFacts(*loop.getBody(), facts, [&](Operation *op) {
    if (auto value = dyn_cast<dim::ValueOp>(op))
      value.setFormulaAttr(facts.simplify(value.getFormula()));
    else if (auto test = dyn_cast<dim::TestOp>(op))
      test.setConditionAttr(facts.simplify(test.getCondition()));
    return true;
  });
}

/// Turns `loop` into an outer loop around a new one, if that removes a
/// division.
static bool split(ForOp loop, Facts &facts, SymbolSource &symbols) {
  if (!loop.getBegin().is(0))
    return false;
  Symbol index = loop.getSymbol();
  DenseSet<Symbol> varying;
  loop->walk([&](Operation *op) { varying.insert_range(getBoundSymbols(op)); });
  Dim size;
  loop.walk([&](dim::ValueOp value) {
    if (!size)
      size =
          findSplit(value.getFormula(), index, loop.getEnd(), facts,
                    [&](Symbol symbol) { return !varying.contains(symbol); });
  });
  if (!size)
    return false;

  Symbol fast = symbols.next("i");
  substituteInBody(loop, index, Dim::get(index) * size + Dim::get(fast));
  loop.setEndAttr(facts.simplify(floorDiv(loop.getEnd(), size)));
  OpBuilder b(loop.getContext());
  auto inner = b.create<ForOp>(loop.getLoc(), fast, loop.getBegin(), size,
                               ValueRange(), LoopKind::Parallel);
  inner.getRegion().takeBody(loop.getRegion());
  b.createBlock(&loop.getRegion());
  b.insert(inner);
  b.create<dim::YieldOp>(loop.getLoc());
  simplifyBody(loop, facts);
  return true;
}

/// States a bound on the index of `outer` as one on `outer * extent + inner`,
/// as far as that can be done.
static Cond restate(Cond cond, ForOp outer, ForOp inner) {
  if (cond.getKind() == Cond::Kind::And) {
    Cond all = Cond::get(cond.getContext(), true);
    for (Cond part : cond.getOperands())
      all = all & restate(part, outer, inner);
    return all;
  }
  if (cond.getKind() != Cond::Kind::NonNegative || cond.uses(inner.getSymbol()))
    return cond;
  Dim stride = cond.getDim().getStride(outer.getSymbol()),
      fast = Dim::get(inner.getSymbol());
  if (!stride || !(stride.is(1) || stride.is(-1)))
    return cond;
  return ge(cond.getDim() * inner.getEnd() +
                (stride.is(1) ? fast : inner.getEnd() - 1 - fast),
            0);
}

/// Whether every use of the two indices is of `outer * extent + inner`.
static bool walksAsOne(ForOp outer, ForOp inner) {
  // Longer rows fill their vectors, and share a test among them.
  constexpr int64_t shortRow = 16;
  Symbol slow = outer.getSymbol(), fast = inner.getSymbol();
  if (!outer.getBegin().is(0) || !inner.getBegin().is(0) ||
      inner.getEnd().uses(slow))
    return false;
  Dim whole = Dim::get(slow) * inner.getEnd() + Dim::get(fast);
  auto check = [&](Operation *op) {
    if (auto value = dyn_cast<dim::ValueOp>(op)) {
      Dim formula = value.getFormula();
      return formula.substitute(slow, whole * 0).substitute(fast, whole) ==
             formula;
    }
    if (auto test = dyn_cast<dim::TestOp>(op);
        test && inner.getEnd().getConstant().value_or(shortRow) < shortRow) {
      Cond cond = restate(test.getCondition(), outer, inner);
      auto merged = [&](Symbol s) {
        return s == slow ? whole * 0 : s == fast ? whole : Dim();
      };
      return cond.substitute(merged) == cond;
    }
    SymbolSet used;
    collectOwnSymbols(op, used);
    return !used.contains(slow) && !used.contains(fast);
  };
  return !containsOp(*inner.getBody(), std::not_fn(check));
}

/// Makes `outer` run the body of `inner`, and all its turns.
static void merge(ForOp outer, ForOp inner) {
  inner.walk([&](dim::TestOp test) {
    test.setConditionAttr(restate(test.getCondition(), outer, inner));
  });
  substituteInBody(inner, outer.getSymbol(), outer.getBegin());
  outer.setSymbolAttr(inner.getSymbol());
  outer.setEndAttr(outer.getEnd() * inner.getEnd());
  Region body;
  body.takeBody(inner.getRegion());
  outer.getRegion().takeBody(body);
}

/// The reduction whose result is all that `loop` combines, by the same
/// function.
static ForOp getNestedReduction(ForOp loop) {
  auto getCombiner = [](ForOp reduction) {
    return reduction.getKind() == LoopKind::Reduction &&
                   reduction.getNumResults() == 1
               ? reduction.getBody()
                     ->back()
                     .getOperand(0)
                     .getDefiningOp<graph::ElementwiseOp>()
               : nullptr;
  };
  graph::ElementwiseOp combiner = getCombiner(loop);
  auto inner =
      combiner ? combiner.getInputs().back().getDefiningOp<ForOp>() : nullptr;
  if (!inner || inner->getParentOp() != loop || !getCombiner(inner) ||
      getCombiner(inner).getFn() != combiner.getFn())
    return {};
  bool standsAlone =
      llvm::all_of(loop.getBody()->without_terminator(), [&](Operation &op) {
        return &op == inner || &op == combiner ||
               (&op == inner.getInits()[0].getDefiningOp() && op.hasOneUse() &&
                isa<graph::ScalarOp>(op));
      });
  return standsAlone ? inner : nullptr;
}

static void shapeNest(ForOp outermost) {
  SmallVector<ForOp> nest;
  auto mergeNest = [&] {
    nest = {outermost};
    while (ForOp child = getPerfectChild(nest.back())) {
      if (walksAsOne(nest.back(), child))
        merge(nest.back(), child);
      else
        nest.push_back(child);
    }
  };
  mergeNest();
  for (size_t i = chooseLaneLoop(nest); i + 1 < nest.size(); ++i)
    swapIndices(nest[i], nest[i + 1]);
  mergeNest();
}

namespace {

struct ShapeLoopsPass : ingot::impl::ShapeLoopsBase<ShapeLoopsPass> {
  void runOnOperation() override {
    Block *entry = kernel::getEntry(getOperation());
    if (!entry)
      return;
    SymbolSource symbols(getOperation());
    Facts facts;
    walkWithFacts(*entry, facts, [&](Operation *op) {
      // A split may leave a division by a further factor.
      constexpr int mostSplits = 4;
      auto loop = dyn_cast<ForOp>(op);
      if (loop && loop.getKind() == LoopKind::Parallel)
        for (int i = 0; i < mostSplits && split(loop, facts, symbols);)
          ++i;
      return true;
    });

    entry->walk<WalkOrder::PreOrder>([](ForOp loop) {
      while (ForOp inner = getNestedReduction(loop)) {
        if (!walksAsOne(loop, inner))
          break;
        merge(loop, inner);
      }
    });
    entry->walk<WalkOrder::PreOrder>([](ForOp loop) {
      if (startsNest(loop))
        shapeNest(loop);
    });
  }
};

} // namespace
