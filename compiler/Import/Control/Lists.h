//===- Lists.h - Calls for the runtime's lists ------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_CONTROL_LISTS_H
#define INGOT_COMPILER_IMPORT_CONTROL_LISTS_H

#include "compiler/Builder/Expr.h"

namespace ingot {

/// Calls a function that gives a list or an integer.
Expr callFor(GraphBuilder &b, rt::Function callee,
             ArrayRef<CallArgument> arguments);
Expr callForTensor(GraphBuilder &b, rt::Function callee,
                   ArrayRef<CallArgument> arguments, DType type,
                   ArrayRef<Dim> shape);

/// Changes `list`.
void insertItem(Expr list, Dim position, Expr item);

/// A list belongs to the block that makes it. This releases those made in the
/// builder's block after `mark`, or in all of it if `mark` is null. The entry
/// block's last until the run ends.
void releaseLists(GraphBuilder &b, Operation *mark = nullptr);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_CONTROL_LISTS_H
