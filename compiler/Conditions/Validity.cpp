//===- Validity.cpp - For which inputs a model is valid -------------------===//

#include "compiler/Conditions/Validity.h"

#include "dialects/Dim/Periodic.h"
#include "dialects/Kernel/KernelOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace ingot;

std::string Condition::getNode() const {
  auto name = origin->getLoc()->findInstanceOf<NameLoc>();
  return name ? name.getName().str() : "the model";
}

void ingot::setBounds(dim::ParameterOp parameter, const DimField &dimension) {
  auto toDim = [&](std::optional<int64_t> bound) {
    return bound ? Dim::get(parameter.getContext(), *bound) : Dim();
  };
  parameter.setLowerAttr(toDim(dimension.lower));
  parameter.setUpperAttr(toDim(dimension.upper));
}

bool ingot::isPlanned(dim::RequireOp op) {
  return isa<func::FuncOp>(op->getParentOp()) &&
         op.getCondition().usesOnly(followsFromDimensions);
}

static void appendParts(SmallVectorImpl<Condition> &list, Cond cond,
                        const Condition &source) {
  for (Cond part :
       cond.getKind() == Cond::Kind::And ? cond.getOperands() : ArrayRef(cond))
    if (!part.isTrue())
      list.push_back({part, source.origin, source.action});
}

/// Adds what is new in `step` to `list` and to `facts`. Returns false on a
/// contradiction.
static bool addStep(const Condition &step, Facts &facts,
                    SmallVectorImpl<Condition> &list) {
  if (facts.proves(step.cond))
    return true;
  Cond cond = facts.simplify(step.cond);
  appendParts(list, cond.isFalse() ? step.cond : cond, step);
  return facts.assume(cond);
}

/// Shortens or drops each condition, given the others as they then stand.
static SmallVector<Condition> removeRepeats(ArrayRef<Condition> steps,
                                            Facts &premises) {
  // The work is quadratic, and nobody reads a list as long as this.
  constexpr size_t mostWorthShortening = 32;
  SmallVector<Condition> shortened(steps), kept;
  if (steps.size() > mostWorthShortening)
    return shortened;
  for (Condition &condition : shortened) {
    Facts::Scope scope(premises);
    for (const Condition &other : shortened)
      if (&other != &condition)
        premises.assume(other.cond);
    Cond plain = premises.proves(condition.cond)
                     ? Cond::get(condition.cond.getContext(), true)
                     : premises.simplify(condition.cond);
    if (!plain.isFalse() && plain.str().size() < condition.cond.str().size())
      condition.cond = plain;
  }
  for (const Condition &condition : shortened)
    appendParts(kept, condition.cond, condition);
  return kept;
}

/// Each level of a U-Net needs one more bit of a size to be 0; together they
/// need `H % 16 == 0`. That goes by the first of the nodes.
static void mergeRemainders(SmallVectorImpl<Condition> &conditions,
                            Symbol dimension) {
  constexpr int64_t maxPeriod = 4096;
  auto isPeriodic = [&](const Condition &condition) {
    return condition.cond.uses(dimension) &&
           findPeriod(condition.cond, maxPeriod);
  };
  Cond all = Cond::get(dimension.getContext(), true);
  for (const Condition &condition : conditions)
    if (isPeriodic(condition))
      all = all & condition.cond;
  Cond merged = describeByRemainder(all, maxPeriod);
  if (!merged || merged.isFalse() || merged.str().size() >= all.str().size())
    return;
  Condition *first = llvm::find_if(conditions, isPeriodic);
  conditions.erase(std::remove_if(first + 1, conditions.end(), isPeriodic),
                   conditions.end());
  first->cond = merged;
}

/// Such as that an index is in range, which says nothing of shapes.
static bool checksOneElement(dim::RequireOp op) {
  return op->getParentOfType<graph::GenerateOp>() ||
         op->getParentOfType<graph::UpdateOp>();
}

