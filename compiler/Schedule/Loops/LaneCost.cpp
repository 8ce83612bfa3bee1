//===- LaneCost.cpp - Which loop should run across the lanes --------------===//
//
// Costs are for one element, in units of a contiguous access at full width.
//
//===----------------------------------------------------------------------===//

#include "compiler/Schedule/Loops/LaneCost.h"

#include "compiler/Schedule/Loops/Loops.h"
#include "dialects/ContainsOp.h"
#include "dialects/Dim/Symbols.h"
#include "dialects/Graph/GraphOps.h"
#include "dialects/Kernel/KernelOps.h"

using namespace ingot;
using dim::ForOp;

constexpr int64_t lanes = 16;
/// A vector that is moved lane by lane passes through memory, which takes
/// longer than scalar code does.
constexpr double laneByLane = 24, scalarAccess = 8;
constexpr double vectorArithmetic = 0.3, scalarArithmetic = 5;
/// For a loop whose bounds are not constants.
constexpr int64_t usualTurns = 64;
/// Rows of up to this many elements are woven together in registers.
constexpr int64_t mostWoven = 4;

static int64_t getTurns(ForOp loop) {
  return (loop.getEnd() - loop.getBegin()).getConstant().value_or(usualTurns);
}

static bool isAccess(Operation *op) {
  return isa<memref::LoadOp, memref::StoreOp>(op);
}
static Value getBuffer(Operation *access) {
  return access->getOperands().drop_back().back();
}
static Dim getOffset(Operation *access) {
  return kernel::getFormula(access->getOperands().back());
}

/// Of a load or a store on its own.
static double getAccessCost(Operation *access, Dim stride) {
  // A stride that is decided at run time is most often 1.
  auto isChoice = [](Atom atom) {
    return atom.getKind() == Atom::Kind::Select;
  };
  if (stride.is(0) || stride.is(1) ||
      (stride.getTerms().size() == 1 && stride.getTerms()[0].coefficient == 1 &&
       llvm::all_of(stride.getTerms()[0].factors, isChoice)))
    return 1;
  bool isSmall = stride.is(2) || stride.is(3) || stride.is(4);
  if (isa<memref::StoreOp>(access))
    return isSmall ? laneByLane / 2 : laneByLane;
  if (stride.is(2) && access->getResult(0).getType().isF32())
    return 2;
  return isSmall || stride.is(-1) ? laneByLane / 4 : laneByLane;
}

/// Whether vectors can run the body with this index across their lanes.
static bool isLinear(ForOp body, Symbol index) {
  if (findVaryingSymbols(body, index).size() > 1)
    return false;
  return !containsOp(*body.getBody(), [&](Operation *op) {
    if (auto inner = dyn_cast<ForOp>(op))
      return inner.getBegin().uses(index) || inner.getEnd().uses(index);
    return isAccess(op) && !getOffset(op).getStride(index);
  });
}

/// The loops along which `access` runs through neighbouring elements: enough to
/// fill vectors, and further short ones.
static SmallVector<ForOp, 2> findPartners(Operation *access,
                                          ArrayRef<ForOp> nest, ForOp loop) {
  SmallVector<ForOp, 2> partners;
  for (int64_t run = 1;;) {
    const ForOp *next = llvm::find_if(nest, [&](ForOp other) {
      Dim stride = getOffset(access).getStride(other.getSymbol());
      return other != loop && stride && stride.is(run) &&
             !llvm::is_contained(partners, other);
    });
    if (next == nest.end() ||
        (run >= lanes && getTurns(*next) > usualTurns / run))
      return partners;
    ForOp partner = partners.emplace_back(*next);
    if (!partner.getBegin().is(0) || !partner.getEnd().getConstant() ||
        getTurns(partner) < 1)
      return partners;
    run *= std::min(getTurns(partner), usualTurns + 1);
    if (run > usualTurns)
      return partners;
  }
}

static int64_t countRows(ArrayRef<ForOp> partners) {
  int64_t rows = 1;
  for (ForOp partner : partners)
    rows *= std::min(getTurns(partner), usualTurns);
  return rows;
}

static bool canStage(Operation *access, ForOp body, ForOp loop, int64_t rows) {
  // A call must move enough.
  constexpr int64_t fewestElements = 64;
  Dim offset = getOffset(access), stride = offset.getStride(loop.getSymbol());
  if (getAccessCost(access, stride) <= 2 || rows < 2 ||
      rows * std::min(getTurns(loop), usualTurns) < fewestElements)
    return false;
  if (int64_t step = stride.getConstant().value_or(0);
      rows < mostWoven && (step < 2 || step > mostWoven))
    return false;
  // The tile is moved before or after all its turns.
  return !containsOp(*body.getBody(), [&](Operation *op) {
    if (auto bind = dyn_cast<dim::BindOp>(op))
      return offset.uses(bind.getSymbol());
    return op != access && isAccess(op) && getBuffer(op) == getBuffer(access) &&
           (isa<memref::StoreOp>(op) || isa<memref::StoreOp>(access));
  });
}

