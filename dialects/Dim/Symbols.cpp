//===- Symbols.cpp - Symbols throughout the IR ----------------------------===//

#include "dialects/Dim/Symbols.h"

#include "dialects/Dim/Definitions.h"
#include "dialects/Dim/DimOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "llvm/ADT/StringExtras.h"

#include <limits>

using namespace ingot;

SymbolSource::SymbolSource(Operation *root) : context(root->getContext()) {
  root->walk([&](Operation *op) {
    for (Symbol symbol : getBoundSymbols(op)) {
      uint64_t number = 0;
      if (llvm::to_integer(symbol.getValue().rsplit('.').second, number, 10))
        counter = std::max(counter, number + 1);
    }
  });
}

Symbol SymbolSource::next(StringRef stem) {
  return Symbol::get(context, stem.split('.').first + "." + Twine(counter++));
}

bool ingot::hasStem(Symbol symbol, StringRef stem) {
  auto [own, number] = symbol.getValue().split('.');
  return own == stem && !number.empty() && llvm::isDigit(number.front());
}

Dim ingot::getDefinition(Operation *op) {
  auto bind = dyn_cast<dim::BindOp>(op);
  if (!bind || !(hasStem(bind.getSymbol(), sizeStem) ||
                 hasStem(bind.getSymbol(), localSizeStem)))
    return {};
  auto value = bind.getValue().getDefiningOp<dim::ValueOp>();
  return value ? value.getFormula() : Dim();
}

// Binders of any dialect hold their symbols in an attribute of one of two
// names.
SmallVector<Symbol, 4> ingot::getBoundSymbols(Operation *op) {
  if (auto symbol = op->getAttrOfType<Symbol>("symbol"))
    return {symbol};
  if (auto symbols = op->getAttrOfType<ArrayAttr>("symbols"))
    return llvm::to_vector<4>(symbols.getAsRange<Symbol>());
  return {};
}

void ingot::collectOwnSymbols(Operation *op, SymbolSet &symbols) {
  AttrTypeWalker walker;
  auto collect = [&](auto formula) {
    formula.collectSymbols(symbols);
    return WalkResult::skip();
  };
  walker.addWalk([&](Dim dim) { return collect(dim); });
  walker.addWalk([&](Cond cond) { return collect(cond); });
  walker.walk<WalkOrder::PreOrder>(op->getAttrDictionary());
  for (Type type : op->getResultTypes())
    walker.walk<WalkOrder::PreOrder>(type);
}

SymbolSet ingot::getFreeSymbols(Operation *root) {
  SymbolSet used;
  DenseSet<Symbol> bound;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    collectOwnSymbols(op, used);
    bound.insert_range(getBoundSymbols(op));
  });
  used.remove_if([&](Symbol symbol) { return bound.contains(symbol); });
  return used;
}

void ingot::rewriteFormulas(Operation *root, function_ref<Dim(Dim)> onDim,
                            function_ref<Cond(Cond)> onCond) {
  using Replacement = std::optional<std::pair<Attribute, WalkResult>>;
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](Dim dim) -> Replacement {
    return {{onDim(dim), WalkResult::skip()}};
  });
  replacer.addReplacement([&](Cond cond) -> Replacement {
    return {{onCond(cond), WalkResult::skip()}};
  });
  replacer.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

void ingot::substituteSymbols(Operation *root, Substitution replacement) {
  rewriteFormulas(
      root, [&](Dim dim) { return dim.substitute(replacement); },
      [&](Cond cond) { return cond.substitute(replacement); });
}

