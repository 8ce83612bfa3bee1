//===- Names.cpp - Symbols that stand for unwieldy formulas ---------------===//

#include "dialects/Dim/Facts.h"
#include "dialects/Dim/Reasoner.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace ingot;
using namespace ingot::detail;

/// How deep selects nest, each level of which doubles the cases of a proof. A
/// broadcast counts as `limit`.
static unsigned getChoiceDepth(Dim dim, unsigned limit) {
  unsigned depth = 0;
  for (Atom atom : getAtoms(dim)) {
    if (atom.getKind() == Atom::Kind::Broadcast)
      return limit;
    for (Dim operand : atom.getOperands())
      depth = std::max(depth, getChoiceDepth(operand, limit) +
                                  (atom.getKind() == Atom::Kind::Select));
  }
  return depth;
}

/// The minima and maxima that depend on values, as in the sum of what several
/// levels of a detector keep. Each doubles the cases of a proof too.
static unsigned countFoundChoices(Dim dim) {
  return llvm::count_if(getAtoms(dim), [](Atom atom) {
    return (atom.getKind() == Atom::Kind::Min ||
            atom.getKind() == Atom::Kind::Max) &&
           !Dim::get(atom).usesOnly(followsFromDimensions);
  });
}

bool ingot::isUnwieldy(Dim dim) {
  constexpr unsigned mostNodes = 120, mostSymbols = 8, tooDeep = 3;
  return getSize(dim) > mostNodes || getSymbols(dim).size() > mostSymbols ||
         getChoiceDepth(dim, tooDeep) >= tooDeep ||
         countFoundChoices(dim) >= tooDeep;
}

void Reasoner::addName(Symbol symbol, Dim formula) {
  edit(Dim::get(symbol).getAtom()).definition = formula;
  if (names.try_emplace(formula, symbol).second &&
      followsFromDimensions(symbol) && isBroadcast(formula))
    broadcasts.push_back(symbol);
}

Dim Reasoner::preferName(Dim dim) {
  Symbol name = names.lookup(dim);
  return name ? simplify(Dim::get(name)) : dim;
}

bool Reasoner::absorbs(Dim whole, Dim part) {
  llvm::SmallSetVector<Dim, 8> seen;
  seen.insert(whole);
  for (size_t i = 0; i < seen.size(); ++i) {
    Dim definition =
        seen[i].getSymbol() ? lookup(seen[i].getAtom()).definition : Dim();
    if (definition && isBroadcast(definition))
      seen.insert_range(definition.getAtom().getOperands());
  }
  return llvm::any_of(llvm::drop_begin(seen),
                      [&](Dim other) { return simplify(other) == part; });
}

/// True or false, if the definitions of its names show that. Otherwise null.
Cond Reasoner::decideByDefinitions(Cond cond) {
  if (names.empty() || isInDefinition)
    return {};
  Dim open = cond.getDim().substitute([&](Symbol symbol) {
    Dim definition = lookup(Dim::get(symbol).getAtom()).definition;
    return definition && !definition.getAtom() ? definition : Dim();
  });
  if (open == cond.getDim() || open.overflows() ||
      getSize(open) > maxFormulaSize)
    return {};
  llvm::SaveAndRestore inside(isInDefinition, true);
  open = simplify(open);
  bool isEquation = cond.getKind() == Cond::Kind::Zero;
  if (isEquation ? isZero(open) : isNonNegative(open))
    return Cond::get(cond.getContext(), true);
  if (isEquation ? isNonZero(open) : isPositive(-open))
    return Cond::get(cond.getContext(), false);
  return {};
}
