//===- StringTable.h - The strings that a model knows -----------*- C++ -*-===//

#ifndef INGOT_DIALECTS_GRAPH_STRINGTABLE_H
#define INGOT_DIALECTS_GRAPH_STRINGTABLE_H

#include "llvm/ADT/StringMap.h"

#include <vector>

namespace ingot {

/// Numbers each distinct string, so that a tensor of strings is one of numbers.
/// The empty string is 0.
class StringTable {
public:
  StringTable() { add(""); }

  uint32_t add(llvm::StringRef text) {
    auto [entry, isNew] = numbers.try_emplace(text, strings.size());
    if (isNew)
      strings.push_back(text.str());
    return entry->second;
  }

  /// In the order of their numbers.
  const std::vector<std::string> &getAll() const { return strings; }

private:
  llvm::StringMap<uint32_t> numbers;
  std::vector<std::string> strings;
};

} // namespace ingot

#endif // INGOT_DIALECTS_GRAPH_STRINGTABLE_H
