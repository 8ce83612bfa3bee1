//===- StringsPrinter.h - The strings that a model knows --------*- C++ -*-===//

#ifndef INGOT_CODEGEN_LIBRARY_STRINGSPRINTER_H
#define INGOT_CODEGEN_LIBRARY_STRINGSPRINTER_H

#include "dialects/Graph/Signature.h"

namespace ingot {

/// Prints the runtime's `KnownStrings`, and gives a pointer to that.
std::string printKnownStrings(const Signature &signature, raw_ostream &os);

} // namespace ingot

#endif // INGOT_CODEGEN_LIBRARY_STRINGSPRINTER_H
