//===- SinkGroups.h - Normalise groups with channels last -------*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_LAYOUT_SINKGROUPS_H
#define INGOT_COMPILER_OPTIMIZE_LAYOUT_SINKGROUPS_H

#include "compiler/Optimize/Rewriter.h"

namespace ingot {

/// The rule of `sink-transposes` for work on groups of channels.
Value sinkGroups(Rewriter &b, Operation *op);

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_LAYOUT_SINKGROUPS_H
