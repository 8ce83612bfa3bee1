//===- Learn.cpp - Adding facts, and forgetting them ----------------------===//

#include "dialects/Dim/Reasoner.h"

#include "dialects/Dim/Symbols.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace ingot;
using namespace ingot::detail;
using Kind = Cond::Kind;

//===----------------------------------------------------------------------===//
// State
//===----------------------------------------------------------------------===//

void Reasoner::pushScope() {
  marks.push_back({declared.size(), undo.size(), known.size(), retired.size(),
                   open.size(), expansions.size(), nonZero.size(), names.size(),
                   broadcasts.size(), std::nullopt});
}

void Reasoner::popScope() {
  Mark &mark = marks.back();
  for (; declared.size() > mark.declared; declared.pop_back())
    positions.erase(declared.back());
  for (; undo.size() > mark.undo; undo.pop_back())
    atoms[undo.back().first] = std::move(undo.back().second);
  while (known.size() > mark.known)
    known.pop_back();
  while (retired.size() > mark.retired)
    retired.pop_back();
  while (names.size() > mark.names)
    names.pop_back();
  broadcasts.resize(mark.broadcasts);
  open.resize(mark.open);
  expansions.resize(mark.expansions);
  nonZero.resize(mark.nonZero);
  if (mark.cache)
    cache = std::move(*mark.cache);
  marks.pop_back();
}

void Reasoner::invalidate() {
  if (!marks.empty() && !marks.back().cache)
    marks.back().cache = std::move(cache);
  cache = Cache();
}

const Reasoner::AtomFacts &Reasoner::lookup(Atom atom) const {
  static const AtomFacts nothing;
  auto found = atoms.find(atom);
  return found == atoms.end() ? nothing : found->second;
}

Reasoner::AtomFacts &Reasoner::edit(Atom atom) {
  invalidate();
  AtomFacts &facts = atoms[atom];
  if (!marks.empty())
    undo.emplace_back(atom, facts);
  return facts;
}

bool Reasoner::ranksBelow(Atom a, Atom b) const {
  auto rank = [&](Atom atom) {
    unsigned latest = 0;
    for (Symbol symbol : getSymbols(atom))
      latest = std::max(latest, positions.lookup(symbol));
    return std::pair(latest, getSize(atom));
  };
  auto rankA = rank(a), rankB = rank(b);
  return rankA != rankB ? rankA < rankB : compare(a, b) < 0;
}

Atom Reasoner::getHighestAtom(ArrayRef<Atom> candidates) const {
  Atom highest;
  for (Atom atom : candidates)
    if (!highest || ranksBelow(highest, atom))
      highest = atom;
  return highest;
}

Reasoner::Trial Reasoner::suppose(Cond hypothesis, function_ref<void()> body) {
  if (hypothesesLeft == 0 || workLeft == 0 ||
      hypothesisDepth == maxHypothesisDepth)
    return Trial::Skipped;
  --hypothesesLeft;
  ++hypothesisDepth;
  pushScope();
  // Answers at this depth are weaker than those outside: keep them apart.
  invalidate();
  bool possible = assume(hypothesis);
  if (possible && body)
    body();
  popScope();
  --hypothesisDepth;
  return possible ? Trial::Done : Trial::Impossible;
}

//===----------------------------------------------------------------------===//
// Statements
//===----------------------------------------------------------------------===//

void Reasoner::declare(Symbol symbol, Dim lower, Dim upper) {
  // The symbol has a value, so there is one between its bounds.
  if (lower && upper)
    assume(le(lower, upper));
  Dim self = Dim::get(symbol);
  bool isNew = positions.try_emplace(symbol, declared.size() + 1).second;
  if (isNew)
    declared.push_back(symbol);
  invalidate();
  lower = lower ? simplify(lower) : lower;
  upper = upper ? simplify(upper) : upper;
  if (isNew && lower && lower == upper && !lower.overflows() &&
      !lower.uses(symbol)) {
    edit(self.getAtom()).replacement = lower;
    return;
  }
  for (Cond bound :
       {lower ? ge(self, lower) : Cond(), upper ? le(self, upper) : Cond()}) {
    if (bound && !isNew)
      assume(bound);
    else if (bound && bound.getDim() && known.insert(bound))
      fileInequality(bound.getDim());
  }
}

bool Reasoner::assume(Cond cond) {
  if (cond.getKind() == Kind::And)
    return llvm::all_of(cond.getOperands(),
                        [&](Cond part) { return assume(part); });
  return learn(simplify(cond));
}

