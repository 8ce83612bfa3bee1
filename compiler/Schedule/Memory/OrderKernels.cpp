//===- OrderKernels.cpp - The order with the lowest peak of memory --------===//
//
// A beam search, which keeps the graph's own order unless it finds a lower peak
// at typical sizes.
//
//===----------------------------------------------------------------------===//

#include "compiler/Schedule/Memory/Placement.h"
#include "compiler/Schedule/Passes.h"
#include "dialects/Dim/Symbols.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/MapVector.h"

namespace ingot {
#define GEN_PASS_DEF_ORDERKERNELS
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using kernel::InlineOp;

constexpr size_t mostKernels = 256, beamWidth = 16;

namespace {

/// Searches the orders of kernels between which nothing else uses memory.
class OrderSearch {
public:
  OrderSearch(ArrayRef<InlineOp> kernels, const Facts &facts);

  /// Empty unless it finds a better order than the present one.
  SmallVector<unsigned> run() const;

private:
  struct Buffer {
    int64_t bytes = 0;
    SmallVector<unsigned, 4> users;
    /// Whether it is in use before these kernels, and after them.
    bool isEarly = false, isLate = false;
  };
  struct State {
    SmallVector<unsigned> order;
    llvm::BitVector done;
    int64_t alive = 0, peak = 0;
  };

  State advance(State state, unsigned kernel) const;

  llvm::MapVector<Value, Buffer> buffers;
  std::vector<llvm::SmallSetVector<Value, 4>> used;
  std::vector<SmallVector<unsigned>> predecessors;
};

} // namespace

static Value getRoot(Value buffer) {
  while (auto view = buffer.getDefiningOp<kernel::ViewOp>())
    buffer = view.getSource();
  return buffer;
}

OrderSearch::OrderSearch(ArrayRef<InlineOp> kernels, const Facts &facts)
    : used(kernels.size()), predecessors(kernels.size()) {
  DenseMap<Value, unsigned> lastWriter;
  for (unsigned i : llvm::seq<unsigned>(kernels.size())) {
    DenseSet<Value> written = kernel::findWritten(kernels[i]);
    kernels[i]->walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        if (isa<MemRefType>(operand.getType()))
          used[i].insert(getRoot(operand));
    });
    for (Value buffer : used[i]) {
      SmallVector<unsigned, 4> &users = buffers[buffer].users;
      if (written.contains(buffer)) {
        predecessors[i].append(users);
        lastWriter[buffer] = i;
      } else if (lastWriter.contains(buffer)) {
        predecessors[i].push_back(lastWriter[buffer]);
      }
      users.push_back(i);
    }
  }

  Block *block = kernels.front()->getBlock();
  for (auto &[value, buffer] : buffers) {
    auto alloc = value.getDefiningOp<kernel::AllocOp>();
    if (!alloc)
      continue;
    buffer.bytes = getTypicalBytes(alloc.getBytes(), facts);
    for (Operation *user : value.getUsers()) {
      user = block->findAncestorOpInBlock(*user);
      buffer.isEarly |= user->isBeforeInBlock(kernels.front());
      buffer.isLate |= kernels.back()->isBeforeInBlock(user);
    }
  }
}

OrderSearch::State OrderSearch::advance(State state, unsigned kernel) const {
  auto isDone = [&](unsigned user) { return state.done.test(user); };
  for (Value value : used[kernel])
    if (const Buffer &buffer = buffers.find(value)->second;
        !buffer.isEarly && llvm::none_of(buffer.users, isDone))
      state.alive += buffer.bytes;
  state.peak = std::max(state.peak, state.alive);
  state.done.set(kernel);
  state.order.push_back(kernel);
  for (Value value : used[kernel])
    if (const Buffer &buffer = buffers.find(value)->second;
        !buffer.isLate && llvm::all_of(buffer.users, isDone))
      state.alive -= buffer.bytes;
  return state;
}

SmallVector<unsigned> OrderSearch::run() const {
  auto all = llvm::seq<unsigned>(used.size());
  State present{{}, llvm::BitVector(used.size())};
  std::vector<State> beam = {present};
  for (unsigned step : all) {
    present = advance(std::move(present), step);
    std::vector<State> next;
    for (const State &state : beam)
      for (unsigned kernel : all)
        if (!state.done.test(kernel) &&
            llvm::all_of(predecessors[kernel],
                         [&](unsigned i) { return state.done.test(i); }))
          next.push_back(advance(state, kernel));
    llvm::stable_sort(next, [](const State &x, const State &y) {
      return std::pair(x.peak, x.alive) < std::pair(y.peak, y.alive);
    });
    beam.clear();
    for (State &state : next)
      if (beam.size() < beamWidth &&
          llvm::none_of(
              beam, [&](const State &kept) { return kept.done == state.done; }))
        beam.push_back(std::move(state));
  }
  return beam.front().peak < present.peak ? beam.front().order
                                          : SmallVector<unsigned>();
}

/// Kernels only move down, so all that they rely on still comes before them.
static void reorder(ArrayRef<InlineOp> kernels, const Facts &facts) {
  if (kernels.size() < 3)
    return;
  Operation *end = kernels.back()->getNextNode();
  SmallVector<unsigned> order = OrderSearch(kernels, facts).run();
  for (unsigned i : order)
    kernels[i]->moveBefore(end);
  for (unsigned i : order) {
    kernels[i]->walk([&](Operation *op) {
      for (Value operand : op->getOperands()) {
        auto alloc = operand.getDefiningOp<kernel::AllocOp>();
        if (alloc && llvm::none_of(alloc->getUsers(), [&](Operation *user) {
              return end->getBlock()
                  ->findAncestorOpInBlock(*user)
                  ->isBeforeInBlock(kernels[i]);
            }))
          alloc->moveBefore(kernels[i]);
      }
    });
  }
}

static bool isBarrier(Operation &op) {
  if (auto view = dyn_cast<kernel::ViewOp>(op))
    return getRoot(view).getDefiningOp<kernel::AllocOp>();
  return op.getNumRegions() > 0 || op.hasTrait<OpTrait::IsTerminator>() ||
         isa<kernel::ExitOp>(op) ||
         llvm::any_of(op.getOperandTypes(), llvm::IsaPred<MemRefType>);
}

namespace {

struct OrderKernelsPass : ingot::impl::OrderKernelsBase<OrderKernelsPass> {
  void runOnOperation() override {
    Block *entry = kernel::getEntry(getOperation());
    if (!entry)
      return;
    Facts facts = getEntryFacts(*entry);
    std::vector<SmallVector<InlineOp>> runs(1);
    for (Operation &op : *entry) {
      auto kernel = dyn_cast<InlineOp>(op);
      if (kernel)
        runs.back().push_back(kernel);
      if (kernel ? runs.back().size() == mostKernels : isBarrier(op))
        runs.emplace_back();
    }
    for (ArrayRef<InlineOp> kernels : runs)
      reorder(kernels, facts);
  }
};

} // namespace
