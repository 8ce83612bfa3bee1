//===- Reasoner.h - The machinery behind Facts ------------------*- C++ -*-===//
//
// Atoms are ranked: by the latest symbol in them, then by size. An inequality
// is filed under its highest atom, so it bounds that atom by lower ones, and a
// proof eliminates atoms from the top down.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_DIALECTS_DIM_REASONER_H
#define INGOT_DIALECTS_DIM_REASONER_H

#include "dialects/Dim/Definitions.h"
#include "dialects/Dim/Polynomial.h"

#include "llvm/ADT/MapVector.h"

#include <vector>

namespace ingot::detail {

/// An inclusive interval whose arithmetic saturates.
struct Bounds {
  static constexpr Wide infinity = Wide(1) << 100;
  Wide lower = -infinity, upper = infinity;
};

class Reasoner {
public:
  // Learn.cpp
  void pushScope();
  void popScope();
  void declare(Symbol symbol, Dim lower, Dim upper);
  bool assume(Cond cond);

  // SimplifyDim.cpp
  Dim simplify(Dim dim);

  // Names.cpp
  void addName(Symbol symbol, Dim formula);
  Dim preferName(Dim dim);
  bool absorbs(Dim whole, Dim part);

  // SimplifyCond.cpp
  Cond simplify(Cond cond);
  bool proves(Cond cond);

  // Prove.cpp, and Bounds.cpp below. These take simplified formulas.
  bool isNonNegative(Dim dim);
  bool isPositive(Dim dim) { return isNonNegative(dim - 1); }

  // Bounds.cpp
  Bounds getRange(Dim dim);
  Dim getBound(Dim dim, bool upper, function_ref<bool(Symbol)> eliminate);

  /// Answers one question from outside, with a fresh allowance of work.
  template <typename Question>
  auto ask(Question question) {
    bool splits = broadcasts.size() <= mostSplitBroadcasts;
    hypothesesLeft = splits ? maxHypotheses : 0;
    auto answer = question();
    // What was found in haste must not weaken later answers.
    if ((splits && hypothesesLeft == 0) || workLeft == 0)
      cache = Cache();
    workLeft = maxWork;
    return answer;
  }

private:
  static constexpr unsigned maxHypotheses = 200;
  static constexpr unsigned maxHypothesisDepth = 4;
  static constexpr unsigned maxProofSteps = 200;
  /// The sizes of all goals that one question may try to prove.
  static constexpr unsigned maxWork = 20000;
  static constexpr unsigned maxProofTerms = 48;
  static constexpr unsigned maxFormulaSize = 400;
  static constexpr unsigned maxLearningDepth = 16;
  static constexpr unsigned maxRelatedCases = 6;

  struct AtomFacts {
    Dim replacement;
    /// What a name stands for.
    Dim definition;
    Bounds range;
    /// Formulas that are not negative, and have this as their highest atom.
    SmallVector<Dim, 2> inequalities;
  };

  /// An equation that could not be solved, read as `head == replacement` for a
  /// product `head`: `x` and `4*(x floordiv 4)`, or `a*b` and `c*d`.
  struct Expansion {
    Dim head, replacement;
  };

  /// Answers that hold for the present facts.
  struct Cache {
    DenseMap<Attribute, Attribute> simplified;
    DenseMap<Atom, Bounds> ranges;
    DenseMap<Dim, bool> nonNegative;
  };

  /// How long each list was when a scope began.
  struct Mark {
    size_t declared, undo, known, retired, open, expansions, nonZero, names,
        broadcasts;
    /// Set aside when the scope first adds a fact.
    std::optional<Cache> cache;
  };

  // Learn.cpp
  const AtomFacts &lookup(Atom atom) const;
  AtomFacts &edit(Atom atom);
  void invalidate();
  bool ranksBelow(Atom a, Atom b) const;
  Atom getHighestAtom(ArrayRef<Atom> candidates) const;
  bool learn(Cond cond);
  void fileInequality(Dim dim);
  bool learnNonNegative(Dim dim);
  bool propagateBounds(Dim dim);
  bool propagateNonZero(Dim dim);
  bool learnNonZero(Dim dim);
  bool learnZero(Dim dim);
  Atom chooseUnknown(Dim dim) const;
  void addExpansion(Dim dim);
  bool revisit(Cond news);
  size_t countRelatedCases(Cond cond) const;

  enum class Trial : uint8_t { Skipped, Impossible, Done };
  /// Runs `body` with `hypothesis` assumed, if the allowance permits.
  Trial suppose(Cond hypothesis, function_ref<void()> body = {});

  // Names.cpp
  Cond decideByDefinitions(Cond cond);

  // Prove.cpp
  bool isZero(Dim dim);
  bool isNonZero(Dim dim);
  bool isKnownNonZero(Dim dim);
  bool search(Dim dim);
  bool eliminate(Dim dim, Atom atom);
  bool combine(Dim dim, Atom atom, int64_t sign, Dim fact);
  Dim expand(Dim dim);

  // Bounds.cpp
  Bounds getRange(Atom atom);
  Bounds getRangeByTerms(Dim dim);
  Bounds getStructuralRange(Atom atom);
  Dim getBound(Atom atom, bool upper, function_ref<bool(Symbol)> eliminate);

  // SimplifyDim.cpp
  Dim simplify(Atom atom);
  Dim simplifyOperation(Atom atom);
  Dim moveIntoExtreme(Dim dim);
  Dim simplifySelect(Atom atom);
  Dim simplifyQuotient(Dim dividend, Dim divisor);
  Dim divideByPositive(Dim dividend, Dim divisor);
  Dim findSmallQuotient(Dim dividend, Dim divisor);
  Dim cancelExactQuotients(Dim dim);
  bool implies(Cond premise, Cond conclusion);

  // SimplifyCond.cpp
  Cond simplifyComparison(Cond cond);
  Cond simplifyJunction(Cond cond);
  Cond simplifyOperands(Cond cond);
  Cond splitProducts(Dim dim);
  Cond splitCases(Cond cond);

  /// The position of each declared symbol, from 1.
  DenseMap<Symbol, unsigned> positions;
  std::vector<Symbol> declared;
  DenseMap<Atom, AtomFacts> atoms;
  std::vector<std::pair<Atom, AtomFacts>> undo;
  /// All that was learned, and those of it that something better has replaced.
  llvm::SetVector<Cond> known, retired;
  /// Statements that later facts may sharpen or contradict.
  std::vector<Cond> open;
  std::vector<Expansion> expansions;
  /// Products that are not 0, and whose factors are not evident.
  std::vector<Dim> nonZero;
  llvm::MapVector<Dim, Symbol> names;
  /// The names that stand for broadcasts.
  std::vector<Symbol> broadcasts;
  std::vector<Mark> marks;

  Cache cache;
  unsigned hypothesesLeft = 0, hypothesisDepth = 0, stepsLeft = 0;
  unsigned workLeft = maxWork;
  unsigned propagationDepth = 0, rewriteDepth = 0, learningDepth = 0;
  bool isInDefinition = false;
};

} // namespace ingot::detail

#endif // INGOT_DIALECTS_DIM_REASONER_H
