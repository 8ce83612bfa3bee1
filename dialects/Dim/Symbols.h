//===- Symbols.h - Symbols throughout the IR --------------------*- C++ -*-===//

#ifndef INGOT_DIALECTS_DIM_SYMBOLS_H
#define INGOT_DIALECTS_DIM_SYMBOLS_H

#include "dialects/Dim/Facts.h"
#include "mlir/IR/Operation.h"

namespace ingot {

/// The number of threads that a run may use.
inline Symbol getThreadsSymbol(MLIRContext *context) {
  return Symbol::get(context, "run.threads");
}

/// True for a field of the caller's dimensions.
inline bool isParameter(Symbol symbol) {
  return !symbol.getValue().contains('.');
}

/// An unwieldy formula is bound to a symbol of one of these stems: the first at
/// the top of the entry function, if it follows from the dimensions alone.
constexpr StringLiteral sizeStem = "size", localSizeStem = "extent";

bool hasStem(Symbol symbol, StringRef stem);

inline bool followsFromDimensions(Symbol symbol) {
  return isParameter(symbol) || hasStem(symbol, sizeStem);
}

/// The formula that `op` gives a name to, or null if it does no such thing.
Dim getDefinition(Operation *op);

/// An index that is read from a tensor may have any value, so no arithmetic may
/// be done on it before it is checked.
constexpr StringLiteral dataIndexStem = "index";
inline bool isDataIndex(Symbol symbol) {
  return hasStem(symbol, dataIndexStem);
}

/// A count of the tokens that are not padding. It is often at its upper bound,
/// so memory is planned for that.
constexpr StringLiteral tokenCountStem = "tokens";

/// Makes symbols that no other in a module has, such as `i.7`.
class SymbolSource {
public:
  explicit SymbolSource(Operation *root);
  /// `stem` may itself be a symbol's name, whose number is then replaced.
  Symbol next(StringRef stem);

private:
  MLIRContext *context;
  uint64_t counter = 0;
};

/// The symbols that `op` binds: for the rest of its block if it has no region,
/// otherwise inside the region.
SmallVector<Symbol, 4> getBoundSymbols(Operation *op);

/// Adds the symbols in the attributes and result types of `op` alone.
void collectOwnSymbols(Operation *op, SymbolSet &symbols);

/// The symbols that `root` and its regions use and do not bind, in order of
/// first use.
SymbolSet getFreeSymbols(Operation *root);

/// Rewrites each formula and condition in the attributes and types of `root`
/// and of all that it holds.
void rewriteFormulas(Operation *root, function_ref<Dim(Dim)> onDim,
                     function_ref<Cond(Cond)> onCond);
void substituteSymbols(Operation *root, Substitution replacement);

/// Adds what holds after a `dim.parameter`, `dim.bind` or `dim.require`, and
/// nothing for any other operation.
void learnFrom(Operation *op, Facts &facts);

/// Adds what holds inside a region of a `dim.for` or of an `scf.if`.
void learnOnEntry(Region &region, Facts &facts);

/// Visits operations in program order, outer before inner, while `facts` follow
/// what holds before each. The visitor may replace or erase the operation that
/// it is given, and returns whether that one is still there to look into.
void walkWithFacts(Block &block, Facts &facts,
                   function_ref<bool(Operation *)> visit);

/// What is checked before an entry function runs: all about the dimensions, and
/// about the sizes that follow from them.
Facts getDimensionFacts(Block &entry);

/// What holds at every point of an entry function: that, and the bounds of its
/// other symbols.
Facts getEntryFacts(Block &entry);

/// Checks that a binder dominates each use of a symbol under `root`, and that
/// none hides another.
LogicalResult verifySymbols(Operation *root);

} // namespace ingot

#endif // INGOT_DIALECTS_DIM_SYMBOLS_H
