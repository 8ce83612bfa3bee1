//===- Bounds.cpp - Constant and symbolic bounds of a formula -------------===//

#include "dialects/Dim/Reasoner.h"

using namespace ingot;
using namespace ingot::detail;

//===----------------------------------------------------------------------===//
// Intervals
//===----------------------------------------------------------------------===//

static constexpr Wide infinity = Bounds::infinity;

static Bounds add(Bounds a, Bounds b) {
  auto sum = [](Wide x, Wide y, Wide absorbing) {
    if (x == absorbing || y == absorbing)
      return absorbing;
    return std::clamp(x + y, -infinity, infinity);
  };
  return {sum(a.lower, b.lower, -infinity), sum(a.upper, b.upper, infinity)};
}

static Wide multiply(Wide a, Wide b) {
  if (fitsInt64(a) && fitsInt64(b))
    return std::clamp(a * b, -infinity, infinity);
  if (a == 0 || b == 0)
    return 0;
  if ((a < 0 ? -a : a) > infinity / (b < 0 ? -b : b))
    return (a < 0) == (b < 0) ? infinity : -infinity;
  return a * b;
}

static Bounds multiply(Bounds a, Bounds b) {
  auto [lower, upper] =
      std::minmax({multiply(a.lower, b.lower), multiply(a.lower, b.upper),
                   multiply(a.upper, b.lower), multiply(a.upper, b.upper)});
  return {lower, upper};
}

static Bounds intersect(Bounds a, Bounds b) {
  return {std::max(a.lower, b.lower), std::min(a.upper, b.upper)};
}

static Bounds unite(Bounds a, Bounds b) {
  return {std::min(a.lower, b.lower), std::max(a.upper, b.upper)};
}

static Bounds divideRanges(Bounds a, Bounds b) {
  if (b.lower < 0 || b.upper < b.lower)
    return {};
  Wide least = std::max<Wide>(b.lower, 1), most = std::max<Wide>(b.upper, 1);
  Bounds result;
  if (a.lower > -infinity)
    result.lower = divideDown(a.lower, a.lower < 0 ? least : most);
  if (a.upper < infinity)
    result.upper = divideDown(a.upper, a.upper < 0 ? most : least);
  if (most == infinity)
    result = {std::min<Wide>(result.lower, 0),
              std::max<Wide>(result.upper, -1)};
  return b.lower == 0 ? unite(result, {0, 0}) : result;
}

Bounds Reasoner::getStructuralRange(Atom atom) {
  ArrayRef<Dim> operands = atom.getOperands();
  if (operands.empty())
    return {};
  Bounds result = getRange(operands.front());
  for (Dim operand : operands.drop_front()) {
    Bounds next = getRange(operand);
    Bounds inner = intersect(result, next), outer = unite(result, next);
    if (atom.getKind() == Atom::Kind::FloorDiv)
      result = divideRanges(result, next);
    else if (atom.getKind() == Atom::Kind::Min)
      result = {outer.lower, inner.upper};
    else if (atom.getKind() == Atom::Kind::Max)
      result = {inner.lower, outer.upper};
    else
      result = outer;
  }
  return result;
}

Bounds Reasoner::getRange(Atom atom) {
  const AtomFacts &facts = lookup(atom);
  if (atom.getSymbol() && facts.inequalities.empty())
    return facts.range;
  // The entry made here ends any cycle.
  if (auto [entry, isNew] = cache.ranges.try_emplace(atom, facts.range); !isNew)
    return entry->second;
  Bounds range = intersect(facts.range, getStructuralRange(atom));
  for (Dim fact : facts.inequalities) {
    auto [scale, rest] = divide(fact, atom);
    std::optional<int64_t> factor = scale.getConstant();
    Wide slack = factor ? getRange(rest).upper : infinity;
    if (slack == infinity)
      continue;
    if (*factor > 0)
      range.lower = std::max(range.lower, -divideDown(slack, *factor));
    else
      range.upper = std::min(range.upper, divideDown(slack, -*factor));
  }
  cache.ranges[atom] = range;
  return range;
}

Bounds Reasoner::getRangeByTerms(Dim dim) {
  if (dim.overflows())
    return {};
  Bounds sum{dim.getConstantTerm(), dim.getConstantTerm()};
  for (const Term &term : dim.getTerms()) {
    Bounds product{term.coefficient, term.coefficient};
    for (Atom factor : term.factors)
      product = multiply(product, getRange(factor));
    sum = add(sum, product);
  }
  return sum;
}

