//===- Template.h - Text with named holes -----------------------*- C++ -*-===//

#ifndef INGOT_CODEGEN_LIBRARY_TEMPLATE_H
#define INGOT_CODEGEN_LIBRARY_TEMPLATE_H

#include "llvm/ADT/StringMap.h"

#include <string>

namespace ingot {

/// Replaces each `@key@`. Unlike `formatv`, it leaves C's braces alone. The
/// values are not searched again, so they may be any text.
inline std::string fillTemplate(llvm::StringRef text,
                                const llvm::StringMap<std::string> &values) {
  std::string result;
  while (!text.empty()) {
    auto [literal, hole] = text.split('@');
    auto [key, rest] = hole.split('@');
    result += literal;
    if (!key.empty())
      result += values.at(key);
    text = rest;
  }
  return result;
}

} // namespace ingot

#endif // INGOT_CODEGEN_LIBRARY_TEMPLATE_H