Staging ingot::findStaging(ArrayRef<ForOp> nest, ForOp loop) {
  // The tiles share the first-level cache.
  constexpr size_t mostTiles = 4;
  ForOp body = nest.back();
  if (!rt::targetHas(loop, rt::Capability::Vectors) ||
      getTurns(loop) < mostWoven || !isLinear(body, loop.getSymbol()))
    return {};
  SmallVector<Staging> choices;
  for (Operation &op : *body.getBody()) {
    if (!isAccess(&op))
      continue;
    SmallVector<ForOp, 2> partners = findPartners(&op, nest, loop);
    if (!canStage(&op, body, loop, countRows(partners)))
      continue;
    Staging *known = llvm::find_if(choices, [&](const Staging &choice) {
      return choice.partners == partners;
    });
    if (known == choices.end())
      choices.push_back({partners, {&op}});
    else if (known->accesses.size() < mostTiles)
      known->accesses.push_back(&op);
  }
  // The loops of the largest tile may leave room for another within them.
  auto getRank = [](const Staging &choice) {
    return std::pair(choice.accesses.size(), countRows(choice.partners));
  };
  return choices.empty() ? Staging()
                         : *std::ranges::max_element(choices, {}, getRank);
}

/// Of the accesses in `block`. With a null `index` they are scalar.
static double sumCosts(Block &block, Symbol index, const Staging &staging) {
  double cost = 0;
  for (Operation &op : block) {
    if (llvm::is_contained(staging.accesses, &op))
      cost += countRows(staging.partners) >= lanes ? 4 : 6;
    else if (isAccess(&op))
      cost += index ? getAccessCost(&op, getOffset(&op).getStride(index))
                    : scalarAccess;
    else if (isa<graph::ElementwiseOp>(op))
      cost += index ? vectorArithmetic : scalarArithmetic;
    auto inner = dyn_cast<ForOp>(op);
    double share = inner ? static_cast<double>(getTurns(inner))
                         : 1.0 / std::max(op.getNumRegions(), 1U);
    for (Region &region : op.getRegions())
      if (!region.empty())
        cost += share * sumCosts(region.front(), index, staging);
  }
  return cost;
}

/// Whether the count of turns is the model's first dimension: mostly a batch,
/// and so often small.
static bool runsOverBatch(ForOp loop) {
  Block *entry = kernel::getEntry(loop->getParentOfType<ModuleOp>());
  Symbol count = loop.getEnd().getSymbol();
  if (!count || !isParameter(count))
    return false;
  auto parameters = entry->getOps<dim::ParameterOp>();
  return !parameters.empty() && (*parameters.begin()).getSymbol() == count;
}

static double getIdleFactor(ForOp loop) {
  if (runsOverBatch(loop))
    return 4;
  return lanes /
         static_cast<double>(std::clamp<int64_t>(getTurns(loop), 1, lanes));
}

static double getCost(ArrayRef<ForOp> nest, ForOp loop) {
  ForOp body = nest.back();
  if (!isLinear(body, loop.getSymbol()))
    return sumCosts(*body.getBody(), {}, {});
  return (1 + sumCosts(*body.getBody(), loop.getSymbol(),
                       findStaging(nest, loop))) *
         getIdleFactor(loop);
}

/// For a body in which each innermost reduction has its own vectors, if it can.
static double getCostOfReductions(Block &block) {
  // Of combining the lanes at the end.
  constexpr double across = 3 * lanes;
  double cost = 0;
  for (Operation &op : block) {
    cost += isAccess(&op)                   ? scalarAccess
            : isa<graph::ElementwiseOp>(op) ? scalarArithmetic
                                            : 0;
    auto loop = dyn_cast<ForOp>(op);
    if (!loop) {
      for (Region &region : op.getRegions())
        if (!region.empty())
          cost += getCostOfReductions(region.front()) / op.getNumRegions();
      continue;
    }
    auto turns = static_cast<double>(getTurns(loop));
    if (!loop.holdsLoop() && isLinear(loop, loop.getSymbol()))
      cost += across + turns * getIdleFactor(loop) *
                           sumCosts(*loop.getBody(), loop.getSymbol(), {});
    else
      cost += turns * getCostOfReductions(*loop.getBody());
  }
  return cost;
}

size_t ingot::chooseLaneLoop(ArrayRef<ForOp> nest) {
  ForOp innermost = nest.back();
  size_t best = nest.size() - 1;
  if (innermost.holdsParallelLoop() ||
      !rt::targetHas(innermost, rt::Capability::Vectors))
    return best;
  double least = getCost(nest, innermost);
  if (innermost.holdsLoop())
    least = std::min(least, getCostOfReductions(*innermost.getBody()));
  // The result's own order writes its cache lines one after the other.
  least /= 1.5;
  for (size_t i = nest.size() - 1; i-- > 0;) {
    if (double cost = getCost(nest, nest[i]); cost < least) {
      least = cost;
      best = i;
    }
  }
  return best;
}
