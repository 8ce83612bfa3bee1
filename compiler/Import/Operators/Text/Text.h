//===- Text.h - What the operators on strings share -------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_TEXT_TEXT_H
#define INGOT_COMPILER_IMPORT_OPERATORS_TEXT_TEXT_H

#include "compiler/Import/Operators/Support.h"

namespace ingot {

/// Fails unless the input holds strings.
Expr getStringInput(Node &n, size_t index);

/// Calls a function of the runtime that makes strings of this shape.
Expr makeStrings(Node &n, rt::Function function,
                 ArrayRef<CallArgument> arguments, ArrayRef<Dim> shape);

/// A Cast from strings or to them. Floats get 8 digits, or with `isFixed` 6
/// after the point.
Expr castText(Node &n, Expr x, DType type, bool isFixed = false);

/// Appends the runtime's `Automaton` for a regular expression in RE2's syntax.
/// Unless it `searches`, a match can only start where the text does.
void appendAutomaton(Node &n, StringRef pattern, bool searches,
                     std::vector<uint16_t> &table);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_TEXT_TEXT_H
