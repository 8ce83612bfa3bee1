//===- Passes.h - From kernels to upstream dialects -------------*- C++ -*-===//

#ifndef INGOT_CODEGEN_PASSES_H
#define INGOT_CODEGEN_PASSES_H

#include "dialects/Kernel/KernelOps.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "codegen/Passes.h.inc"

} // namespace ingot

#endif // INGOT_CODEGEN_PASSES_H
