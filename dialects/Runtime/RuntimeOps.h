//===- RuntimeOps.h - An operation for each tuned kernel --------*- C++ -*-===//

#ifndef INGOT_DIALECTS_RUNTIME_RUNTIMEOPS_H
#define INGOT_DIALECTS_RUNTIME_RUNTIMEOPS_H

#include "dialects/Runtime/Runtime.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ingot::rt {
inline Members::value_type getMember(StringRef name, ValueRange values) {
  return {name, values.empty() ? Value() : values.front()};
}
} // namespace ingot::rt

#define GET_TYPEDEF_CLASSES
#include "dialects/Runtime/RuntimeTypes.h.inc"

#define GET_OP_CLASSES
#include "dialects/Runtime/RuntimeOps.h.inc"

#endif // INGOT_DIALECTS_RUNTIME_RUNTIMEOPS_H
