//===- Diagnose.h - Errors and warnings about conditions --------*- C++ -*-===//

#ifndef INGOT_COMPILER_CONDITIONS_DIAGNOSE_H
#define INGOT_COMPILER_CONDITIONS_DIAGNOSE_H

#include "compiler/Conditions/Validity.h"
#include "compiler/Import/Import.h"

namespace ingot {

/// Emits an error if no input that has elements meets the conditions.
LogicalResult checkSatisfiable(const ImportedModel &model,
                               const Validity &validity);

/// A condition that is more likely a fault of the export than meant.
struct ShapeWarning {
  /// `'batch' is declared dynamic, but ...`.
  std::string summary;
  /// A line for each node that brings it about.
  std::vector<std::string> causes;
  std::string remedy;
};

/// Finds the dynamic dimensions that a constant in the graph pins or ties.
std::vector<ShapeWarning> findShapeWarnings(const ImportedModel &model,
                                            const Validity &validity);

void emitShapeWarning(MLIRContext *context, const ShapeWarning &warning);

} // namespace ingot

#endif // INGOT_COMPILER_CONDITIONS_DIAGNOSE_H
