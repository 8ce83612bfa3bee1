//===- HoistChoices.cpp - Choose a row once -------------------------------===//
//
// A gather looks up where a row comes from, and a concatenation tests it. Once
// that is done before the inner loop, the loop is a plain copy.
//
//===----------------------------------------------------------------------===//

#include "compiler/Schedule/Loops/Loops.h"
#include "compiler/Schedule/Passes.h"
#include "dialects/ContainsOp.h"
#include "dialects/Dim/Symbols.h"
#include "dialects/Graph/GraphOps.h"

namespace ingot {
#define GEN_PASS_DEF_HOISTCHOICES
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using dim::ForOp;

/// Bounds the copies of one loop.
constexpr int64_t mostBranches = 7;

/// The operations of the body that give the same in every turn, up to the last
/// one that binds or checks an index.
static SmallVector<Operation *> findFixedLookups(ForOp loop) {
  SymbolSet varying;
  varying.insert(loop.getSymbol());
  DenseSet<Value> written;
  loop.walk([&](memref::StoreOp store) { written.insert(store.getMemref()); });

  llvm::SetVector<Operation *> fixed;
  size_t wanted = 0;
  for (Operation &op : loop.getBody()->without_terminator()) {
    SymbolSet used;
    collectOwnSymbols(&op, used);
    auto isFixed = [&](Value operand) {
      return !written.contains(operand) &&
             (!loop.getRegion().isAncestor(operand.getParentRegion()) ||
              fixed.contains(operand.getDefiningOp()));
    };
    if (isa<dim::BindOp, dim::RequireOp, dim::TestOp, dim::ValueOp,
            graph::ElementwiseOp, graph::ScalarOp, memref::LoadOp>(op) &&
        llvm::none_of(used, [&](Symbol s) { return varying.contains(s); }) &&
        llvm::all_of(op.getOperands(), isFixed)) {
      fixed.insert(&op);
      wanted = isa<dim::BindOp, dim::RequireOp>(op) ? fixed.size() : wanted;
    } else if (isa<dim::RequireOp>(op)) {
      // What follows may rely on it.
      break;
    } else {
      varying.insert_range(getBoundSymbols(&op));
    }
  }
  return llvm::to_vector(fixed.getArrayRef().take_front(wanted));
}

static scf::IfOp buildBranch(ForOp before, Cond condition, bool hasElse) {
  ImplicitLocOpBuilder b(before.getLoc(), before);
  return b.create<scf::IfOp>(b.create<dim::TestOp>(b.getI1Type(), condition),
                             hasElse);
}

static void hoistLookups(ForOp loop, const Facts &facts) {
  SmallVector<Operation *> fixed = findFixedLookups(loop);
  // A loop without turns reads nothing.
  if (Cond turns = lt(loop.getBegin(), loop.getEnd());
      !fixed.empty() && !facts.proves(turns))
    loop->moveBefore(buildBranch(loop, turns, /*hasElse=*/false).thenYield());
  for (Operation *op : fixed)
    op->moveBefore(loop);
}

static bool isChosenCopy(ForOp loop) {
  int64_t branches = 0;
  return !containsOp(*loop.getBody(), [&](Operation *op) {
    branches += isa<scf::IfOp>(op);
    return branches > mostBranches ||
           !isa<dim::TestOp, dim::ValueOp, dim::YieldOp, graph::ScalarOp,
                memref::LoadOp, memref::StoreOp, scf::IfOp, scf::YieldOp>(op);
  });
}

static void hoistBranches(ForOp loop, Facts &facts) {
  for (auto inner : loop.getBody()->getOps<scf::IfOp>()) {
    auto test = inner.getCondition().getDefiningOp<dim::TestOp>();
    if (!test || !loop->isAncestor(test) ||
        test.getCondition().uses(loop.getSymbol()))
      continue;
    Cond condition = test.getCondition();
    scf::IfOp outer = buildBranch(loop, condition, /*hasElse=*/true);
    for (bool isTaken : {true, false}) {
      test.setConditionAttr(Cond::get(loop.getContext(), isTaken));
      auto side =
          cast<ForOp>(OpBuilder(isTaken ? outer.thenYield() : outer.elseYield())
                          .clone(*loop));
      Facts::Scope scope(facts);
      facts.assume(isTaken ? condition : ~condition);
      decideBranches(side, facts);
      hoistBranches(side, facts);
    }
    return loop.erase();
  }
}

namespace {

struct HoistChoicesPass : ingot::impl::HoistChoicesBase<HoistChoicesPass> {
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
      hoistLookups(loop, facts);
      if (isChosenCopy(loop))
        hoistBranches(loop, facts);
      return false;
    });
  }
};

} // namespace
