//===- RowPlan.h - The order and the places of a chain's rows ---*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_CHAINS_ROWPLAN_H
#define INGOT_COMPILER_OPTIMIZE_CHAINS_ROWPLAN_H

#include "compiler/Optimize/Chains/Layer.h"

namespace ingot {

struct RowPlan {
  std::vector<ingot_rt::scalar::ChainStep> steps;
  /// Of the rows of the input, and then of each layer's result.
  std::vector<std::vector<uint32_t>> places;
  int64_t scratchBytes = 0;
};

/// Makes the scratch small. Until its own rows are made, the output's memory
/// holds others. If that `mayHoldInput`, the last layer is a copy.
RowPlan planRows(ArrayRef<Layer> layers, bool mayHoldInput);

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_CHAINS_ROWPLAN_H
