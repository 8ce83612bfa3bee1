//===- SimplifyCond.cpp - Plainer statements, given the facts -------------===//

#include "dialects/Dim/Periodic.h"
#include "dialects/Dim/Reasoner.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace ingot;
using namespace ingot::detail;
using Kind = Cond::Kind;

bool Reasoner::proves(Cond cond) {
  cond = simplify(cond);
  if (cond.isTrue() || cond.isFalse())
    return cond.isTrue();
  // Only a refutation brings the known disjunctions to bear.
  return countRelatedCases(cond) > 0 && suppose(~cond) == Trial::Impossible;
}

Cond Reasoner::simplify(Cond cond) {
  if (cond.isTrue() || cond.isFalse())
    return cond;
  if (Attribute done = cache.simplified.lookup(cond))
    return cast<Cond>(done);
  // Equations that feed each other could rewrite a statement for ever.
  constexpr unsigned maxDepth = 48;
  if (rewriteDepth == maxDepth)
    return cond;
  llvm::SaveAndRestore deeper(rewriteDepth, rewriteDepth + 1);
  Cond result =
      cond.getDim() ? simplifyComparison(cond) : simplifyJunction(cond);
  cache.simplified[cond] = result;
  return result;
}

/// The constant by which `atom` divides, if any, or else 1.
static int64_t getDivisor(Atom atom) {
  return atom.getKind() == Atom::Kind::FloorDiv
             ? atom.getOperands()[1].getConstant().value_or(1)
             : 1;
}

/// Splits `H*W == 64*(H floordiv 8)*(W floordiv 8)` into an equation for each
/// axis: no factor on the right can make up for another. Null if it cannot.
Cond Reasoner::splitProducts(Dim dim) {
  ArrayRef<Term> terms = dim.getTerms();
  if (terms.size() != 2 || dim.getConstantTerm() != 0 ||
      terms[0].factors.size() < 2 ||
      terms[0].factors.size() != terms[1].factors.size())
    return {};
  Term whole = terms[0], blocks = terms[1];
  if (whole.coefficient != 1)
    std::swap(whole, blocks);
  if (std::abs(whole.coefficient) != 1)
    return {};
  int64_t unexplained = -blocks.coefficient * whole.coefficient;
  Factors unpaired(whole.factors);
  Cond all = Cond::get(dim.getContext(), true);
  for (Atom count : blocks.factors) {
    Atom *size = llvm::find_if(
        unpaired, [&](Atom factor) { return shareSymbol(factor, count); });
    if (size == unpaired.end())
      return {};
    int64_t block = getDivisor(count) / getDivisor(*size);
    Dim available = Dim::get(*size), covered = Dim::get(count) * block;
    if (block < 1 || unexplained % block != 0 || !isPositive(available) ||
        !isNonNegative(covered) || !isNonNegative(available - covered))
      return {};
    unexplained /= block;
    all = all & eq(available, covered);
    unpaired.erase(size);
  }
  return unexplained == 1 ? all : Cond();
}

Cond Reasoner::simplifyComparison(Cond cond) {
  MLIRContext *context = cond.getContext();
  if (cond.getDim().overflows())
    return cond;
  if (cond.getKind() == Kind::NonZero)
    return ~simplify(~cond);
  Cond plain = mapDims(cond, [&](Dim dim) { return simplify(dim); });
  if (plain.getKind() != cond.getKind() || getSize(plain) < getSize(cond))
    return simplify(plain);
  if (!plain.getDim().overflows())
    cond = plain;

  Dim dim = cond.getDim();
  bool isEquation = cond.getKind() == Kind::Zero;
  if (known.contains(cond) || (isEquation ? isZero(dim) : isNonNegative(dim)))
    return Cond::get(context, true);
  if (isEquation ? isNonZero(dim) : isPositive(-dim))
    return Cond::get(context, false);
  if (Cond decided = decideByDefinitions(cond))
    return decided;
  if (Cond parts = isEquation ? splitProducts(dim) : Cond())
    return simplify(parts);
  constexpr int64_t maxPeriod = 128;
  if (Cond periodic = dim.getTerms().size() > 1
                          ? describeByRemainder(cond, maxPeriod)
                          : Cond();
      periodic && getSize(periodic) < getSize(cond))
    return simplify(periodic);
  return splitCases(cond);
}

