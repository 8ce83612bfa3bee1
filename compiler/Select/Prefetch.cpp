//===- Prefetch.cpp - Fetching ahead for an epilogue ----------------------===//

#include "compiler/Select/Prefetch.h"

#include "dialects/ContainsOp.h"
#include "dialects/Kernel/KernelOps.h"

using namespace ingot;

/// A result of up to this many elements stays in a near cache.
constexpr int64_t cachedElements = 16384;

/// Whether `offset` can be computed outside the loops, given their indices.
static bool isKnownOutside(dim::ForOp rows, Dim offset) {
  return !containsOp<dim::BindOp>(
      *rows, [&](dim::BindOp bind) { return offset.uses(bind.getSymbol()); });
}

/// The buffers and offsets that are contiguous along a row, and differ by row.
static SmallVector<std::pair<Value, Dim>>
findStreams(dim::ForOp rows, dim::ForOp columns, Value tile) {
  SmallVector<std::pair<Value, Dim>> streams;
  for (Operation &op : *columns.getBody()) {
    if (!isa<memref::LoadOp, memref::StoreOp>(op))
      continue;
    Value buffer = op.getOperand(isa<memref::LoadOp>(op) ? 0 : 1);
    Dim offset = kernel::getFormula(op.getOperands().back());
    if (buffer == tile || !offset || !offset.uses(rows.getSymbol()) ||
        rows->isAncestor(buffer.getParentBlock()->getParentOp()) ||
        !isKnownOutside(rows, offset))
      continue;
    Dim stride = offset.getStride(columns.getSymbol());
    if (stride && stride.is(1) &&
        !llvm::is_contained(streams, std::pair(buffer, offset)))
      streams.emplace_back(buffer, offset);
  }
  return streams;
}

void ingot::prefetchNextTile(GraphBuilder &b, dim::ForOp rows, Value tile,
                             Dim height, Dim width) {
  auto inner = rows.getBody()->getOps<dim::ForOp>();
  if (inner.empty() || b.facts.proves(le(height * width, cachedElements)))
    return;
  dim::ForOp columns = *inner.begin();
  SmallVector<std::pair<Value, Dim>> streams = findStreams(rows, columns, tile);
  if (streams.empty())
    return;

  auto prefetchRow = [&](Dim row, ArrayRef<Expr>) {
    for (auto [buffer, offset] : streams) {
      Dim first = offset.substitute(rows.getSymbol(), row)
                      .substitute(columns.getSymbol(), columns.getBegin());
      kernel::Arguments(b)
          .add(buffer)
          .add(first)
          .add(columns.getEnd() - columns.getBegin())
          .call(rt::Function::Prefetch);
    }
    return GraphBuilder::Exprs();
  };
  Dim end = min(rows.getEnd() * 2 - rows.getBegin(), height);
  b.loop(rows.getEnd(), end, {}, prefetchRow, dim::LoopKind::Sequential);
}
