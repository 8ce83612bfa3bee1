//===- SimplifySizes.h - Apply the conditions to all sizes ------*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_SIMPLIFYSIZES_H
#define INGOT_COMPILER_OPTIMIZE_SIMPLIFYSIZES_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Substitutes the equalities among input dimensions into every type and
/// attribute, and drops the conditions that earlier ones imply. The model stays
/// valid for exactly the same inputs, empty ones included.
void simplifySizes(mlir::ModuleOp module);

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_SIMPLIFYSIZES_H
