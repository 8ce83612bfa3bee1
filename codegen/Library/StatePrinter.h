//===- StatePrinter.h - The C and C++ for a state ---------------*- C++ -*-===//

#ifndef INGOT_CODEGEN_LIBRARY_STATEPRINTER_H
#define INGOT_CODEGEN_LIBRARY_STATEPRINTER_H

#include "codegen/Library/Library.h"

namespace ingot {

/// The functions that only a model with a state has in its header.
void printStatePrototypes(const Library &library, raw_ostream &os);

/// Defines `kState`, given the name of the array of its tensors.
void printStateLayout(const Signature &signature, StringRef tensors,
                      raw_ostream &os);

/// Defines the functions, and `kStateFunctions`. `copyDims` fills `fields`.
void printStateFunctions(const Library &library, StringRef copyDims,
                         raw_ostream &os);

} // namespace ingot

#endif // INGOT_CODEGEN_LIBRARY_STATEPRINTER_H