void ingot::learnFrom(Operation *op, Facts &facts) {
  if (auto parameter = dyn_cast<dim::ParameterOp>(op)) {
    Dim zero = Dim::get(op->getContext(), 0);
    Dim largest = zero + std::numeric_limits<int64_t>::max();
    facts.declare(parameter.getSymbol(), parameter.getLower().value_or(zero),
                  parameter.getUpper().value_or(largest));
  } else if (auto bind = dyn_cast<dim::BindOp>(op)) {
    if (Dim formula = getDefinition(bind))
      facts.define(bind.getSymbol(), formula);
    facts.declare(bind.getSymbol(), bind.getLowerAttr(), bind.getUpperAttr());
  } else if (auto require = dyn_cast<dim::RequireOp>(op)) {
    // The range of a number format would pass for a bound to plan memory at.
    if (!require.getLimit() ||
        require.getCondition().usesOnly(followsFromDimensions))
      facts.assume(require.getCondition());
  }
}

void ingot::learnOnEntry(Region &region, Facts &facts) {
  Operation *op = region.getParentOp();
  if (auto loop = dyn_cast<dim::ForOp>(op)) {
    facts.declare(loop.getSymbol(), loop.getBegin(), loop.getEnd() - 1);
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    if (auto test = branch.getCondition().getDefiningOp<dim::TestOp>())
      facts.assume(&region == &branch.getThenRegion() ? test.getCondition()
                                                      : ~test.getCondition());
  }
}

void ingot::walkWithFacts(Block &block, Facts &facts,
                          function_ref<bool(Operation *)> visit) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!visit(&op))
      continue;
    learnFrom(&op, facts);
    for (Region &region : op.getRegions()) {
      if (region.empty())
        continue;
      Facts::Scope scope(facts);
      learnOnEntry(region, facts);
      walkWithFacts(region.front(), facts, visit);
    }
  }
}

Facts ingot::getDimensionFacts(Block &entry) {
  Facts facts;
  // These wait, as a condition on the parameters may make a name needless.
  SmallVector<Operation *> onNames;
  bool waits = listBroadcasts(entry).size() <= mostSplitBroadcasts;
  for (Operation &op : entry) {
    auto require = dyn_cast<dim::RequireOp>(op);
    auto bind = dyn_cast<dim::BindOp>(op);
    if (isa<dim::ParameterOp>(op) ||
        (require && require.getCondition().usesOnly(isParameter)) ||
        (bind && !waits && followsFromDimensions(bind.getSymbol())))
      learnFrom(&op, facts);
    else if (require ? require.getCondition().usesOnly(followsFromDimensions)
                     : bind && followsFromDimensions(bind.getSymbol()))
      onNames.push_back(&op);
  }
  for (Operation *op : onNames)
    learnFrom(op, facts);
  return facts;
}

Facts ingot::getEntryFacts(Block &entry) {
  Facts facts = getDimensionFacts(entry);
  for (auto bind : entry.getOps<dim::BindOp>()) {
    // That the range is not empty is known only once the bind is reached.
    Dim lower = bind.getLowerAttr(), upper = bind.getUpperAttr();
    if (lower && upper && !facts.proves(le(lower, upper)))
      upper = {};
    facts.declare(bind.getSymbol(), lower, upper);
  }
  return facts;
}

static LogicalResult verifySymbolsIn(Operation *op, SymbolSet &visible) {
  SymbolSet used;
  collectOwnSymbols(op, used);
  for (Symbol symbol : used)
    if (!visible.contains(symbol))
      return op->emitOpError("uses the unbound symbol ") << symbol;

  size_t outside = visible.size();
  for (Symbol symbol : getBoundSymbols(op))
    if (!visible.insert(symbol))
      return op->emitOpError("binds ") << symbol << " again";
  if (op->getNumRegions() == 0)
    return success();

  auto forgetAfter = [&](size_t count) {
    while (visible.size() > count)
      visible.pop_back();
  };
  size_t inside = visible.size();
  for (Region &region : op->getRegions()) {
    for (Operation &nested : region.getOps())
      if (failed(verifySymbolsIn(&nested, visible)))
        return failure();
    forgetAfter(inside);
  }
  forgetAfter(outside);
  return success();
}

LogicalResult ingot::verifySymbols(Operation *root) {
  SymbolSet visible;
  return verifySymbolsIn(root, visible);
}
