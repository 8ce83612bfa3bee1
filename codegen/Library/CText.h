//===- CText.h - A model's text inside C source -----------------*- C++ -*-===//

#ifndef INGOT_CODEGEN_LIBRARY_CTEXT_H
#define INGOT_CODEGEN_LIBRARY_CTEXT_H

#include "dialects/Graph/Signature.h"
#include "llvm/ADT/StringExtras.h"

#include <string>

namespace ingot {

/// A quoted literal, in ASCII, that holds exactly these bytes.
std::string toCString(StringRef text);

/// The initializer of an `ingot_string`.
std::string toSizedCString(StringRef text);

std::string toCInteger(int64_t value);

/// `{a, b, c}`.
template <class... Members>
std::string braced(const Members &...members) {
  return "{" + llvm::join_items(", ", members...) + "}";
}

/// The initializer of each key of a ZipMap.
std::vector<std::string> spellKeys(const Port &output);

/// One line of ASCII that cannot end or extend a comment of either kind.
std::string toCComment(StringRef text);

/// The letters and digits of `text`, with one underscore for each gap.
std::string toCWord(StringRef text);

/// `float`, `int64_t`; an unsigned integer for a type that C lacks.
StringRef getCStorageType(DType type);

/// `INGOT_FLOAT32`.
std::string getCTypeConstant(DType type);

} // namespace ingot

#endif // INGOT_CODEGEN_LIBRARY_CTEXT_H
