//===- Epilogue.h - Finding the work that follows a product -----*- C++ -*-===//

#ifndef INGOT_COMPILER_SELECT_EPILOGUE_H
#define INGOT_COMPILER_SELECT_EPILOGUE_H

#include "compiler/Builder/GraphBuilder.h"

namespace ingot {

/// The operations that turn the result of a product into `result`, element for
/// element. Nothing else uses the values on the way.
struct Epilogue {
  Value source, result;
  SmallVector<Operation *> operations;
  /// The reshapes and transposes among them, in order.
  SmallVector<Operation *> views;

  /// Where the element at `index` in `source` ends up in `result`.
  Shape getResultIndex(GraphBuilder &b, ArrayRef<Dim> index) const;
};

/// Where the element at `index` in the operand of a reshape or transpose goes.
Shape moveIndex(GraphBuilder &b, Operation *view, ArrayRef<Dim> index);

/// The longest epilogue after `source` that takes no operation in `taken`, and
/// still works on whole vectors of a tile's rows or, if `alsoByColumns`, of its
/// columns.
Epilogue growEpilogue(GraphBuilder &b, Value source,
                      const DenseSet<Operation *> &taken,
                      bool alsoByColumns = false);

} // namespace ingot

#endif // INGOT_COMPILER_SELECT_EPILOGUE_H