/// The outermost min, max, broadcast or select in `dim`, or null.
static Atom findChoice(Dim dim) {
  Factors atoms = getAtoms(dim);
  for (Atom atom : llvm::reverse(atoms))
    if (!atom.getSymbol() && atom.getKind() != Atom::Kind::FloorDiv)
      return atom;
  for (Atom atom : atoms)
    for (Dim operand : atom.getOperands())
      if (Atom choice = findChoice(operand))
        return choice;
  return {};
}

namespace {
/// A choice seen as `guard ? values[0] : values[1]`.
struct Cases {
  Cond guard;
  std::array<Dim, 2> values;
};
} // namespace

static Cases getCases(Atom choice) {
  ArrayRef<Dim> operands = choice.getOperands();
  if (choice.getKind() == Atom::Kind::Select)
    return {choice.getCondition(), {operands[0], operands[1]}};
  Dim first = operands.front(), others = rebuild(choice, operands.drop_front());
  if (choice.getKind() == Atom::Kind::Broadcast)
    return {ne(first, 1), {first, others}};
  return {choice.getKind() == Atom::Kind::Min ? le(first, others)
                                              : ge(first, others),
          {first, others}};
}

/// Decides a comparison in each case of a choice within it, and keeps the
/// outcome if it is no longer: `min(S, 64) == S` is `S <= 64`.
Cond Reasoner::splitCases(Cond cond) {
  constexpr unsigned maxSize = 200;
  Atom choice = getSize(cond) <= maxSize ? findChoice(cond.getDim()) : Atom();
  if (!choice)
    return cond;
  Cases cases = getCases(choice);
  Cond guard = cases.guard;
  if (guard.getDim() && guard.getDim().overflows())
    return cond;
  std::array<Cond, 2> plain, sharp;
  for (int side : {0, 1}) {
    plain[side] = replaceAtoms(cond, [&](Atom atom) {
      return atom == choice ? cases.values[side] : Dim();
    });
    if (plain[side].getDim() && plain[side].getDim().overflows())
      return cond;
    if (suppose(side == 0 ? guard : ~guard,
                [&] { sharp[side] = simplify(plain[side]); }) == Trial::Skipped)
      return cond;
  }
  if (!sharp[0] || !sharp[1])
    return sharp[0] || sharp[1] ? simplify(plain[sharp[0] ? 0 : 1]) : cond;
  if (sharp[0] == sharp[1])
    return sharp[0];

  Cond result = (guard & sharp[0]) | (~guard & sharp[1]);
  if (sharp[0].isTrue())
    result = guard | sharp[1];
  else if (sharp[1].isTrue())
    result = ~guard | sharp[0];
  // The parts are simplified no further than they can shrink.
  constexpr unsigned slack = 3;
  if (getSize(result) > slack * getSize(cond))
    return cond;
  cache.simplified[cond] = cond;
  result = simplify(result);
  return getSize(result) <= getSize(cond) ? result : cond;
}

Cond Reasoner::simplifyOperands(Cond cond) {
  SmallVector<Cond> parts;
  for (Cond part : cond.getOperands())
    parts.push_back(simplify(part));
  return makeJunction(cond.getContext(), cond.getKind(), parts);
}

Cond Reasoner::simplifyJunction(Cond cond) {
  MLIRContext *context = cond.getContext();
  if (cond.getKind() == Kind::Or)
    return ~simplify(~cond);
  cond = simplifyOperands(cond);
  if (cond.getKind() != Kind::And)
    return known.contains(cond) ? Cond::get(context, true) : cond;
  if (known.contains(~cond))
    return Cond::get(context, false);

  // Each part only matters where the others hold. The longest gets the first
  // chance to go.
  SmallVector<Cond> parts(cond.getOperands());
  llvm::stable_sort(parts,
                    [](Cond a, Cond b) { return getSize(a) > getSize(b); });
  for (Cond &part : parts) {
    Cond own = std::exchange(part, Cond::get(context, true)), sharper = own;
    Cond others = makeJunction(context, Kind::And, parts);
    if (!others.isTrue() &&
        suppose(others, [&] { sharper = simplify(own); }) == Trial::Impossible)
      return Cond::get(context, false);
    part = getSize(sharper) < getSize(own) ? sharper : own;
  }
  return makeJunction(context, Kind::And, parts);
}