/// Records a simplified statement. Returns false on a contradiction.
bool Reasoner::learn(Cond cond) {
  if (cond.isTrue() || cond.isFalse())
    return cond.isTrue();
  if (cond.getKind() == Kind::And)
    return assume(cond);
  Dim dim = cond.getDim();
  if ((dim && dim.overflows()) || !known.insert(cond))
    return true;
  invalidate();
  // Past these limits, a statement is only recognised when it comes again.
  if (getSize(cond) > maxFormulaSize || learningDepth == maxLearningDepth ||
      (cond.getKind() == Kind::Or &&
       countRelatedCases(cond) >= maxRelatedCases))
    return true;
  llvm::SaveAndRestore deeper(learningDepth, learningDepth + 1);
  bool isPlainBound = cond.getKind() == Kind::NonNegative &&
                      getSize(dim) == 2 && getSymbols(dim).size() == 1;
  if (!isPlainBound)
    open.push_back(cond);
  switch (cond.getKind()) {
  case Kind::Zero:
    return learnZero(dim) && revisit(cond);
  case Kind::NonZero:
    return learnNonZero(dim) && revisit(cond);
  case Kind::NonNegative:
    return learnNonNegative(dim) && revisit(cond);
  default:
    return true;
  }
}

/// How many open disjunctions speak of a symbol of `cond`.
size_t Reasoner::countRelatedCases(Cond cond) const {
  return llvm::count_if(open, [&](Cond other) {
    return other.getKind() == Kind::Or && shareSymbol(other, cond) &&
           !retired.contains(other);
  });
}

/// Looks again at the open statements that `news` may bear on.
bool Reasoner::revisit(Cond news) {
  for (size_t i = 0, end = open.size(); i < end; ++i) {
    Cond cond = open[i];
    if (cond == news || !shareSymbol(cond, news) || retired.contains(cond))
      continue;
    if (cond.getKind() == Kind::Or) {
      Cond sharper = simplifyOperands(cond);
      if (sharper != cond && retired.insert(cond) && !learn(sharper))
        return false;
    } else if (cond.getKind() == Kind::NonZero) {
      if (!learnNonZero(cond.getDim()))
        return false;
    } else if (cond.getKind() == Kind::NonNegative) {
      if (getRange(cond.getDim()).upper < 0 || !propagateBounds(cond.getDim()))
        return false;
    } else if (!propagateNonZero(cond.getDim())) {
      return false;
    }
  }
  return true;
}

//===----------------------------------------------------------------------===//
// Inequalities
//===----------------------------------------------------------------------===//

void Reasoner::fileInequality(Dim dim) {
  if (dim.getTerms().empty())
    return;
  AtomFacts &facts = edit(getHighestAtom(getAtoms(dim)));
  const Term &term = dim.getTerms().front();
  Wide constant = dim.getConstantTerm();
  if (dim.getTerms().size() > 1 || term.factors.size() > 1)
    facts.inequalities.push_back(dim);
  else if (term.coefficient > 0)
    facts.range.lower = std::max(facts.range.lower, -constant);
  else
    facts.range.upper = std::min(facts.range.upper, constant);
}

bool Reasoner::learnNonNegative(Dim dim) {
  bool isTight = isNonNegative(-dim);
  // `min(a, b) >= 1` speaks of both. They come first: once the whole is filed,
  // nothing would be left to learn from a part that it proves.
  for (Atom atom : getAtoms(dim)) {
    auto [scale, rest] = divide(dim, atom);
    int64_t sign = scale.getConstant().value_or(0);
    if (sign == 0 ||
        atom.getKind() != (sign > 0 ? Atom::Kind::Min : Atom::Kind::Max))
      continue;
    for (Dim operand : atom.getOperands())
      if (!assume(ge(scale * operand + rest, 0)))
        return false;
    break;
  }
  // So do the factors of a positive product.
  Dim terms = makeDim(dim.getContext(), dim.getTerms(), 0);
  bool isProduct = dim.getTerms().front().factors.size() > 1;
  if (isProduct && dim.getConstantTerm() < 0 &&
      !getCommonFactors(terms).empty() && !assume(ne(terms, 0)))
    return false;
  if (!propagateBounds(dim))
    return false;
  fileInequality(dim);
  if (isProduct && dim.getTerms().size() > 1)
    nonZero.push_back(dim + 1);
  return !isTight || learn(eq(dim, 0));
}

