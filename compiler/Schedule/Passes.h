//===- Passes.h - From the graph to kernels ---------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_SCHEDULE_PASSES_H
#define INGOT_COMPILER_SCHEDULE_PASSES_H

#include "dialects/Kernel/KernelOps.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/Schedule/Passes.h.inc"

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_PASSES_H
