//===- Padding.h - Zeros where a mask has them ------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_TRANSFORM_PADDING_H
#define INGOT_COMPILER_TRANSFORM_PADDING_H

#include "compiler/Import/Datum.h"
#include "dialects/Graph/Signature.h"

namespace ingot {

/// `--padding`: in each result that has the axes of the input `mask`, puts
/// zeros where that has them. That the rest can then be left out is for the
/// optimiser to find.
void zeroPadding(GraphBuilder &b, const Signature &signature, StringRef mask,
                 MutableArrayRef<Datum> results);

} // namespace ingot

#endif // INGOT_COMPILER_TRANSFORM_PADDING_H
