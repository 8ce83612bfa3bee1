//===- Activity.h - What depends on the weights that learn ------*- C++ -*-===//

#ifndef INGOT_COMPILER_TRANSFORM_GRADIENTS_ACTIVITY_H
#define INGOT_COMPILER_TRANSFORM_GRADIENTS_ACTIVITY_H

#include "dialects/Graph/GraphOps.h"

namespace ingot {

/// Its operands, and what its regions use from outside.
llvm::SetVector<Value> getValuesUsed(Operation *op);

/// The values that change with some given ones: floats, and the integers that
/// stand for floats. An index or a comparison does not.
class Activity {
public:
  bool contains(Value value) const { return origins.contains(value); }
  void insert(Value value) { origins.try_emplace(value, value.getLoc()); }
  void propagate(ArrayRef<Operation *> operations);

  /// The node that made an integer out of a float, if `op` reads such a one.
  std::optional<Location> findQuantization(Operation *op) const;

private:
  void propagate(Operation *op);

  DenseMap<Value, Location> origins;
};

/// Where the way from `weight` to `result` first loses its gradient. Empty if
/// there is no way.
std::optional<Location> findFlatNode(ArrayRef<Operation *> operations,
                                     Value weight, Value result);

} // namespace ingot

#endif // INGOT_COMPILER_TRANSFORM_GRADIENTS_ACTIVITY_H
