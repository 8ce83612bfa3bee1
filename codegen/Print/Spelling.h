//===- Spelling.h - How C++ writes types, constants and text ----*- C++ -*-===//

#ifndef INGOT_CODEGEN_PRINT_SPELLING_H
#define INGOT_CODEGEN_PRINT_SPELLING_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

#include <string>

namespace ingot {
using namespace mlir;

/// `vector<[1]xT>` is one of the runtime's vectors, and with this size it is a
/// bundle of them.
constexpr int64_t bundleSize = 2;
bool isBundle(Type type);

/// Empty for a type that generated code has no name for. A pointer's ends in
/// `*`.
std::string spellType(Type type);

/// An expression of exactly the constant's type and bits. An index is a plain
/// literal.
std::string spellConstant(TypedAttr value);

/// Whether `op` is arithmetic that takes the environment.
bool isChecked(Operation *op);

/// The runtime's function, for scalars and vectors alike, that does what `op`
/// does to its operands. Empty if there is none.
std::string getFunctionName(Operation *op);

} // namespace ingot

#endif // INGOT_CODEGEN_PRINT_SPELLING_H
