//===- Draft.h - Code that has no place yet ---------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_CONTROL_DRAFT_H
#define INGOT_COMPILER_IMPORT_CONTROL_DRAFT_H

#include "compiler/Builder/Expr.h"

namespace ingot {

/// Operations built aside, for a region at the builder's insertion point. They
/// are discarded unless they are committed, and so is what they taught.
class Draft {
public:
  /// The code may rely on `assumption`, which may be null.
  explicit Draft(GraphBuilder &b, Cond assumption = {})
      : b(b), assumption(assumption) {}
  Draft(const Draft &) = delete;
  Draft &operator=(const Draft &) = delete;
  ~Draft();

  /// Runs `body` with the builder at the end of the draft.
  void build(function_ref<void()> body);

  /// Counts a symbol that the region itself will bind as the draft's.
  void addSymbol(Symbol symbol) { symbols.insert(symbol); }
  /// Whether a formula means nothing outside the draft. This and the next are
  /// for use inside `build`.
  bool isLocal(Dim size);
  /// An upper bound that is not local, or null.
  Dim getOuterBound(Dim size);

  /// Moves the operations to the insertion point, where the assumption must
  /// hold.
  void commit();

private:
  void collectSymbols();

  GraphBuilder &b;
  Cond assumption;
  Block block;
  DenseSet<Symbol> symbols;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_CONTROL_DRAFT_H
