//===- PackedWeights.h - Constants in the kernels' layouts ------*- C++ -*-===//

#ifndef INGOT_COMPILER_SCHEDULE_PACKEDWEIGHTS_H
#define INGOT_COMPILER_SCHEDULE_PACKEDWEIGHTS_H

#include "compiler/Builder/WeightFormat.h"

namespace ingot {

/// On a float32 matrix that loops, too, read as `packFloats` lays it out.
constexpr StringLiteral inPanelsAttribute = "in_panels";

/// Each takes a constant as a matrix whose columns are its last axis, and only
/// writes a recipe. The layouts are in `runtime_support`.
BlobRef packFloats(graph::ConstantOp weights, int64_t groups = 1);
BlobRef packNarrow(graph::ConstantOp weights, const WeightFormat &format);
BlobRef packIntegers(graph::ConstantOp weights);
BlobRef packWinograd(graph::ConstantOp weights, int64_t tile);
/// For bare metal; float32 or int8.
BlobRef packColumns(graph::ConstantOp weights);

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_PACKEDWEIGHTS_H
