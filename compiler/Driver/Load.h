//===- Load.h - A model with its sizes solved and checked -------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_LOAD_H
#define INGOT_COMPILER_DRIVER_LOAD_H

#include "compiler/Import/Import.h"

namespace ingot {

/// `importModel`, then `--loop-over`, and the simplification of sizes. A model
/// that no input satisfies is an error, and has no module.
ImportedModel loadModel(StringRef path, const ImportOptions &options,
                        MLIRContext &context);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_LOAD_H
