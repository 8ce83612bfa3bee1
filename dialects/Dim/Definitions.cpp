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
    if (Dim whole = spellOut(formula); ingot::detail::getSize(whole) <= mostNodes)
      spelled[bind.getSymbol()] = whole;
  });
}
