//===- Prove.cpp - Proofs about the sign of a formula ---------------------===//

#include "dialects/Dim/Reasoner.h"

#include <numeric>

using namespace ingot;
using namespace ingot::detail;

/// An equal formula in which what is known of divisibility shows.
Dim Reasoner::expand(Dim dim) {
  for (const Expansion &rule : expansions) {
    // Rules that feed each other double the size at every step.
    if (getSize(dim) > maxFormulaSize)
      break;
    if (!shareSymbol(dim, rule.head))
      continue;
    if (Atom head = rule.head.getAtom()) {
      dim = replaceAtoms(dim, [&](Atom atom) {
        return atom == head ? rule.replacement : Dim();
      });
    } else {
      auto [quotient, remainder] = divide(dim, rule.head);
      dim = quotient * rule.replacement + remainder;
    }
  }
  return dim;
}

bool Reasoner::isZero(Dim dim) {
  return expand(dim).is(0) || (isNonNegative(dim) && isNonNegative(-dim));
}

bool Reasoner::isKnownNonZero(Dim dim) {
  if (dim.getConstant())
    return !dim.is(0);
  Dim oriented = hasNegativeLead(dim) ? -dim : dim;
  return known.contains(makeCond(Cond::Kind::NonZero, oriented)) ||
         llvm::any_of(nonZero, [&](Dim product) {
           return static_cast<bool>(divideExactly(product, dim));
         });
}

bool Reasoner::isNonZero(Dim dim) {
  return isPositive(dim) || isPositive(-dim) || isKnownNonZero(dim) ||
         (!expansions.empty() && eq(expand(dim), 0).isFalse());
}

bool Reasoner::isNonNegative(Dim dim) {
  if (dim.overflows())
    return false;
  Bounds range = getRange(dim);
  if (range.lower >= 0 || range.upper < 0)
    return range.lower >= 0;
  auto prove = [&](Dim goal) {
    stepsLeft = maxProofSteps;
    bool proved = search(goal);
    cache.nonNegative[goal] = proved;
    return proved;
  };
  if (prove(dim))
    return true;
  if (Dim expanded = expand(dim); expanded != dim && prove(expanded))
    return true;
  return isKnownNonZero(dim + 1) && prove(dim + 1);
}

/// Tries to show `dim >= 0` within the steps that are left.
bool Reasoner::search(Dim dim) {
  if (dim.overflows())
    return false;
  if (dim.getTerms().empty())
    return dim.getConstantTerm() >= 0;
  if (auto found = cache.nonNegative.find(dim);
      found != cache.nonNegative.end())
    return found->second;
  // Rounding the constant down is where integers say more than reals.
  if (int64_t content = getTermContent(dim); content > 1)
    return search(divide(dim, Dim::get(dim.getContext(), content)).quotient);
  Bounds range = getRange(dim);
  if (range.lower >= 0 || range.upper < 0)
    return range.lower >= 0;
  if (stepsLeft == 0 || workLeft == 0 || dim.getTerms().size() > maxProofTerms)
    return false;
  --stepsLeft;
  workLeft -= std::min(workLeft, getSize(dim));
  bool proved = eliminate(dim, getHighestAtom(getAtoms(dim)));
  if (proved || stepsLeft > 0)
    cache.nonNegative[dim] = proved;
  return proved;
}

/// Tries each bound of `atom` that can only make `dim` smaller.
bool Reasoner::eliminate(Dim dim, Atom atom) {
  auto [scale, rest] = divide(dim, atom);
  int64_t sign = 1;
  if (!search(scale)) {
    if (!search(-scale))
      return false;
    sign = -1;
  }
  auto holdsAt = [&](Dim value) { return search(scale * value + rest); };
  auto holdsAtEnd = [&](Bounds range) {
    Wide end = sign > 0 ? range.lower : range.upper;
    return fitsInt64(end) &&
           holdsAt(Dim::get(dim.getContext(), static_cast<int64_t>(end)));
  };
  auto follows = [&](Dim fact) { return combine(dim, atom, sign, fact); };

  const AtomFacts &facts = lookup(atom);
  if (atom.getSymbol())
    return holdsAtEnd(facts.range) ||
           llvm::any_of(llvm::reverse(facts.inequalities), follows);
  if (llvm::any_of(llvm::reverse(facts.inequalities), follows))
    return true;

  ArrayRef<Dim> operands = atom.getOperands();
  if (atom.getKind() == Atom::Kind::FloorDiv) {
    Dim dividend = operands[0], divisor = operands[1];
    Dim remainder = dividend - divisor * Dim::get(atom);
    if (search(divisor - 1)) {
      if (follows(sign > 0 ? divisor - 1 - remainder : remainder))
        return true;
    } else if (sign < 0 && search(divisor) && search(dividend)) {
      if (follows(remainder) || holdsAt(dividend))
        return true;
    }
  } else if (atom.getKind() == (sign > 0 ? Atom::Kind::Max : Atom::Kind::Min)
                 ? llvm::any_of(operands, holdsAt)
                 : llvm::all_of(operands, holdsAt)) {
    return true;
  }
  return holdsAtEnd(getRange(atom));
}

/// Cancels `atom` between the goal `dim >= 0`, where its coefficient has the
/// given sign, and `fact >= 0`.
bool Reasoner::combine(Dim dim, Atom atom, int64_t sign, Dim fact) {
  Dim inGoal = divide(dim, atom).quotient * sign;
  Dim inFact = divide(fact, atom).quotient * sign;
  if (inFact.is(0) || inFact.overflows())
    return false;
  if (Dim ratio = divideExactly(inGoal, inFact))
    return search(ratio) && search(dim - ratio * fact);
  // Scaling by the atom itself would only raise its power.
  if (llvm::is_contained(getAtoms(inFact), atom) || !search(inFact - 1))
    return false;

  // For m >= 1, `dim >= 0` is `m*dim + m - 1 >= 0`. The least m loses least.
  int64_t content = getContent(inFact);
  Dim goalScale = Dim::get(dim.getContext(),
                           content / std::gcd(content, getContent(inGoal)));
  Dim factScale = divideExactly(inGoal * goalScale, inFact);
  if (!factScale) {
    Dim ratio = divideExactly(inFact, inGoal);
    goalScale = ratio ? ratio : inFact;
    factScale = ratio ? Dim::get(dim.getContext(), 1) : inGoal;
  }
  return search(goalScale * (dim + 1) - 1 - factScale * fact);
}
