//===- Definitions.h - What the names of formulas stand for -----*- C++ -*-===//

#ifndef INGOT_DIALECTS_DIM_DEFINITIONS_H
#define INGOT_DIALECTS_DIM_DEFINITIONS_H

#include "dialects/Dim/Symbols.h"

#include "llvm/ADT/MapVector.h"

namespace ingot {

/// Each broadcast of two sizes that vary triples the cases of a proof. With
/// more than this many among the dimensions, facts no longer reason by cases.
constexpr size_t mostSplitBroadcasts = 2;

inline bool isBroadcast(Dim formula) {
  Atom atom = formula.getAtom();
  return atom && atom.getKind() == Atom::Kind::Broadcast;
}

/// Those that an entry function names, and that follow from the dimensions.
SmallVector<Atom> listBroadcasts(Block &entry);

/// The names of unwieldy formulas under an operation.
class Definitions {
public:
  explicit Definitions(Operation *root);

  /// Each after those that it uses.
  const llvm::MapVector<Symbol, Dim> &getAll() const { return definitions; }

  /// Replaces the names whose formulas are short enough to read in full.
  template <class Formula>
  Formula spellOut(Formula formula) const {
    if (!formula || spelled.empty())
      return formula;
    return formula.substitute([&](Symbol s) { return spelled.lookup(s); });
  }

private:
  llvm::MapVector<Symbol, Dim> definitions;
  DenseMap<Symbol, Dim> spelled;
};

} // namespace ingot

#endif // INGOT_DIALECTS_DIM_DEFINITIONS_H
