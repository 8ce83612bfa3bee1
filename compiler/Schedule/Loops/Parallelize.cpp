//===- Parallelize.cpp - Outer loops over threads -------------------------===//
//
// Only independent elements are spread, never the terms of a sum, so results do
// not depend on the number of threads.
//
//===----------------------------------------------------------------------===//

#include "codegen/Lower/Lanes.h"
#include "compiler/Builder/Indexing.h"
#include "compiler/Schedule/Loops/Loops.h"
#include "compiler/Schedule/Passes.h"
#include "dialects/Dim/Symbols.h"
#include "dialects/Graph/GraphOps.h"
#include "runtime_support/core/platform.h"

namespace ingot {
#define GEN_PASS_DEF_PARALLELIZE
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using dim::ForOp;

/// Fewer operations than this are done before another thread wakes.
constexpr int64_t smallWork = 32768;
static_assert(kernel::alignment == ingot_rt::kBufferAlignment);

/// Roughly how many operations a cycle does.
constexpr int64_t workPerCycle = 8;
/// This many items keep any usual number of threads busy.
constexpr int64_t enoughItems = 64;

namespace {

class Spreader {
public:
  Spreader(kernel::InlineOp kernel, SymbolSource &symbols)
      : kernel(kernel), b(kernel.getLoc(), kernel), symbols(symbols) {}

  void run();

private:
  void spread(ForOp loop);
  /// Moves the row buffers under `root` into scratch, of which `slot` picks the
  /// thread's part.
  void placeRows(Operation *root, Dim slot);
  Dim constant(int64_t value) { return Dim::get(b.getContext(), value); }

  kernel::InlineOp kernel;
  ImplicitLocOpBuilder b;
  SymbolSource &symbols;
};

} // namespace

/// Whether a single loop writes all of a buffer, in order.
static bool isLine(memref::AllocaOp row) {
  return llvm::all_of(row->getUsers(), [&](Operation *user) {
    auto store = dyn_cast<memref::StoreOp>(user);
    auto loop = dyn_cast<ForOp>(user->getParentOp());
    return !store || (loop && loop.getEnd() ==
                                  kernel::getFormula(row.getDynamicSizes()[0]));
  });
}

void Spreader::placeRows(Operation *root, Dim slot) {
  root->walk([&](memref::AllocaOp row) {
    DType type =
        getDTypeOfScalar(row.getType().getElementType()).value_or(DType::I64);
    int64_t perLine = rt::targetHas(row, rt::Capability::Vectors)
                          ? kernel::alignment / getByteWidth(type)
                          : 1;
    Dim count = ceilDiv(kernel::getFormula(row.getDynamicSizes()[0]), perLine) *
                perLine;
    Dim copies =
        slot.is(0) ? constant(1) : Dim::get(getThreadsSymbol(b.getContext()));

    b.setInsertionPoint(kernel);
    Value scratch = b.create<kernel::AllocOp>(
        row.getType(), count * copies * getByteWidth(type));
    b.setInsertionPoint(row);
    auto view = b.create<kernel::ViewOp>(row.getType(), scratch,
                                         kernel::createIndex(b, slot * count));
    view->setAttr(kernel::nameHint, b.getStringAttr("row"));
    if (perLine >= mostLanes && isLine(row))
      view->setAttr(paddedAttribute, b.getUnitAttr());
    row.replaceAllUsesWith(view.getResult());
    row.erase();
  });
}

/// Whether the turns of `child` should be items too, beside those of the loops
/// around it. Each item pays for the divisions that find its indices.
static bool needsMoreItems(ArrayRef<Dim> extents, ForOp child) {
  // A guess at a size that varies. One of them is the batch, which is often 1.
  constexpr int64_t usualSize = 8, smallItem = 512;
  Dim items = product(child.getContext(), extents);
  int64_t guess = items.getConstant().value_or(
      items.evaluate([](Symbol) { return usualSize; }).value_or(0) / usualSize);
  bool isSmall =
      estimateWork(*child.getBody()).getConstant().value_or(smallItem) <
      smallItem;
  return guess < (isSmall ? usualSize / 2 : enoughItems);
}

void Spreader::spread(ForOp loop) {
  // The innermost loop is for the vectors. The items are the turns of the loops
  // around it or, if there are none, blocks of its own turns.
  SmallVector<ForOp> nest = {loop};
  Shape extents = {loop.getEnd()};
  for (ForOp child = getPerfectChild(loop);
       child && child.getBegin().is(0) && child.holdsParallelLoop() &&
       needsMoreItems(extents, child);
       child = getPerfectChild(child)) {
    nest.push_back(child);
    extents.push_back(child.getEnd());
  }
  int64_t block = loop.holdsParallelLoop() ? 1 : loop.holdsLoop() ? 16 : 1024;
  Dim turns = product(b.getContext(), extents);
  Dim cost =
      ceilDiv(estimateWork(*nest.back().getBody()) * block, workPerCycle);

  b.setInsertionPoint(loop);
  kernel::CallOp call = kernel::Arguments(b)
                            .add(ceilDiv(turns, block))
                            .add(cost)
                            .call(rt::Function::ParallelFor);
  if (kernel::canFail(loop) && loop->getNextNode())
    kernel::createExitOnFailure(b);
  Block &body = call.getCallbacks().front().emplaceBlock();
  b.setInsertionPointToEnd(&body);
  auto take = [&](StringRef stem) {
    Symbol symbol = symbols.next(stem);
    b.create<dim::BindOp>(body.addArgument(b.getIndexType(), b.getLoc()),
                          symbol, constant(0), Dim());
    return Dim::get(symbol);
  };
  Dim begin = take("begin"), end = take("end"), slot = take("slot");

  Symbol item = nest.size() == 1 ? loop.getSymbol() : symbols.next("item");
  auto range = b.create<ForOp>(item, begin * block,
                               block == 1 ? end : min(end * block, turns),
                               ValueRange(), dim::LoopKind::Parallel);
  b.create<dim::YieldOp>();
  range.getRegion().takeBody(nest.back().getRegion());
  if (nest.size() > 1) {
    b.setInsertionPointToStart(range.getBody());
    for (auto [level, position] :
         llvm::zip(nest, delinearize(Dim::get(item), extents, Facts())))
      b.create<dim::BindOp>(kernel::createIndex(b, position), level.getSymbol(),
                            constant(0), level.getEnd() - 1);
  }
  loop.erase();
  placeRows(call, slot);
}

void Spreader::run() {
  for (ForOp loop : llvm::to_vector(kernel.getBody()->getOps<ForOp>())) {
    Dim work = estimateWork(*loop.getBody()) * loop.getEnd();
    if (rt::targetHas(loop, rt::Capability::Threads) &&
        loop.getKind() == dim::LoopKind::Parallel && loop.getBegin().is(0) &&
        work.getConstant().value_or(smallWork) >= smallWork)
      spread(loop);
  }
  placeRows(kernel, constant(0));
}

namespace {

struct ParallelizePass : ingot::impl::ParallelizeBase<ParallelizePass> {
  void runOnOperation() override {
    SymbolSource symbols(getOperation());
    getOperation().walk<WalkOrder::PreOrder>([&](kernel::InlineOp kernel) {
      Spreader(kernel, symbols).run();
      return WalkResult::skip();
    });
  }
};

} // namespace
