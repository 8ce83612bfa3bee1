//===- Forest.h - Ensembles of decision trees -------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_FOREST_H
#define INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_FOREST_H

#include "compiler/Builder/Expr.h"

namespace ingot {

/// What every kind of tree ensemble is read into. A link is the number of a
/// branch, or the complement (`~`) of the number of a leaf.
struct Forest {
  /// How a feature compares with a threshold.
  enum Outcome : uint8_t { Less = 1, Equal = 2, Greater = 4, Missing = 8 };

  struct Branch {
    bool testsEquality() const { return (outcomes & ~Missing) == Equal; }

    int64_t feature;
    double threshold;
    /// The outcomes that lead to `ifTrue`.
    unsigned outcomes;
    int64_t ifTrue, ifFalse;
  };
  /// What a chain of tests for equality with one outcome comes to.
  struct Set {
    SmallVector<double> members;
    bool takesMissing = false;
    int64_t otherwise = 0;
  };
  struct Vote {
    int64_t target;
    double weight;
  };

  /// Combines by `fn` the votes that each row of `samples` gets, in `type`; a
  /// target with no vote gets 0. Both types are float32 or float64. Fails on a
  /// link or a target out of range, and on a cycle.
  Expr evaluate(Expr samples, int64_t targets, Fn fn, DType type) &&;

  Set readSet(const Branch &head) const;

  SmallVector<int64_t> roots;
  std::vector<Branch> branches;
  std::vector<SmallVector<Vote, 1>> leaves;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_FOREST_H
