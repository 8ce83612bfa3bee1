//===- Loops.h - Questions about loops and their indices --------*- C++ -*-===//

#ifndef INGOT_COMPILER_SCHEDULE_LOOPS_LOOPS_H
#define INGOT_COMPILER_SCHEDULE_LOOPS_LOOPS_H

#include "dialects/Dim/DimOps.h"
#include "dialects/Dim/Facts.h"

namespace ingot {

/// A divisor `d` of `extent` such that writing `index` as `outer * d + inner`
/// removes a division from `formula`, or null. The divisor uses only symbols
/// for which `isInvariant` holds.
Dim findSplit(Dim formula, Symbol index, Dim extent, const Facts &facts,
              function_ref<bool(Symbol)> isInvariant);

/// The loop that is all of the body of `loop`, if both are parallel and its
/// bounds do not depend on `loop`.
dim::ForOp getPerfectChild(dim::ForOp loop);

/// Whether `loop` is the outermost of a perfect nest of parallel loops.
bool startsNest(dim::ForOp loop);

/// `index`, and the symbols under `root` that are bound to values which vary
/// with it.
SymbolSet findVaryingSymbols(Operation *root, Symbol index);

/// Replaces each branch in `loop` that `facts` decide by the side that it
/// takes.
void decideBranches(dim::ForOp loop, const Facts &facts);

/// Roughly how many scalar operations a block runs, in the symbols from
/// outside.
Dim estimateWork(Block &block);

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_LOOPS_LOOPS_H
