//===- Placement.h - The order of buffers in the workspace ------*- C++ -*-===//
//
// Sizes are formulas, so no offset is known at compile time, but the order is:
// each buffer starts where the last of the buffers below it ends.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_SCHEDULE_MEMORY_PLACEMENT_H
#define INGOT_COMPILER_SCHEDULE_MEMORY_PLACEMENT_H

#include "dialects/Dim/Facts.h"

#include <vector>

namespace ingot {

/// The size of a buffer for typical dimensions and one thread; at least 1.
int64_t getTypicalBytes(Dim size, const Facts &facts);

struct Lifetime {
  /// Inclusive positions in the program.
  int64_t first, last;
  /// The size for typical dimensions.
  int64_t bytes;
};

struct Placement {
  /// All buffers, each after those below it.
  std::vector<size_t> order;
  /// For each buffer, those that it must start after. What follows from the
  /// other lists may be left out.
  std::vector<SmallVector<size_t, 4>> below;
};

/// Lifetimes come in order of their first positions.
Placement placeBuffers(ArrayRef<Lifetime> lifetimes);

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_MEMORY_PLACEMENT_H
