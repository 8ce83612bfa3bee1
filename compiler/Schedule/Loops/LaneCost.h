//===- LaneCost.h - Which loop should run across the lanes ------*- C++ -*-===//

#ifndef INGOT_COMPILER_SCHEDULE_LOOPS_LANECOST_H
#define INGOT_COMPILER_SCHEDULE_LOOPS_LANECOST_H

#include "dialects/Dim/DimOps.h"

namespace ingot {

/// The loads and stores that are far apart along one loop of a perfect nest,
/// and contiguous along others. Transposing tiles makes them contiguous too.
struct Staging {
  /// The first has a stride of 1, and each goes on where the one before ends.
  /// All but the last have constant bounds.
  SmallVector<dim::ForOp, 2> partners;
  SmallVector<Operation *> accesses;
};

/// For the index of `loop` across the lanes. It may be empty.
Staging findStaging(ArrayRef<dim::ForOp> nest, dim::ForOp loop);

/// The loop of a perfect nest that should be innermost.
size_t chooseLaneLoop(ArrayRef<dim::ForOp> nest);

/// Exchanges the indices and bounds of two loops of a perfect nest.
inline void swapIndices(dim::ForOp a, dim::ForOp b) {
  std::swap(a.getProperties(), b.getProperties());
}

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_LOOPS_LANECOST_H
