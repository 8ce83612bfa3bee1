//===- Facts.h - What is known about symbols --------------------*- C++ -*-===//

#ifndef INGOT_DIALECTS_DIM_FACTS_H
#define INGOT_DIALECTS_DIM_FACTS_H

#include "dialects/Dim/Dim.h"

#include <memory>

namespace ingot {

/// Inclusive bounds; an empty end is unbounded.
struct Interval {
  std::optional<int64_t> lower, upper;
};

/// Whether a size must get a name before more is built on it: it is long, or a
/// broadcast, of which reasoning would have to try every case.
bool isUnwieldy(Dim dim);

/// The bounds, equalities and conditions that hold at some point of a program.
/// Every answer is sound but not complete, and the work per question is capped.
class Facts {
public:
  Facts();
  Facts(const Facts &other);
  Facts &operator=(const Facts &other);
  ~Facts();

  /// Forgets, when it ends, all that was declared or assumed during its life.
  /// Scopes nest, and cost in proportion to what they add.
  class Scope {
  public:
    explicit Scope(Facts &facts);
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

  private:
    Facts &facts;
  };

  /// Introduces a symbol with inclusive bounds, which may be null and may use
  /// earlier symbols. An equality eliminates its latest symbol if it can; among
  /// input dimensions, it prefers one that is a sum of the others.
  /// Declaring a symbol again adds to its bounds.
  void declare(Symbol symbol, Dim lower, Dim upper);

  /// Introduces a symbol that names a formula. `simplify` gives the name for
  /// the formula, and proofs look one name deep. A formula that is no longer
  /// unwieldy takes the place of its name instead.
  void define(Symbol symbol, Dim formula);

  /// Whether `whole` names a broadcast in which `part` has taken part.
  bool absorbs(Dim whole, Dim part) const;

  /// Adds a statement. Returns false if it is found to contradict the others.
  bool assume(Cond cond);

  bool proves(Cond cond) const;

  /// An equal formula that is as plain as can be found: equalities are
  /// substituted, and `(i*S + j) floordiv S` is `i` given `0 <= j < S`.
  Dim simplify(Dim dim) const;
  Cond simplify(Cond cond) const;

  Interval getRange(Dim dim) const;

  /// A formula that is never below `dim` and has no symbol for which
  /// `eliminate` holds, or null if none is found.
  Dim getUpperBound(Dim dim, function_ref<bool(Symbol)> eliminate) const;

private:
  struct Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace ingot

#endif // INGOT_DIALECTS_DIM_FACTS_H
