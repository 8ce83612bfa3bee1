//===- PlanMemory.cpp - Buffers in the workspace --------------------------===//

#include "codegen/NodeNames.h"
#include "compiler/Schedule/Memory/Placement.h"
#include "compiler/Schedule/Memory/Planned.h"
#include "compiler/Schedule/Memory/Workspace.h"
#include "compiler/Schedule/Passes.h"
#include "dialects/Dim/Polynomial.h"
#include "dialects/Dim/Symbols.h"
#include "dialects/Graph/GraphOps.h"

#include <map>

namespace ingot {
#define GEN_PASS_DEF_PLANMEMORY
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;

/// The last operation in the buffer's own block that uses it, or holds a use.
static Operation *findLastUse(Operation *buffer) {
  Operation *last = buffer;
  SmallVector<Operation *> users(buffer->getUsers());
  while (!users.empty()) {
    Operation *user = users.pop_back_val();
    if (isa<kernel::ViewOp>(user))
      llvm::append_range(users, user->getUsers());
    user = buffer->getBlock()->findAncestorOpInBlock(*user);
    if (last->isBeforeInBlock(user))
      last = user;
  }
  return last;
}

/// Only vectors gain from whole cache lines.
static int64_t getAlignment(Block &entry) {
  return rt::targetHas(entry.getParentOp(), rt::Capability::Vectors)
             ? kernel::alignment
             : sizeof(int64_t);
}

static void placeWeights(Block &entry) {
  auto weights = llvm::to_vector(entry.getOps<kernel::WeightOp>());
  // In order of first use, so that a run reads them as one stream.
  uint64_t offset = 0;
  for (kernel::WeightOp weight : llvm::reverse(weights)) {
    if (weight.use_empty()) {
      weight.erase();
      continue;
    }
    weight.setOffset(offset);
    offset = llvm::alignTo(offset + weight.getBytes(), getAlignment(entry));
  }
}

/// What is set aside at most for a buffer that may turn out far smaller.
constexpr int64_t modest = int64_t{16} << 20;

namespace {

class MemoryPlanner {
public:
  explicit MemoryPlanner(Block &entry)
      : entry(entry), b(entry.getParentOp()->getLoc(), &entry, entry.begin()),
        planned(entry), facts(getEntryFacts(entry)),
        symbols(entry.getParentOp()) {}

  Workspace run();

private:
  void collectBuffers();
  bool mayBeFarBelow(Dim bytes, Dim bound, const Facts &local) const;
  Dim reserveFor(Dim bound);
  void allocateAtRunTime(kernel::AllocOp buffer);
  void allocateIfLarger(kernel::AllocOp buffer, Value memory, Dim offset,
                        Dim reserved);
  SmallVector<Lifetime> findLifetimes();
  void findPeak(ArrayRef<Lifetime> lifetimes);
  /// The top of the workspace, given how to find the highest of some ends.
  Dim stack(ArrayRef<Dim> bytes, function_ref<Dim(ArrayRef<Dim>)> highest,
            SmallVectorImpl<Dim> *offsets = nullptr);
  Dim joinTerms(Dim a, Dim b);
  Dim stackJoined(ArrayRef<Dim> bytes);
  Dim bindHighest(ArrayRef<Dim> ends);
  Dim findBound();
  void replace(kernel::AllocOp buffer, Value bytes, Dim offset);
  Dim constant(int64_t value) { return Dim::get(b.getContext(), value); }

  Block &entry;
  ImplicitLocOpBuilder b;
  Planned planned;
  Facts facts;
  SymbolSource symbols;

