//===- ExactTensors.h - Where the last bit matters --------------*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_NARROW_EXACTTENSORS_H
#define INGOT_COMPILER_OPTIMIZE_NARROW_EXACTTENSORS_H

#include "dialects/Graph/GraphOps.h"

namespace ingot {

/// The float tensors whose last bit can decide a result, because a rounding, a
/// comparison or the edge of a function's domain sees it before any sum of
/// unspecified order has blurred it.
DenseSet<Value> findExactTensors(Operation *root);

/// Whether `op` stands outside scalar code, and holds no work on whole tensors.
bool isTensorWork(Operation *op);

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_NARROW_EXACTTENSORS_H
