//===- Indexing.h - Row-major index arithmetic ------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_BUILDER_INDEXING_H
#define INGOT_COMPILER_BUILDER_INDEXING_H

#include "dialects/Dim/Facts.h"

namespace ingot {

/// The offset of an element.
Dim linearize(MLIRContext *context, ArrayRef<Dim> index, ArrayRef<Dim> shape);

/// The index of the element at an offset. `linearize` undoes it exactly,
/// whatever `facts` can prove.
Shape delinearize(Dim offset, ArrayRef<Dim> shape, const Facts &facts);

/// The index in shape `to` of the element at `index` in shape `from`.
Shape reshapeIndex(ArrayRef<Dim> index, ArrayRef<Dim> from, ArrayRef<Dim> to,
                   MLIRContext *context, const Facts &facts);

} // namespace ingot

#endif // INGOT_COMPILER_BUILDER_INDEXING_H
