//===- Reads.h - How an operation reads its operands ------------*- C++ -*-===//

#ifndef INGOT_COMPILER_SCHEDULE_FUSE_READS_H
#define INGOT_COMPILER_SCHEDULE_FUSE_READS_H

#include "dialects/Graph/GraphOps.h"

namespace ingot {

struct Read {
  Value tensor;
  /// How many leading indices are those of the result's element.
  unsigned rows;
  /// Whether an element may be read more than once for the whole result.
  bool repeats;
  /// Whether whole rows are read, at places that data decide.
  bool looksUpRows = false;
};

/// The reads that `buildElement` makes for `op`.
SmallVector<Read> describeReads(Operation *op);

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_FUSE_READS_H
