//===- FindWeightFormat.h - How a model stores its weights ------*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_NARROW_FINDWEIGHTFORMAT_H
#define INGOT_COMPILER_OPTIMIZE_NARROW_FINDWEIGHTFORMAT_H

#include "compiler/Builder/Quantized.h"
#include "compiler/Builder/WeightFormat.h"
#include "compiler/Optimize/Folding/ConstantTable.h"

namespace ingot {

/// Whether `op` widens a narrow number without changing it.
bool keepsValues(Operation *op);

/// `matchDequantized`, or the same for floats of a sign and up to 7 more bits.
std::optional<Dequantized> matchScaled(GraphBuilder &b, Value tensor);

/// A narrow format that holds `weights` exactly, which `table` must know.
std::optional<WeightFormat> findFormat(GraphBuilder &b, Value weights,
                                       const ConstantTable &table);

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_NARROW_FINDWEIGHTFORMAT_H
