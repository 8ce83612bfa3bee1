//===- Definitions.cpp - What the names of formulas stand for -------------===//

#include "dialects/Dim/Definitions.h"
#include "dialects/Dim/DimOps.h"
#include "dialects/Dim/Storage.h"

using namespace ingot;

Definitions::Definitions(Operation *root) {
  constexpr unsigned mostNodes = 400;
  root->walk([&](dim::BindOp bind) {
    Dim formula = getDefinition(bind);
    if (!formula)
      return;
    definitions[bind.getSymbol()] = formula;
    if (Dim whole = spellOut(formula);
        ingot::detail::getSize(whole) <= mostNodes)
      spelled[bind.getSymbol()] = whole;
  });
}

SmallVector<Atom> ingot::listBroadcasts(Block &entry) {
  SmallVector<Atom> broadcasts;
  for (auto bind : entry.getOps<dim::BindOp>())
    if (Dim formula = getDefinition(bind);
        formula && followsFromDimensions(bind.getSymbol()) &&
        isBroadcast(formula))
      broadcasts.push_back(formula.getAtom());
  return broadcasts;
}
