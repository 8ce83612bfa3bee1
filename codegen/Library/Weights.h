//===- Weights.h - A model's constants as bytes and as source ---*- C++ -*-===//

#ifndef INGOT_CODEGEN_LIBRARY_WEIGHTS_H
#define INGOT_CODEGEN_LIBRARY_WEIGHTS_H

#include "codegen/Library/Library.h"

namespace ingot {

/// Writes the block of weights, with one of them in memory at a time.
void writeWeights(const Program &program, raw_ostream &os);

/// Writes the file for `--weights external`, and gives its build id.
uint64_t writeWeightFile(const Program &program, llvm::raw_pwrite_stream &os);

/// Source that defines `ingot_weights_NAME` as an array.
void printWeightsAsArray(const Library &library, raw_ostream &os);

/// Source that has the assembler define it from what `writeWeights` wrote to
/// `path`, which is a hundred times faster to compile.
std::string printWeightsAsInclusion(const Library &library, StringRef path);

constexpr int64_t hugePageBytes = 2 << 20;

/// Source that, when a shared library is loaded, asks Linux to read its weights
/// in huge pages. It must follow their declaration.
std::string printHugePageRequest(const Library &library);

} // namespace ingot

#endif // INGOT_CODEGEN_LIBRARY_WEIGHTS_H
