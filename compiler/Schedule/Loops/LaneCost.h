//===- LaneCost.h - Which loop should run across the lanes ------*- C++ -*-===//

#ifndef INGOT_COMPILER_SCHEDULE_LOOPS_LANECOST_H
#define INGOT_COMPILER_SCHEDULE_LOOPS_LANECOST_H

#include "dialects/Dim/DimOps.h"

namespace ingot {

/// The loads and stores that are far apart along one loop of a perfect nest,
/// and contiguous along `partner`. Transposing tiles makes them contiguous too.
struct Staging {
  dim::ForOp partner;
  SmallVector<Operation *> accesses;
};

/// For the index of `loop` across the lanes. The partner may be null.
Staging findStaging(ArrayRef<dim::ForOp> nest, dim::ForOp loop);

/// The loop of a perfect nest that should be innermost.
size_t chooseLaneLoop(ArrayRef<dim::ForOp> nest);

/// Exchanges the indices and bounds of two loops of a perfect nest.
inline void swapIndices(dim::ForOp a, dim::ForOp b) {
  std::swap(a.getProperties(), b.getProperties());
}

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_LOOPS_LANECOST_H