  SmallVector<kernel::AllocOp> buffers;
  Shape sizes;
  /// The buffers that may turn out larger than their place.
  DenseSet<Operation *> mayOutgrow;
  /// All symbols but the indices of loops that run to their end, and counts of
  /// tokens.
  DenseSet<Symbol> found;
  Operation *workspaceCall = nullptr;
  Placement placement;
  DenseMap<Dim, Dim> named;
  DenseMap<Atom, bool> isNeverNegative;
  Workspace workspace;
};

} // namespace

void MemoryPlanner::replace(kernel::AllocOp buffer, Value bytes, Dim offset) {
  b.setInsertionPoint(buffer);
  b.setLoc(buffer.getLoc());
  auto view = b.create<kernel::ViewOp>(buffer.getType(), bytes,
                                       kernel::createIndex(b, offset));
  view->setDiscardableAttrs(buffer->getDiscardableAttrDictionary());
  buffer.replaceAllUsesWith(view.getResult());
  buffer.erase();
}

void MemoryPlanner::allocateAtRunTime(kernel::AllocOp buffer) {
  workspace.allocates = true;
  b.setInsertionPoint(buffer);
  Value bytes =
      kernel::Arguments(b)
          .add(kernel::createIndex(b, buffer.getBytes(), /*checked=*/true))
          .call(rt::Function::Allocate)
          .getResult();
  kernel::createExitOnFailure(b);
  b.setInsertionPointAfter(findLastUse(buffer));
  kernel::Arguments(b).add(bytes).call(rt::Function::Release);
  replace(buffer, bytes, constant(0));
}

void MemoryPlanner::allocateIfLarger(kernel::AllocOp buffer, Value memory,
                                     Dim offset, Dim reserved) {
  workspace.allocates = true;
  b.setInsertionPoint(buffer);
  Value place = b.create<kernel::ViewOp>(memory.getType(), memory,
                                         kernel::createIndex(b, offset));
  Value bytes =
      kernel::Arguments(b)
          .add(kernel::createIndex(b, buffer.getBytes(), /*checked=*/true))
          .add(place)
          .add(reserved)
          .call(rt::Function::AllocateIfLarger)
          .getResult();
  kernel::createExitOnFailure(b);
  b.setInsertionPointAfter(findLastUse(buffer));
  kernel::Arguments(b).add(bytes).add(place).call(
      rt::Function::ReleaseIfLarger);
  replace(buffer, bytes, constant(0));
}

/// Whether what a run finds decides `bytes`, and its bound can be huge.
bool MemoryPlanner::mayBeFarBelow(Dim bytes, Dim bound,
                                  const Facts &local) const {
  if (bound == bytes)
    return false;
  std::optional<int64_t> most = facts.getRange(bound).upper;
  if (most && *most <= kernel::mostReservedBytes)
    return false;
  Dim inLastTurn = local.getUpperBound(bytes, [&](Symbol symbol) {
    return !found.contains(symbol) && !planned.covers(Dim::get(symbol));
  });
  return !inLastTurn || !planned.covers(inLastTurn);
}

/// The bound while it is modest. It gets a name, as sums of minima would slow
/// every proof about offsets.
Dim MemoryPlanner::reserveFor(Dim bound) {
  Dim &name = named[saturate(bound, modest)];
  if (!name) {
    name = Dim::get(symbols.next("reserved"));
    b.setInsertionPoint(workspaceCall);
    learnFrom(
        b.create<dim::BindOp>(kernel::createIndex(b, saturate(bound, modest)),
                              name.getSymbol(), constant(0), constant(modest)),
        facts);
  }
  return name;
}

void MemoryPlanner::collectBuffers() {
  SmallVector<kernel::AllocOp> unbounded;
  Facts local;
  walkWithFacts(entry, local, [&](Operation *op) {
    // The runtime's objects are on the heap.
    workspace.allocates |=
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<graph::HandleType>);
    auto loop = dyn_cast<dim::ForOp>(op);
    if (!loop || loop.getKind() == dim::LoopKind::Conditional)
      for (Symbol symbol : getBoundSymbols(op))
        if (!hasStem(symbol, tokenCountStem))
          found.insert(symbol);
    auto buffer = dyn_cast<kernel::AllocOp>(op);
    if (!buffer)
      return true;
    if (Dim bytes = planned.getUpperBound(buffer.getBytes(), local)) {
      if (mayBeFarBelow(buffer.getBytes(), bytes, local)) {
        mayOutgrow.insert(buffer);
        bytes = reserveFor(bytes);
      } else if (buffer->getBlock() != &entry || bytes != buffer.getBytes()) {
        // In a branch that is not taken, a size may be anything.
        bytes = max(bytes, 0);
      }
      buffers.push_back(buffer);
      sizes.push_back(facts.simplify(ceilDiv(bytes, getAlignment(entry)) *
                                     getAlignment(entry)));
    } else {
      unbounded.push_back(buffer);
    }
    return true;
  });
  for (kernel::AllocOp buffer : unbounded)
    allocateAtRunTime(buffer);
}

