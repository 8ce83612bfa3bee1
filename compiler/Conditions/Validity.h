//===- Validity.h - For which inputs a model is valid -----------*- C++ -*-===//
//
// The `dim.require`s of a model are exact, and are what a library checks. This
// analysis words them for a person, which it can do more briefly by leaving
// empty inputs aside.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_CONDITIONS_VALIDITY_H
#define INGOT_COMPILER_CONDITIONS_VALIDITY_H

#include "compiler/Builder/GraphBuilder.h"
#include "dialects/Dim/Definitions.h"
#include "dialects/Dim/DimOps.h"
#include "dialects/Graph/Signature.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// A statement, and the node that imposes it.
struct Condition {
  Cond cond;
  dim::RequireOp origin;
  /// What the node does: `turns [N, 18] into [1, 18]`.
  Message action;

  /// `Reshape '/m/Reshape_1'`.
  std::string getNode() const;
  std::string getAction() const { return action.str(); }
};

/// Valid until the module's operations change.
struct Validity {
  explicit Validity(ModuleOp module);

  Definitions names;
  /// The input dimensions, in the order of their fields.
  SmallVector<Symbol> dimensions;
  /// Those that the conditions force to be 0, once all earlier ones are not.
  SmallVector<Symbol> empty;
  /// The bounds of the dimensions, and that the others are at least 1.
  Facts premises;
  /// The premises and all conditions.
  Facts facts;

  /// Conditions on the dimensions in graph order, each simplified by those
  /// before it.
  SmallVector<Condition> steps;
  /// The same statement without repeats: each simplified by all the others.
  SmallVector<Condition> conditions;
  /// The ranges of number formats that `conditions` do not imply.
  SmallVector<Condition> limits;
  /// Those on sizes that depend on values, or in a branch or loop; the first of
  /// each node.
  SmallVector<Condition> deferred;
  /// Set if even empty inputs fail; `conditions` are then those before it that
  /// it conflicts with.
  std::optional<Condition> contradiction;

  /// The one value that is left to a dimension, if there is only one.
  std::optional<int64_t> getOnlySize(Symbol dimension) const;
};

/// Gives a parameter the bounds of `dimension`.
void setBounds(dim::ParameterOp parameter, const DimField &dimension);

/// Whether `plan` can check it: it always applies, and only to dimensions.
bool isPlanned(dim::RequireOp op);

/// The outcome of a bounded search for dimensions that meet all conditions.
struct Example {
  /// A size for each dimension; empty if none was found.
  std::optional<SmallVector<int64_t>> sizes;
  /// Every candidate was ruled out, as opposed to the search giving up.
  bool impossible = false;
};

/// Prefers small sizes, and keeps to the premises.
Example findExample(const Validity &validity);

} // namespace ingot

#endif // INGOT_COMPILER_CONDITIONS_VALIDITY_H
