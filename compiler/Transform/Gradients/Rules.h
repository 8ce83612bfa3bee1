//===- Rules.h - The gradient of one operation ------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_TRANSFORM_GRADIENTS_RULES_H
#define INGOT_COMPILER_TRANSFORM_GRADIENTS_RULES_H

#include "compiler/Builder/GraphBuilder.h"

namespace ingot {

/// Gradients are float32, but for those of float64 values.
inline DType getGradientType(Value value) {
  return graph::getDType(value) == DType::F64 ? DType::F64 : DType::F32;
}

/// Zeros in the shape of a tensor or a cell.
inline Expr getZeroGradient(GraphBuilder &b, Value value) {
  return b.splat(getGradientType(value), 0, b.wrap(value).getShape());
}

/// What a rule knows of the values that its operation reads.
struct Flow {
  GraphBuilder &b;
  /// Whether the value depends on what is differentiated for.
  function_ref<bool(Value)> isWanted;
  /// A value of the forward pass, for the backward pass to read.
  function_ref<Expr(Value)> recall;
  /// Adds to the gradient of a value.
  function_ref<void(Value, Expr)> add;
};

/// What operand `index` gets of the gradient `g` of `y = fn(x...)`, on tensors
/// or on scalars. Null where the function is flat. In a tie of `Min` or `Max`
/// it gets the share `ofTie`.
Expr derive(Fn fn, size_t index, ArrayRef<Expr> x, Expr y, Expr g,
            double ofTie);

/// False if `op` has no rule on whole tensors.
bool applyTensorRule(const Flow &flow, Operation *op, Expr g);

/// False unless `op` is the runtime's Fourier transform.
bool reverseFourier(const Flow &flow, Operation *op, ArrayRef<Expr> gradients);

/// For `graph.update` and all that `hasElements`: runs their scalar code
/// backward. There is a gradient, or null, for each result.
void reverseScalarCode(const Flow &flow, Operation *op,
                       ArrayRef<Expr> gradients);

[[noreturn]] inline void refuseGradient(GraphBuilder &b, const Twine &reason) {
  b.fail(
      "has no gradient, but lies between the loss and a weight that learns: " +
      reason);
}

} // namespace ingot

#endif // INGOT_COMPILER_TRANSFORM_GRADIENTS_RULES_H
