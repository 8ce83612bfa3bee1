//===- Random.h - Random draws ----------------------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_MATH_RANDOM_H
#define INGOT_COMPILER_IMPORT_OPERATORS_MATH_RANDOM_H

#include "compiler/Import/Node.h"

namespace ingot {

/// Dropout in training mode, for a node with the inputs of opset 12 and later.
/// `isTraining` is a Bool tensor of rank 0.
void buildTrainingDropout(Node &n, Expr isTraining);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_MATH_RANDOM_H
