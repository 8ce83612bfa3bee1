//===- DimFields.h - Naming the dimensions of the inputs --------*- C++ -*-===//
//
// Each name of an input dimension is a field of the header's `NAME_dims`, in
// order of first appearance, and so is each anonymous dimension. Programs are
// written against the fields, so this rule never changes:
//
// 1. An anonymous dimension (unset, -1, "" or "?") is called INPUT_AXIS, such
//    as `ids_0`.
// 2. Each run of characters other than ASCII letters, digits and `_` becomes
//    one `_`, or nothing at either end: `past + seq` is `past_seq`. Leading
//    underscores go too. If nothing is left, the name is `dim`.
// 3. A leading digit gets a `d` before it.
// 4. A keyword of C, C++ or Python, a well-known macro, `min`, `max` and
//    `threads` get a `_` after them.
// 5. A name that these steps leave alone keeps its field. Any other whose field
//    is taken gets the first free suffix of `_2`, `_3` and so on.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_IMPORT_DIMFIELDS_H
#define INGOT_COMPILER_IMPORT_DIMFIELDS_H

#include "compiler/Import/Import.h"
#include "compiler/Import/Model.h"

namespace ingot {

/// Steps 2 to 4.
std::string toIdentifier(StringRef name);

/// Applies `--shape`. Throws `FileError`.
void overrideShapes(GraphDef &graph, const ImportOptions &options);

/// Fills in the dimensions and the inputs of `signature`, as the graph declares
/// them and `--dim` bounds them. Throws `FileError`.
void declareInputs(const GraphDef &graph, const ImportOptions &options,
                   MLIRContext &context, Signature &signature);

/// Throws `FileError` if `--dim` names neither a dimension nor one of the sizes
/// that depend on values.
void checkDimNames(const ImportOptions &options, ArrayRef<DimField> dims,
                   ArrayRef<std::string> valueSizes);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_DIMFIELDS_H
