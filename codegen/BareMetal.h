//===- BareMetal.h - What passes know of the target -------------*- C++ -*-===//

#ifndef INGOT_CODEGEN_BAREMETAL_H
#define INGOT_CODEGEN_BAREMETAL_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// A module for bare metal runs on one thread, without vectors, and keeps code
/// and memory small.
inline constexpr llvm::StringLiteral bareMetalAttribute = "kernel.bare_metal";

inline bool isForBareMetal(mlir::Operation *op) {
  while (op->getParentOp() && !op->hasAttr(bareMetalAttribute))
    op = op->getParentOp();
  return op->hasAttr(bareMetalAttribute);
}

} // namespace ingot

#endif // INGOT_CODEGEN_BAREMETAL_H
