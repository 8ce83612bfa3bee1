//===- Reflection.h - The source that describes a model ---------*- C++ -*-===//

#ifndef INGOT_CODEGEN_LIBRARY_REFLECTION_H
#define INGOT_CODEGEN_LIBRARY_REFLECTION_H

#include "codegen/Library/Library.h"

namespace ingot {

/// Prints a `constexpr` array and gives its name, or `nullptr` for an empty
/// one.
std::string printArray(raw_ostream &os, StringRef type, const Twine &name,
                       ArrayRef<std::string> entries);

/// Defines `NAME_get_model`, after the model's tables and its other functions.
void printReflection(const Library &library, raw_ostream &os);

} // namespace ingot

#endif // INGOT_CODEGEN_LIBRARY_REFLECTION_H
