//===- CText.h - A model's text inside C source -----------------*- C++ -*-===//

#ifndef INGOT_CODEGEN_LIBRARY_CTEXT_H
#define INGOT_CODEGEN_LIBRARY_CTEXT_H

#include "dialects/Graph/DType.h"

#include <string>

namespace ingot {

/// A quoted literal, in ASCII, that holds exactly these bytes.
std::string toCString(StringRef text);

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
