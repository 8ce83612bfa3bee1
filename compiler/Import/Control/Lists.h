//===- Lists.h - Calls for the runtime's lists ------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_CONTROL_LISTS_H
#define INGOT_COMPILER_IMPORT_CONTROL_LISTS_H

#include "compiler/Builder/Expr.h"

namespace ingot {

/// Calls of the functions in `runtime_support/kernels/list.h`, by their result.
void callForEffect(GraphBuilder &b, StringRef callee,
                   ArrayRef<CallArgument> arguments);
Expr callForList(GraphBuilder &b, StringRef callee,
                 ArrayRef<CallArgument> arguments);
Expr callForInteger(GraphBuilder &b, StringRef callee,
                    ArrayRef<CallArgument> arguments);
/// The function takes the name of the node before `arguments`.
Expr callForTensor(GraphBuilder &b, StringRef callee,
                   ArrayRef<CallArgument> arguments, DType type,
                   ArrayRef<Dim> shape);

/// Makes the call that gives `result` pass the name of its node first.
void passNodeName(Expr result);

/// Changes `list`.
void insertItem(Expr list, Dim position, Expr item);

/// A list belongs to the block that makes it. This releases those made in the
/// builder's block after `mark`, or in all of it if `mark` is null. The entry
/// block's last until the run ends.
void releaseLists(GraphBuilder &b, Operation *mark = nullptr);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_CONTROL_LISTS_H