/// Whether the conditions can all hold, as far as the facts can tell.
static bool admits(Facts &facts, ArrayRef<Condition> conditions) {
  Facts::Scope scope(facts);
  return llvm::all_of(conditions, [&](const Condition &condition) {
    return facts.assume(condition.cond);
  });
}

/// Drops the steps without which `last` is impossible all the same. Each is
/// judged by what its node asks, which `planned` holds.
static SmallVector<Condition> findConflict(ArrayRef<Condition> steps,
                                           ArrayRef<Condition> planned,
                                           const Condition &last,
                                           Facts &premises) {
  SmallVector<Condition> needed(steps);
  for (size_t i = needed.size(); i-- > 0;) {
    DenseSet<Operation *> kept = {last.origin};
    for (const Condition &step : needed)
      if (&step != &needed[i])
        kept.insert(step.origin);
    if (!admits(premises, llvm::filter_to_vector(planned, [&](auto &other) {
                  return kept.contains(other.origin);
                })))
      needed.erase(needed.begin() + i);
  }
  return needed;
}

/// Assumes that each of the dimensions is not 0, if the conditions allow that.
static void assumeFilled(Validity &validity, ArrayRef<Symbol> dimensions,
                         ArrayRef<Condition> planned) {
  Facts trial = validity.premises;
  auto isFilled = [&](Symbol s) { return trial.assume(ge(Dim::get(s), 1)); };
  if (llvm::all_of(dimensions, isFilled) && admits(trial, planned)) {
    validity.premises = trial;
  } else if (size_t half = dimensions.size() / 2) {
    assumeFilled(validity, dimensions.take_front(half), planned);
    assumeFilled(validity, dimensions.drop_front(half), planned);
  } else if (!validity.premises.proves(le(Dim::get(dimensions[0]), 0))) {
    validity.empty.push_back(dimensions[0]);
  }
}

Validity::Validity(ModuleOp module) : names(module) {
  // Reasoning through names words a condition better, and takes far longer.
  constexpr size_t mostSpelledNames = 2;
  bool spellsFirst = names.getAll().size() <= mostSpelledNames;

  Block &entry = *kernel::getEntry(module);
  for (auto parameter : entry.getOps<dim::ParameterOp>()) {
    dimensions.push_back(parameter.getSymbol());
    learnFrom(parameter, premises);
  }
  for (auto [name, formula] : names.getAll())
    if (!spellsFirst && followsFromDimensions(name))
      premises.define(name, formula);

  SmallVector<Condition> planned, formats;
  DenseSet<Location> deferredNodes;
  entry.walk([&](dim::RequireOp op) {
    Condition condition{op.getCondition(), op, {op.getMessage().str(), {}}};
    for (Dim size : op.getValues())
      condition.action.values.push_back(names.spellOut(size));
    if (spellsFirst)
      condition.cond = names.spellOut(condition.cond);
    if (isPlanned(op))
      (op.getLimit() ? formats : planned).push_back(condition);
    else if (!op.getLimit() && !checksOneElement(op) &&
             deferredNodes.insert(op.getLoc()).second)
      deferred.push_back(condition);
  });
  if (admits(premises, planned))
    assumeFilled(*this, dimensions, planned);

  facts = premises;
  for (const Condition &condition : planned) {
    if (addStep(condition, facts, steps))
      continue;
    contradiction = condition;
    llvm::erase_if(steps, [&](const Condition &step) {
      return step.origin == condition.origin;
    });
    conditions = findConflict(steps, planned, condition, premises);
    return;
  }
  conditions = spellsFirst ? removeRepeats(steps, premises) : steps;
  for (Symbol dimension : dimensions)
    mergeRemainders(conditions, dimension);
  Facts withLimits = facts;
  for (const Condition &condition : formats)
    addStep(condition, withLimits, limits);
  limits = removeRepeats(limits, facts);
  for (Condition &condition : llvm::concat<Condition>(conditions, limits))
    condition.cond = names.spellOut(condition.cond);
}

std::optional<int64_t> Validity::getOnlySize(Symbol dimension) const {
  return facts.simplify(Dim::get(dimension)).getConstant();
}
