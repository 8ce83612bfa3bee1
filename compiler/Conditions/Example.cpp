//===- Example.cpp - A search for dimensions that are valid ---------------===//

#include "compiler/Conditions/Validity.h"

using namespace ingot;

namespace {

/// Fixes one dimension after the other. The facts narrow the ranges of those
/// that remain, and plain evaluation has the last word.
class Search {
public:
  explicit Search(const Validity &validity)
      : validity(validity), facts(validity.facts) {
    for (const Condition &step : validity.steps)
      step.cond.collectSymbols(constrained);
    for (auto [name, formula] : llvm::reverse(validity.names.getAll()))
      if (constrained.contains(name))
        formula.collectSymbols(constrained);
  }

  Example run() {
    // Most models take the least of each size, which needs no reasoning to see.
    for (Symbol dimension : validity.dimensions)
      sizes.push_back(std::max<int64_t>(
          facts.getRange(Dim::get(dimension)).lower.value_or(0), 0));
    if (judge() == true)
      return {sizes, false};
    sizes.clear();
    // A narrow search first, or a poor early choice would take all the work.
    for (int64_t limit : {4, 64, 4096}) {
      width = limit;
      skippedSome = false;
      if (extend())
        return {sizes, false};
      if (!skippedSome)
        return {std::nullopt, true};
    }
    return {};
  }

private:
  /// Whether a condition is false, or no size is missing and all are true.
  std::optional<bool> judge() const {
    DenseMap<Symbol, std::optional<int64_t>> values;
    auto valueOf = [&](Symbol symbol) { return values.lookup(symbol); };
    for (auto [dimension, size] : llvm::zip(validity.dimensions, sizes))
      values[dimension] = size;
    for (auto [name, formula] : validity.names.getAll())
      values.try_emplace(name, formula.evaluate(valueOf));
    bool allHold = sizes.size() == validity.dimensions.size();
    for (const Condition &step : validity.steps) {
      std::optional<bool> holds = step.cond.evaluate(valueOf);
      if (holds == false)
        return false;
      allHold &= holds.has_value();
    }
    return allHold ? std::optional(true) : std::nullopt;
  }

  bool extend() {
    if (std::optional<bool> verdict = judge())
      return *verdict;
    if (sizes.size() == validity.dimensions.size())
      return false;
    Symbol symbol = validity.dimensions[sizes.size()];
    Dim dimension = Dim::get(symbol);
    Interval range = facts.getRange(dimension);
    int64_t first = std::max<int64_t>(range.lower.value_or(0), 0);
    int64_t span = range.upper.value_or(INT64_MAX) - first;
    if (!constrained.contains(symbol))
      span = 0;
    for (int64_t offset = 0; offset <= span; ++offset) {
      if (offset == width || triesLeft == 0) {
        skippedSome = true;
        break;
      }
      --triesLeft;
      Facts::Scope scope(facts);
      sizes.push_back(first + offset);
      if (judge() != false && facts.assume(eq(dimension, sizes.back())) &&
          extend())
        return true;
      sizes.pop_back();
    }
    return false;
  }

  const Validity &validity;
  Facts facts;
  SymbolSet constrained;
  SmallVector<int64_t> sizes;
  int64_t width = 0, triesLeft = 5000;
  bool skippedSome = false;
};

} // namespace

Example ingot::findExample(const Validity &validity) {
  if (validity.contradiction)
    return {std::nullopt, true};
  return Search(validity).run();
}