/// Derives a constant bound for each atom of `dim >= 0` from the ranges of the
/// others: `P + S <= 128` is filed under one symbol, but bounds both.
bool Reasoner::propagateBounds(Dim dim) {
  // Two facts can raise each other's bounds in small steps for ever.
  constexpr unsigned maxDepth = 3;
  Factors parts = getAtoms(dim);
  if (parts.size() < 2 || propagationDepth == maxDepth)
    return true;
  llvm::SaveAndRestore deeper(propagationDepth, propagationDepth + 1);
  for (Atom atom : parts) {
    auto [scale, rest] = divide(dim, atom);
    Wide slack = getRange(rest).upper, most = getRange(scale).upper;
    if (slack < INT64_MIN / 2 || slack > INT64_MAX / 2 || !fitsInt64(most) ||
        !(scale.getConstant() || (most < 0 && slack >= 0)))
      continue;
    Cond bound = ge(Dim::get(atom) * static_cast<int64_t>(most) +
                        static_cast<int64_t>(slack),
                    0);
    if (!assume(bound))
      return false;
  }
  return true;
}

/// Where two products are equal, one is 0 only if the other is.
bool Reasoner::propagateNonZero(Dim dim) {
  if (dim.getTerms().size() != 2 || dim.getConstantTerm() != 0)
    return true;
  auto factorsOf = [&](int side) { return dim.getTerms()[side].factors; };
  for (int side : {0, 1}) {
    if (llvm::all_of(factorsOf(side),
                     [&](Atom factor) { return getRange(factor).lower > 0; }))
      return llvm::all_of(factorsOf(1 - side), [&](Atom factor) {
        return assume(ne(Dim::get(factor), 0));
      });
  }
  return true;
}

bool Reasoner::learnNonZero(Dim dim) {
  for (Dim side : {dim, -dim}) {
    if (!isNonNegative(side))
      continue;
    retired.insert(makeCond(Kind::NonZero, dim));
    // Not through `assume`, which would find it proved and file nothing.
    return !isNonNegative(-side) && learn(ge(side, 1));
  }
  return true;
}

//===----------------------------------------------------------------------===//
// Equalities
//===----------------------------------------------------------------------===//

/// What `atom` equals where `dim` is 0, or null if that takes a division.
static Dim solve(Dim dim, Atom atom) {
  auto [scale, rest] = divide(dim, atom);
  if (!scale.is(1) && !scale.is(-1))
    return {};
  if (Symbol symbol = atom.getSymbol(); symbol && rest.uses(symbol))
    return {};
  Dim solution = -scale * rest;
  return solution.overflows() ? Dim() : solution;
}

/// The atom to eliminate with `dim == 0`, or null.
Atom Reasoner::chooseUnknown(Dim dim) const {
  Factors candidates = getAtoms(dim);
  Atom highest = getHighestAtom(candidates);
  // Input dimensions all exist from the start, so any of them may go. A symbol
  // that the compiler made cannot stand in for one that exists before it.
  if (dim.usesOnly(isParameter)) {
    llvm::erase_if(candidates, [&](Atom atom) {
      return !atom.getSymbol() || !solve(dim, atom);
    });
    Factors sums = llvm::filter_to_vector<4>(candidates, [&](Atom atom) {
      Dim solution = solve(dim, atom);
      return solution.getConstantTerm() >= 0 &&
             llvm::all_of(solution.getTerms(), [](const Term &term) {
               return term.coefficient > 0;
             });
    });
    if (!candidates.empty())
      return getHighestAtom(sums.empty() ? candidates : sums);
  }
  return solve(dim, highest) && !matchRemainder(dim) ? highest : Atom();
}

bool Reasoner::learnZero(Dim dim) {
  Atom unknown = chooseUnknown(dim);
  if (!unknown || !unknown.getSymbol()) {
    Dim positive = hasNegativeLead(dim) ? -dim : dim;
    if (!assume(ge(positive, 0)) || !assume(le(positive, 0)))
      return false;
    if (!unknown) {
      addExpansion(dim);
      return propagateNonZero(dim);
    }
  }
  edit(unknown).replacement = solve(dim, unknown);
  Symbol symbol = unknown.getSymbol();
  if (!symbol)
    return true;
  // What was known of the symbol now holds of its replacement.
  for (size_t i = 0, end = known.size(); i < end; ++i)
    if (Cond cond = known[i];
        cond.uses(symbol) && retired.insert(cond) && !assume(cond))
      return false;
  return true;
}

void Reasoner::addExpansion(Dim dim) {
  Dim source = dim;
  if (std::optional<Remainder> match = matchRemainder(dim);
      match && match->rest.is(0) && match->scale.getConstant()) {
    source = match->dividend;
    dim = mod(source, match->divisor);
  }
  for (const Term &term : source.getTerms()) {
    if (std::abs(term.coefficient) != 1)
      continue;
    Dim head = makeProduct(dim.getContext(), 1, term.factors);
    invalidate();
    expansions.push_back({head, head - dim * term.coefficient});
    return;
  }
}