SmallVector<Lifetime> MemoryPlanner::findLifetimes() {
  // An operation comes after all that it holds.
  DenseMap<Operation *, int64_t> positions;
  entry.walk([&](Operation *op) {
    auto position = static_cast<int64_t>(positions.size());
    positions[op] = position;
  });

  SmallVector<Lifetime> lifetimes;
  for (auto [buffer, size] : llvm::zip(buffers, sizes))
    lifetimes.push_back({positions[buffer], positions[findLastUse(buffer)],
                         getTypicalBytes(size, facts)});
  return lifetimes;
}

void MemoryPlanner::findPeak(ArrayRef<Lifetime> lifetimes) {
  Symbol threads = getThreadsSymbol(b.getContext());
  SmallVector<int64_t> largest;
  std::map<int64_t, int64_t> changes;
  for (auto [size, lifetime] : llvm::zip(sizes, lifetimes)) {
    std::optional<int64_t> bytes =
        facts.getRange(size.substitute(threads, constant(1))).upper;
    if (!bytes || *bytes > int64_t{1} << 44)
      return;
    largest.push_back(*bytes);
    changes[lifetime.first] += *bytes;
    changes[lifetime.last + 1] -= *bytes;
  }
  int64_t alive = 0, most = 0, peak = -1;
  for (auto [position, change] : changes)
    if ((alive += change) > most)
      std::tie(most, peak) = std::pair(alive, position);
  for (auto [buffer, lifetime, bytes] : llvm::zip(buffers, lifetimes, largest))
    if (lifetime.first <= peak && peak <= lifetime.last)
      workspace.peak.push_back({describeNodes(buffer.getLoc()), bytes,
                                !buffer->hasAttr(kernel::nameHint)});
}

Dim MemoryPlanner::stack(ArrayRef<Dim> bytes,
                         function_ref<Dim(ArrayRef<Dim>)> highest,
                         SmallVectorImpl<Dim> *offsets) {
  Shape ends(bytes.size());
  std::vector<bool> covered(bytes.size());
  for (size_t i : placement.order) {
    llvm::SmallSetVector<Dim, 4> floor;
    for (size_t j : placement.below[i]) {
      floor.insert(ends[j]);
      covered[j] = true;
    }
    Dim offset = floor.empty() ? constant(0) : highest(floor.getArrayRef());
    if (offsets)
      (*offsets)[i] = offset;
    ends[i] = offset + bytes[i];
  }
  llvm::SmallSetVector<Dim, 4> tops;
  for (size_t i : placement.order)
    if (!covered[i])
      tops.insert(ends[i]);
  return tops.empty() ? constant(0) : highest(tops.getArrayRef());
}

/// A formula that is never below either. It takes the larger coefficient of
/// each term, so it has no more terms than the sizes that it comes from.
Dim MemoryPlanner::joinTerms(Dim a, Dim b) {
  auto isPlain = [&](Atom factor) {
    auto [entry, isNew] = isNeverNegative.try_emplace(factor);
    if (isNew)
      entry->second = facts.proves(ge(Dim::get(factor), 0));
    return entry->second;
  };
  Dim excess = b - a;
  SmallVector<Term> gains;
  for (const Term &term : excess.getTerms()) {
    if (!llvm::all_of(term.factors, isPlain))
      a = a + max(ingot::detail::makeDim(a.getContext(), term, 0), 0);
    else if (term.coefficient > 0)
      gains.push_back(term);
  }
  return a +
         ingot::detail::makeDim(a.getContext(), gains,
                                std::max<int64_t>(excess.getConstantTerm(), 0));
}

Dim MemoryPlanner::stackJoined(ArrayRef<Dim> bytes) {
  return stack(bytes, [&](ArrayRef<Dim> ends) {
    Dim top = ends.front();
    for (Dim end : ends.drop_front())
      top = joinTerms(top, end);
    return top;
  });
}

