//===- ForeignStrings.h - Strings that are not a model's own ----*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_FOREIGNSTRINGS_H
#define INGOT_COMPILER_IMPORT_FOREIGNSTRINGS_H

#include "compiler/Import/Model.h"
#include "llvm/ADT/StringSet.h"

namespace ingot {

/// Follows the strings that a run gets or makes through the ONNX graph. An
/// output that may hold any needs room for their characters, so this decides
/// how the header passes it.
struct ForeignStrings {
  bool reach(const NodeDef &node) const {
    auto isHolder = [&](StringRef name) { return holders.contains(name); };
    return llvm::any_of(node.inputs, isHolder) ||
           llvm::any_of(node.captures, isHolder);
  }

  /// The values that may hold some.
  llvm::StringSet<> holders;
  /// The inputs and the operations that have brought some so far.
  size_t sources = 0;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_FOREIGNSTRINGS_H
