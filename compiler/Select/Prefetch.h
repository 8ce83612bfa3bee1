//===- Prefetch.h - Fetching ahead for an epilogue --------------*- C++ -*-===//
//
// An epilogue touches its tensors in short bursts, a row's length apart, which
// the processor's own prefetchers do not follow. So it asks for the next tile's
// part of them, which then arrives while that tile is being multiplied.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_SELECT_PREFETCH_H
#define INGOT_COMPILER_SELECT_PREFETCH_H

#include "compiler/Builder/GraphBuilder.h"

namespace ingot {

/// `rows` is the loop nest over one tile of a `height` x `width` result. Builds
/// prefetches of what the same nest would touch in the rows that follow.
void prefetchNextTile(GraphBuilder &b, dim::ForOp rows, Value tile, Dim height,
                      Dim width);

} // namespace ingot

#endif // INGOT_COMPILER_SELECT_PREFETCH_H
