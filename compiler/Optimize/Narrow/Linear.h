//===- Linear.h - Floats that follow from integers by scaling ---*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_NARROW_LINEAR_H
#define INGOT_COMPILER_OPTIMIZE_NARROW_LINEAR_H

#include "compiler/Optimize/Rewriter.h"

#include <cmath>

namespace ingot {

/// A constant along the last axis of a tensor; a single entry is for all
/// columns.
using Columns = SmallVector<double, 1>;

/// Empty unless the tensor is such a constant, and finite.
std::optional<Columns> matchColumns(Value tensor);
/// The greatest magnitude.
double getLargest(const Columns &columns);

/// `clamp(sum of terms + offset, lower, upper)`.
struct Linear {
  /// `(values - zero) * factor`, for int32 or narrower integers.
  struct Term {
    Expr values;
    int64_t zero = 0;
    Columns factor = {1};
    /// The greatest magnitude of `values - zero`.
    double bound = 0;
    /// Whether it comes from an integer product.
    bool isProduct = false;

    Expr getCentered() const;
  };

  SmallVector<Term, 2> terms;
  Columns offset = {0};
  double lower = -HUGE_VAL, upper = HUGE_VAL;
};

/// Describes a float32 tensor in that form, up to rounding. Views and pools on
/// the way are built anew on the integers.
std::optional<Linear> matchLinear(Rewriter &b, Value tensor);

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_NARROW_LINEAR_H
