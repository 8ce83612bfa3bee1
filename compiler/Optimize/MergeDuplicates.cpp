//===- MergeDuplicates.cpp - Compute each tensor once ---------------------===//
//
// Upstream's elimination of common subexpressions compares regions literally,
// and no two regions here name their indices alike. So they get standard names
// while it runs.
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/Passes.h"
#include "dialects/Dim/Symbols.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace ingot {
#define GEN_PASS_DEF_MERGEDUPLICATES
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

using Renaming = DenseMap<Symbol, Symbol>;

static void rename(Operation *root, const Renaming &names) {
  substituteSymbols(root, [&](Symbol symbol) {
    Symbol name = names.lookup(symbol);
    return name ? Dim::get(name) : Dim();
  });
  root->walk([&](Operation *op) {
    SmallVector<Attribute> bound;
    for (Symbol symbol : getBoundSymbols(op))
      bound.push_back(names.at(symbol));
    if (auto generate = dyn_cast<GenerateOp>(op))
      generate.setSymbolsAttr(ArrayAttr::get(op->getContext(), bound));
    else if (!bound.empty())
      op->setAttr("symbol", bound.front());
  });
}

/// Numbers the symbols that `root` binds, and gives the way back.
static Renaming standardizeSymbols(Operation *root) {
  Renaming names, inverse;
  root->walk([&](Operation *op) {
    for (Symbol symbol : getBoundSymbols(op)) {
      Symbol name =
          Symbol::get(op->getContext(), ".local" + Twine(names.size()));
      if (names.try_emplace(symbol, name).second)
        inverse[name] = symbol;
    }
  });
  rename(root, names);
  return inverse;
}

namespace {

struct MergeDuplicatesPass
    : ingot::impl::MergeDuplicatesBase<MergeDuplicatesPass> {
  void runOnOperation() override {
    DenseMap<Operation *, Renaming> originals;
    getOperation().walk([&](Operation *op) {
      if (isa<GenerateOp, UpdateOp>(op))
        originals[op] = standardizeSymbols(op);
    });
    IRRewriter rewriter(&getContext());
    eliminateCommonSubExpressions(rewriter, getAnalysis<DominanceInfo>(),
                                  getOperation());
    getOperation().walk([&](Operation *op) {
      if (isa<GenerateOp, UpdateOp>(op))
        rename(op, originals.at(op));
    });
  }
};

} // namespace
