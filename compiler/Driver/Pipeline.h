//===- Pipeline.h - The compiler's stages -----------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_PIPELINE_H
#define INGOT_COMPILER_DRIVER_PIPELINE_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot {
using namespace mlir;

enum class Stage : uint8_t { Optimize, Schedule, Lower };

void registerDialects(DialectRegistry &registry);

LogicalResult runStage(ModuleOp module, Stage stage);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_PIPELINE_H
