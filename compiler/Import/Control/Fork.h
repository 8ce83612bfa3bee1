//===- Fork.h - Two ways to compute the same values -------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_CONTROL_FORK_H
#define INGOT_COMPILER_IMPORT_CONTROL_FORK_H

#include "compiler/Import/Control/Draft.h"
#include "compiler/Import/Control/Slot.h"

namespace ingot {

/// Thrown by an operator whose results have ranks that depend on a condition.
/// The scope then builds the operator, and what follows it, once for each case.
struct RankSplit : std::exception {
  explicit RankSplit(Cond condition, std::string flag = {})
      : condition(condition), flag(std::move(flag)) {}

  Cond condition;
  /// Names a Bool tensor that equals the condition. May be empty.
  std::string flag;
};

/// Whether a condition holds. Throws `RankSplit` if that differs between runs.
bool decide(GraphBuilder &b, Cond condition);

/// Whether two values are tensors of different ranks.
inline bool differInRank(const Datum &x, const Datum &y) {
  return x.tensor && y.tensor && x.tensor.getRank() != y.tensor.getRank();
}

/// A branch on a condition, under construction. It is discarded unless joined.
class Fork {
public:
  Fork(GraphBuilder &b, Cond condition)
      : b(b), condition(condition), ifTrue(b, condition),
        ifFalse(b, ~condition) {}

  Draft &getSide(bool side) { return side ? ifTrue : ifFalse; }

  /// Places the branch, and gives the values of the side that runs.
  Data join(ArrayRef<Datum> whenTrue, ArrayRef<Datum> whenFalse);

  /// Fails the runs that would take a side. `how` leads up to the cause, as in
  /// "takes a branch in which".
  void ruleOut(bool side, StringRef how, const ModelError &cause);

private:
  /// A part of one side, as it looks from outside.
  struct Outline;
  Outline getOutline(bool side, const Part &part);
  Dim choose(Dim whenTrue, Dim whenFalse);
  Expr joinKnown(const Outline &whenTrue, const Outline &whenFalse);
  Form joinForms(const Outline &whenTrue, const Outline &whenFalse);

  GraphBuilder &b;
  Cond condition;
  Draft ifTrue, ifFalse;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_CONTROL_FORK_H
