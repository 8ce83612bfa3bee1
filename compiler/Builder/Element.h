//===- Element.h - One element of an operation's result ---------*- C++ -*-===//
//
// This is the definition of each structured operation. Fusion, constant folding
// and the code for operations without a tuned kernel all follow from it.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_BUILDER_ELEMENT_H
#define INGOT_COMPILER_BUILDER_ELEMENT_H

#include "compiler/Builder/GraphBuilder.h"

namespace ingot {

/// Builds the scalar for an element of a tensor or a cell.
using Reader = function_ref<Expr(Value, ArrayRef<Dim>)>;

/// Whether `buildElement` takes `op`.
bool hasElements(Operation *op);

/// The tensors that `op` uses, as operands or from inside its regions.
SmallVector<Value> getTensorsRead(Operation *op);

/// The index of the operand's element that is at `index` in a view.
Shape getViewedIndex(GraphBuilder &b, Operation *view, ArrayRef<Dim> index);

/// Builds scalar code for the element of the result of `op` at `index`.
Expr buildElement(GraphBuilder &b, Operation *op, ArrayRef<Dim> index,
                  Reader read);

} // namespace ingot

#endif // INGOT_COMPILER_BUILDER_ELEMENT_H