Bounds Reasoner::getRange(Dim dim) {
  Bounds range = getRangeByTerms(dim);
  std::optional<Remainder> match = matchRemainder(dim);
  if (!match)
    return range;
  Bounds divisor = getRange(match->divisor);
  if (divisor.lower < 1)
    return range;
  Bounds remainder{0, add(divisor, {-1, -1}).upper};
  return intersect(range, add(multiply(getRange(match->scale), remainder),
                              getRange(match->rest)));
}

//===----------------------------------------------------------------------===//
// Symbolic bounds
//===----------------------------------------------------------------------===//

Dim Reasoner::getBound(Dim dim, bool upper,
                       function_ref<bool(Symbol)> eliminate) {
  if (dim.overflows())
    return {};
  auto mustGo = [&](Attribute formula) {
    return llvm::any_of(getSymbols(formula), eliminate);
  };
  if (!mustGo(dim))
    return dim;
  if (std::optional<Remainder> match = matchRemainder(dim);
      match && mustGo(match->dividend) && isPositive(match->divisor)) {
    Dim reach = match->scale * (match->divisor - 1);
    if (isNonNegative(upper ? reach : -reach))
      return getBound(match->rest + reach, upper, eliminate);
    if (isNonNegative(upper ? -reach : reach))
      return getBound(match->rest, upper, eliminate);
  }
  Atom atom = getHighestAtom(llvm::filter_to_vector(getAtoms(dim), mustGo));
  auto [scale, rest] = divide(dim, atom);
  bool grows = isNonNegative(scale);
  if (!grows && !isNonNegative(-scale))
    return {};
  Dim bound = getBound(atom, grows == upper, eliminate);
  return bound ? getBound(scale * bound + rest, upper, eliminate) : Dim();
}

/// A bound of a symbol may still use lower symbols that must go, so that they
/// can cancel; that of any other atom uses none.
Dim Reasoner::getBound(Atom atom, bool upper,
                       function_ref<bool(Symbol)> eliminate) {
  auto boundOf = [&](Dim dim, bool up) { return getBound(dim, up, eliminate); };
  Dim best;
  auto offer = [&](Dim bound) {
    if (bound)
      best = !best ? bound : upper ? min(best, bound) : max(best, bound);
  };
  const AtomFacts &facts = lookup(atom);
  for (Dim fact : facts.inequalities) {
    auto [scale, rest] = divide(fact, atom);
    int64_t factor = scale.getConstant().value_or(0);
    // A constant near the limit of 64 bits only says that a size is a size.
    if (factor == 0 || (factor < 0) != upper ||
        rest.getConstantTerm() > INT64_MAX / 2 ||
        !llvm::all_of(getAtoms(rest),
                      [&](Atom other) { return ranksBelow(other, atom); }))
      continue;
    Dim bound = upper ? floorDiv(rest, -factor) : -floorDiv(rest, factor);
    if (Dim closed = boundOf(bound, upper))
      offer(atom.getSymbol() && std::abs(factor) == 1 && !best ? bound
                                                               : closed);
  }
  auto offerEnd = [&](Bounds range) {
    if (Wide end = upper ? range.upper : range.lower;
        end >= INT64_MIN / 2 && end <= INT64_MAX / 2)
      offer(Dim::get(atom.getContext(), static_cast<int64_t>(end)));
  };
  offerEnd(facts.range);

  ArrayRef<Dim> operands = atom.getOperands();
  if (atom.getKind() == Atom::Kind::FloorDiv) {
    Dim dividend = boundOf(operands[0], upper), divisor = operands[1];
    if (dividend && isNonNegative(divisor)) {
      if (llvm::none_of(getSymbols(divisor), eliminate))
        offer(floorDiv(dividend, divisor));
      else if (upper && isNonNegative(operands[0]))
        offer(dividend);
    }
  } else if (atom.getKind() == (upper ? Atom::Kind::Min : Atom::Kind::Max)) {
    for (Dim operand : operands)
      offer(boundOf(operand, upper));
  } else if (!operands.empty()) {
    Dim worst = boundOf(operands.front(), upper);
    for (Dim operand : operands.drop_front()) {
      Dim next = worst ? boundOf(operand, upper) : Dim();
      worst = !next ? next : upper ? max(worst, next) : min(worst, next);
    }
    offer(worst);
  }
  if (!best)
    offerEnd(getRange(atom));
  // A choice among bounds must not rank as high as what it replaces.
  if (best && atom.getSymbol() && !best.getConstant() &&
      llvm::any_of(getAtoms(best),
                   [&](Atom other) { return !ranksBelow(other, atom); }))
    return {};
  return best;
}