/// As nested formulas, maxima of sums of maxima would explode. So all but plain
/// sums get a symbol.
Dim MemoryPlanner::bindHighest(ArrayRef<Dim> ends) {
  constexpr size_t mostTerms = 4;
  Dim top = ends.front();
  for (Dim end : ends.drop_front()) {
    if (joinTerms(top, end) == top)
      continue;
    top = joinTerms(end, top) == end ? end : max(top, end);
  }
  if (llvm::is_contained(ends, top) && top.getTerms().size() <= mostTerms)
    return top;
  Dim &name = named[top];
  if (!name) {
    name = Dim::get(symbols.next("offset"));
    learnFrom(b.create<dim::BindOp>(kernel::createIndex(b, top),
                                    name.getSymbol(), constant(0), Dim()),
              facts);
  }
  return name;
}

Dim MemoryPlanner::findBound() {
  // Counting the threads after the first keeps the bound tight for one thread.
  Symbol threads = getThreadsSymbol(b.getContext());
  Symbol more = symbols.next("threads");
  facts.declare(more, constant(0), {});
  Shape largest;
  for (Dim size : sizes) {
    auto getLargest = [&](Dim formula) {
      return formula ? facts.getRange(formula).upper : std::nullopt;
    };
    std::optional<int64_t> first =
        getLargest(size.substitute(threads, constant(1)));
    std::optional<int64_t> each = getLargest(size.getStride(threads));
    if (!first || !each)
      return {};
    largest.push_back(*first + *each * Dim::get(more));
  }
  Dim bound = stackJoined(largest).substitute(more, Dim::get(threads) - 1);
  return bound.overflows() ? Dim() : bound;
}

Workspace MemoryPlanner::run() {
  // Offsets are needed from the start, and so is all that they follow from.
  Operation *firstUnplanned = nullptr;
  for (Operation &op : llvm::make_early_inc_range(entry)) {
    if (!planned.contains(&op))
      firstUnplanned = firstUnplanned ? firstUnplanned : &op;
    else if (firstUnplanned &&
             (!isa<dim::ValueOp>(op) ||
              llvm::any_of(op.getUsers(), [&](Operation *user) {
                return planned.contains(entry.findAncestorOpInBlock(*user));
              })))
      op.moveBefore(firstUnplanned);
  }
  b.setInsertionPoint(firstUnplanned);
  kernel::CallOp memory = kernel::Arguments(b).call(rt::Function::Workspace);

  memory->setAttr(kernel::nameHint, b.getStringAttr("workspace"));
  workspaceCall = memory;

  collectBuffers();
  for (Dim size : sizes)
    if (Atom lines = floorDiv(size, getAlignment(entry)).getAtom())
      isNeverNegative[lines] = true;
  SmallVector<Lifetime> lifetimes = findLifetimes();
  placement = placeBuffers(lifetimes);
  findPeak(lifetimes);

  b.setInsertionPoint(memory);
  b.setLoc(memory.getLoc());
  Shape offsets(sizes.size());
  Dim total = stack(
      sizes, [&](ArrayRef<Dim> ends) { return bindHighest(ends); }, &offsets);
  kernel::Arguments(b).add(total).call(rt::Function::SetWorkspaceBytes);
  for (auto [buffer, offset, size] : llvm::zip(buffers, offsets, sizes)) {
    if (mayOutgrow.contains(buffer))
      allocateIfLarger(buffer, memory.getResult(), offset, size);
    else
      replace(buffer, memory.getResult(), offset);
  }

  auto isPublic = [&](Dim formula) {
    SymbolSet used;
    formula.collectSymbols(used);
    used.remove(getThreadsSymbol(b.getContext()));
    return !formula.overflows() && llvm::all_of(used, isParameter);
  };
  workspace.bound = findBound();
  workspace.isExact = isPublic(total);
  for (Dim &size : sizes)
    size = size.substitute([&](Symbol symbol) {
      return hasStem(symbol, "reserved") ? constant(modest) : Dim();
    });
  if (Dim formula = workspace.isExact ? total : stackJoined(sizes);
      isPublic(formula))
    workspace.formula = formula;
  return workspace;
}

namespace {

struct PlanMemoryPass : ingot::impl::PlanMemoryBase<PlanMemoryPass> {
  void runOnOperation() override {
    Block *entry = kernel::getEntry(getOperation());
    if (!entry)
      return;
    placeWeights(*entry);
    setWorkspace(getOperation(), MemoryPlanner(*entry).run());
  }
};

} // namespace
