//===- RemoveDeadCode.cpp - Keep only what an output depends on -----------===//
//
// Upstream's elimination follows SSA values alone. Work here is also needed
// through symbols and through cells, and a loop's state may feed only itself.
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/Passes.h"
#include "dialects/Dim/Symbols.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Iterators.h"

namespace ingot {
#define GEN_PASS_DEF_REMOVEDEADCODE
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

namespace {

class Liveness {
public:
  explicit Liveness(func::FuncOp function) {
    function.walk([&](dim::BindOp op) { binds[op.getSymbol()].push_back(op); });
    live.insert(function);
    markEffects(function.getBody());
    while (!pending.empty())
      markNeeds(pending.pop_back_val());
  }

  bool isLive(Operation *op) const { return live.contains(op); }

private:
  void mark(Operation *op) {
    if (op && live.insert(op).second)
      pending.push_back(op);
  }
  void markEffects(Region &region);
  void markWriters(Value cell);
  void markNeeds(Operation *op);

  DenseMap<Symbol, SmallVector<Operation *, 1>> binds;
  DenseSet<Operation *> live;
  SmallVector<Operation *> pending;
};

} // namespace

/// Marks what is needed for its own sake, whenever `region` runs.
void Liveness::markEffects(Region &region) {
  for (Operation &op : region.getOps()) {
    if (isa<dim::ForOp, scf::IfOp>(op)) {
      for (Region &nested : op.getRegions())
        markEffects(nested);
    } else if (isa<func::ReturnOp>(op) ||
               (!isMemoryEffectFree(&op) &&
                !isa<AssignOp, CellOp, ReadOp, SnapshotOp, WriteOp,
                     dim::BindOp>(op))) {
      mark(&op);
    }
  }
}

void Liveness::markWriters(Value cell) {
  for (Operation *user : cell.getUsers())
    if (isa<AssignOp, WriteOp>(user))
      mark(user);
}

void Liveness::markNeeds(Operation *op) {
  mark(op->getParentOp());
  for (Value operand : op->getOperands())
    mark(operand.getDefiningOp());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      mark(block.getTerminator());

  if (isa<CellOp, StateOp>(op))
    markWriters(op->getResult(0));
  if (isa<GenerateOp, UpdateOp>(op)) {
    markEffects(op->getRegion(0));
    for (Value cell : op->getRegion(0).getArguments())
      markWriters(cell);
  }

  if (binds.empty())
    return;
  SymbolSet symbols;
  collectOwnSymbols(op, symbols);
  for (Symbol symbol : symbols) {
    for (Operation *bind : binds.lookup(symbol))
      mark(bind);
    binds.erase(symbol);
  }
}

namespace {

struct RemoveDeadCodePass
    : ingot::impl::RemoveDeadCodeBase<RemoveDeadCodePass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      Liveness liveness(function);
      function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
        if (!liveness.isLive(op))
          op->erase();
      });
    }
  }
};

} // namespace
