//===- StageTransposes.cpp - Tiles for accesses across rows ---------------===//
//
// A vector whose lanes lie a row apart would be moved lane by lane, and use one
// element of each cache line. So the two loops are tiled, and the runtime
// transposes each tile to or from the stack, where the loop finds it
// contiguous. Whatever else the loop computes stays fused.
//
//===----------------------------------------------------------------------===//

#include "compiler/Schedule/Loops/LaneCost.h"
#include "compiler/Schedule/Loops/Loops.h"
#include "compiler/Schedule/Passes.h"
#include "dialects/Dim/Symbols.h"

namespace ingot {
#define GEN_PASS_DEF_STAGETRANSPOSES
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using dim::ForOp;

/// Of all the tiles of a loop together.
constexpr int64_t stagedBytes = 16384;
constexpr int64_t lanes = 16, usualSide = 64, mostColumns = 1024;

namespace {
/// The part of a loop's range that one tile covers.
struct Span {
  Symbol index;
  Dim first, count;
};
} // namespace

/// Builds a loop over tiles of `size` turns of `loop`, unless one is enough,
/// and enters it.
static Span enterTiles(ImplicitLocOpBuilder &b, ForOp loop, int64_t size,
                       SymbolSource &symbols) {
  Dim turns = loop.getEnd() - loop.getBegin();
  if (turns.getConstant().value_or(size + 1) <= size)
    return {loop.getSymbol(), loop.getBegin(), turns};
  auto tiles =
      b.create<ForOp>(symbols.next("tile"), turns * 0, ceilDiv(turns, size),
                      ValueRange(), dim::LoopKind::Parallel);
  b.setInsertionPointToStart(tiles.getBody());
  b.setInsertionPoint(b.create<dim::YieldOp>());
  Dim done = Dim::get(tiles.getSymbol()) * size;
  return {loop.getSymbol(), loop.getBegin() + done,
          mod(turns, size).is(0) ? turns * 0 + size : min(turns - done, size)};
}

/// The turns of `outer` and of `inner` in a tile, where each of the former is
/// `run` rows.
static std::pair<int64_t, int64_t> chooseTile(ForOp outer, int64_t run,
                                              ForOp inner,
                                              ArrayRef<Operation *> accesses) {
  int64_t bytes = 0;
  for (Operation *access : accesses)
    bytes += llvm::divideCeil(
        getElementTypeOrSelf(access->getOperands().drop_back().back())
            .getIntOrFloatBitWidth(),
        8);
  auto limit = [](ForOp loop, int64_t most) {
    return std::clamp<int64_t>(
        (loop.getEnd() - loop.getBegin()).getConstant().value_or(most), 1,
        std::max<int64_t>(most, 1));
  };
  auto side = static_cast<int64_t>(
      llvm::bit_floor<uint64_t>(stagedBytes / bytes / usualSide));
  int64_t turns = limit(outer, std::clamp(side, lanes, usualSide) / run);
  // A rest of less than a tile is not worth one of its own.
  if (limit(outer, 2 * turns) < 2 * turns)
    turns = limit(outer, 2 * turns);
  int64_t columns = std::clamp(
      stagedBytes / bytes / (turns * run) / lanes * lanes, lanes, mostColumns);
  return {turns, llvm::alignTo(limit(inner, llvm::bit_floor<uint64_t>(columns)),
                               lanes)};
}

/// If `loop` only copies, and on the other side of `access` the tile has
/// contiguous rows at even distances: the access on that side.
static Operation *findOtherSide(ArrayRef<ForOp> nest, Operation *access) {
  ForOp inner = nest.back();
  Block &body = *inner.getBody();
  auto loads = body.getOps<memref::LoadOp>();
  auto stores = body.getOps<memref::StoreOp>();
  if (nest.size() != 2 || !llvm::hasSingleElement(loads) ||
      !llvm::hasSingleElement(stores) ||
      !llvm::all_of(body.without_terminator(), [](Operation &op) {
        return isa<dim::ValueOp, memref::LoadOp, memref::StoreOp>(op);
      }))
    return nullptr;
  memref::LoadOp load = *loads.begin();
  memref::StoreOp store = *stores.begin();
  Operation *other = access == load ? store.getOperation() : load;
  Dim offset = kernel::getFormula(other->getOperands().back());
  Dim along = offset.getStride(inner.getSymbol()),
      down = offset.getStride(ForOp(nest.front()).getSymbol());
  return store.getValue() == load && along && along.is(1) && down ? other
                                                                  : nullptr;
}

/// Takes the partners from the last to the first, and then the loop for
/// vectors. Gives whether the loops remain.
static bool stage(ArrayRef<ForOp> nest, ArrayRef<Operation *> accesses,
                  SymbolSource &symbols) {
  ForOp outer = nest.front(), inner = nest.back();
  Dim row = Dim::get(outer.getSymbol()), zero = row * 0;
  int64_t run = 1;
  for (ForOp partner : nest.drop_front().drop_back()) {
    row = row * partner.getEnd() + Dim::get(partner.getSymbol());
    run *= partner.getEnd().getConstantTerm();
  }
  auto [turns, width] = chooseTile(outer, run, inner, accesses);
  ImplicitLocOpBuilder b(outer.getLoc(), outer);
  Span rows = enterTiles(b, outer, turns, symbols);
  Span columns = enterTiles(b, inner, width, symbols);
  if (b.getInsertionPoint() != outer->getIterator())
    outer->moveBefore(b.getBlock(), b.getInsertionPoint());
  for (auto [loop, span] : {std::pair(outer, rows), {inner, columns}}) {
    loop.setBeginAttr(zero);
    loop.setEndAttr(span.count);
  }
  for (Operation &op : *inner.getBody())
    substituteSymbols(&op, [&](Symbol s) {
      return s == rows.index      ? rows.first + Dim::get(s)
             : s == columns.index ? columns.first + Dim::get(s)
                                  : Dim();
    });

  auto index = [&](Dim size) { return kernel::createIndex(b, size); };
  auto getOffset = [](Operation *access) {
    return kernel::getFormula(access->getOperands().back());
  };
  auto getStart = [&](Operation *access) -> Value {
    Value buffer = access->getOperands().drop_back().back();
    Dim corner = getOffset(access);
    for (ForOp loop : nest)
      corner = corner.substitute(loop.getSymbol(), zero);
    return b.create<kernel::ViewOp>(buffer.getType(), buffer, index(corner));
  };
  auto transpose = [&](Operation *access, Value tile, Dim tilePitch) {
    Value start = getStart(access);
    Value stride = index(getOffset(access).getStride(columns.index));
    Value pitch = index(tilePitch), down = index(rows.count * run),
          across = index(columns.count);
    if (isa<memref::StoreOp>(access))
      b.create<kernel::TransposeOp>(tile, pitch, down, across, start, stride);
    else
      b.create<kernel::TransposeOp>(start, stride, across, down, tile, pitch);
  };
  if (Operation *other = findOtherSide(nest, accesses.front())) {
    b.setInsertionPoint(outer);
    transpose(accesses.front(), getStart(other),
              getOffset(other).getStride(rows.index));
    outer.erase();
    return false;
  }
  for (Operation *access : accesses) {
    OpOperand &buffer = access->getOpOperands().drop_back().back();
    b.setInsertionPoint(outer);
    Value tile =
        b.create<kernel::LocalOp>(buffer.get().getType(), turns * run * width);
    if (isa<memref::StoreOp>(access))
      b.setInsertionPointAfter(outer);
    transpose(access, tile, zero + width);

    b.setInsertionPoint(access);
    buffer.set(tile);
    access->getOpOperands().back().set(
        index(row * width + Dim::get(columns.index)));
  }
  return true;
}

/// Stages what it can in the nest from `loop` on, and again within that tile.
static void stageNest(ForOp loop, SymbolSource &symbols) {
  SmallVector<ForOp> nest = {loop};
  while (ForOp child = getPerfectChild(nest.back()))
    nest.push_back(child);
  Staging staging = nest.back().holdsParallelLoop()
                        ? Staging()
                        : findStaging(nest, nest.back());
  if (staging.accesses.empty())
    return;
  auto indices = llvm::map_to_vector(
      staging.partners, [](ForOp partner) { return partner.getSymbol(); });
  for (Symbol index : llvm::reverse(indices))
    for (size_t i = 0; i + 2 < nest.size(); ++i)
      if (nest[i].getSymbol() == index)
        swapIndices(nest[i], nest[i + 1]);
  ArrayRef<ForOp> tiled = ArrayRef(nest).take_back(indices.size() + 1);
  if (stage(tiled, staging.accesses, symbols))
    stageNest(tiled.front(), symbols);
}

namespace {

struct StageTransposesPass
    : ingot::impl::StageTransposesBase<StageTransposesPass> {
  void runOnOperation() override {
    SmallVector<ForOp> outermost;
    getOperation().walk([&](ForOp loop) {
      if (startsNest(loop) && loop->getParentOfType<kernel::InlineOp>())
        outermost.push_back(loop);
    });
    SymbolSource symbols(getOperation());
    for (ForOp loop : outermost)
      stageNest(loop, symbols);
  }
};

} // namespace
