//===- Runtime.h - The runtime dialect and the target -----------*- C++ -*-===//

#ifndef INGOT_DIALECTS_RUNTIME_RUNTIME_H
#define INGOT_DIALECTS_RUNTIME_RUNTIME_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"

#include "dialects/Runtime/RuntimeDialect.h.inc"
#include "dialects/Runtime/RuntimeEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/Runtime/RuntimeAttributes.h.inc"

namespace ingot::rt {
using namespace mlir;

/// Whether the target of the module around `op` has `capability`. A module
/// without a target has them all.
bool targetHas(Operation *op, Capability capability);
void setTarget(ModuleOp module, Capability capabilities);

/// The products that some instruction sets are there for.
enum class Products : uint8_t { Any, Integer, Bfloat };

using Members = SmallVector<std::pair<StringRef, Value>>;

LogicalResult verifyEpilogues(Operation *op);

} // namespace ingot::rt

#include "dialects/Runtime/RuntimeInterfaces.h.inc"

#endif // INGOT_DIALECTS_RUNTIME_RUNTIME_H
