//===- Activation.h - Activations that attributes name ----------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_MATH_ACTIVATION_H
#define INGOT_COMPILER_IMPORT_OPERATORS_MATH_ACTIVATION_H

#include "compiler/Import/Node.h"

namespace ingot {

using Activation = std::function<Expr(Expr)>;

/// Takes the parameters that the function needs off the fronts of the lists.
Activation parseActivation(Node &n, StringRef name, ArrayRef<double> &alphas,
                           ArrayRef<double> &betas);

/// Applies what a fused convolution's attributes name, if anything.
Expr activateConv(Node &n, Expr y);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_MATH_ACTIVATION_H
