//===- Lanes.cpp - What differs between the lanes of a loop ---------------===//

#include "codegen/Lower/Lanes.h"

#include "dialects/ContainsOp.h"
#include "dialects/Dim/Symbols.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace ingot;

std::optional<vector::CombiningKind> ingot::getCombiningKind(dim::ForOp loop,
                                                             unsigned number) {
  using enum vector::CombiningKind;
  using Kind = std::optional<vector::CombiningKind>;
  Value carried = loop.getBody()->getArgument(number);
  Operation *combiner =
      loop.getBody()->back().getOperand(number).getDefiningOp();
  if (!combiner || !combiner->hasOneUse() || !carried.hasOneUse() ||
      *carried.user_begin() != combiner)
    return std::nullopt;
  return TypeSwitch<Operation *, Kind>(combiner)
      .Case<arith::AddFOp, arith::AddIOp>([](auto) { return ADD; })
      .Case([&](math::FmaOp op) {
        return op.getC() == carried ? Kind(ADD) : Kind();
      })
      .Case<arith::MulFOp, arith::MulIOp>([](auto) { return MUL; })
      .Case([](arith::MinimumFOp) { return MINIMUMF; })
      .Case([](arith::MaximumFOp) { return MAXIMUMF; })
      .Case([](arith::MinSIOp) { return MINSI; })
      .Case([](arith::MaxSIOp) { return MAXSI; })
      .Case([](arith::AndIOp op) {
        return op.getType().isInteger(1) ? Kind(AND) : Kind();
      })
      .Case([](arith::OrIOp op) {
        return op.getType().isInteger(1) ? Kind(OR) : Kind();
      })
      .Default(Kind());
}

bool ingot::isOnlyTruncated(Value value) {
  return llvm::all_of(value.getUsers(), llvm::IsaPred<arith::TruncIOp>);
}

/// Whether the lanes where a condition holds are one run, or are made of such
/// runs.
static bool isMadeOfRuns(Cond cond, Symbol index) {
  if (!cond.uses(index))
    return true;
  if (cond.getKind() == Cond::Kind::And || cond.getKind() == Cond::Kind::Or)
    return llvm::all_of(cond.getOperands(),
                        [&](Cond part) { return isMadeOfRuns(part, index); });
  Dim stride = cond.getDim().getStride(index);
  return stride && stride.getConstant();
}

static bool touches64Bits(Operation &op) {
  auto is64 = [](Type type) { return type.isF64() || type.isInteger(64); };
  return llvm::any_of(op.getOperandTypes(), is64) ||
         llvm::any_of(op.getResultTypes(), is64);
}

/// What runtime_support/simd/vector/wide.h has.
static bool hasWideForm(Operation &op) {
  using namespace arith;
  if (auto apply = dyn_cast<kernel::ApplyOp>(op))
    return apply.getCallee() == rt::Function::Sigmoid;
  if (auto compare = dyn_cast<CmpIOp>(op))
    return compare.getPredicate() <= CmpIPredicate::sge;
  return isa<AddFOp, SubFOp, MulFOp, DivFOp, NegFOp, MinimumFOp, MaximumFOp,
             CmpFOp, AddIOp, SubIOp, MulIOp, MinSIOp, MaxSIOp, AndIOp, OrIOp,
             XOrIOp, SelectOp, ExtFOp, TruncFOp, ExtSIOp, ExtUIOp, TruncIOp,
             SIToFPOp, FPToSIOp, math::FmaOp, math::AbsFOp, math::AbsIOp,
             math::SqrtOp, math::ExpOp>(op);
}

static bool hasVectorForm(Operation &op) {
  if (touches64Bits(op))
    return hasWideForm(op);
  if (auto apply = dyn_cast<kernel::ApplyOp>(op))
    return rt::getInfo(apply.getCallee()).has(rt::OnVectors);
  return isa<arith::ArithDialect, math::MathDialect>(op.getDialect()) &&
         !isa<arith::FPToUIOp, arith::UIToFPOp>(op);
}

/// Whether a long loop only copies elements that would leave most of a lane
/// empty. The C++ compiler moves whole registers of those.
static bool copiesNarrowElements(dim::ForOp loop, unsigned strided) {
  constexpr int64_t longCopy = 128;
  Dim turns = loop.getEnd() - loop.getBegin();
  return strided == 0 && loop.getNumResults() == 0 &&
         turns.getConstant().value_or(longCopy) >= longCopy &&
         llvm::all_of(loop.getBody()->without_terminator(),
                      [](Operation &op) {
                        auto load = dyn_cast<memref::LoadOp>(op);
                        return load
                                   ? load.getType().getIntOrFloatBitWidth() < 32
                                   : isa<memref::StoreOp, dim::ValueOp>(op);
                      }) &&
         !loop.getBody()->getOps<memref::LoadOp>().empty();
}

Lanes::Lanes(dim::ForOp loop) : index(loop.getSymbol()) {
  for (BlockArgument carried : loop.getBody()->getArguments())
    legal &= mark(carried) && getCombiningKind(loop, carried.getArgNumber());
  visit(*loop.getBody());
  // Shapes are a few int64, for which masks would cost more than they save.
  Dim turns = loop.getEnd() - loop.getBegin();
  legal &= !wide || turns.getConstant().value_or(mostLanes) >= mostLanes / 2;
  // Nor does it pay to put a few scattered elements together.
  legal &= strided == 0 || turns.getConstant().value_or(mostLanes) >= 4;
  legal &= !copiesNarrowElements(loop, strided);
  bundles = legal && !wide && suitsBundles(loop);
}

static bool isLongChain(Operation &op) {
  auto apply = dyn_cast<kernel::ApplyOp>(op);
  return isa<math::ExpOp, math::TanhOp, math::ErfOp>(op) ||
         (apply && rt::getInfo(apply.getCallee()).has(rt::LongChain));
}

/// What runtime_support/simd/vector/bundle.h has.
static bool hasBundleForm(Operation &op) {
  if (isa<memref::LoadOp>(op))
    return !op.getResult(0).getType().isInteger(1);
  if (isa<arith::SIToFPOp>(op))
    return op.getOperand(0).getType().isInteger(32);
  if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return op.getResult(0).getType().isInteger(32);
  return isLongChain(op) ||
         isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
             arith::NegFOp, arith::MinimumFOp, arith::MaximumFOp, arith::CmpFOp,
             arith::SelectOp, math::FmaOp, math::AbsFOp>(op);
}

bool Lanes::suitsBundles(dim::ForOp loop) const {
  for (OpResult result : loop.getResults())
    if (!result.getType().isF32() ||
        getCombiningKind(loop, result.getResultNumber()) ==
            vector::CombiningKind::MUL)
      return false;
  bool hasChain = loop.getNumResults() > 0;
  // Adding up a bundle at the end takes longer than a short sum gains.
  int64_t fewestTurns = hasChain ? 64 : 16;
  Dim turns = loop.getEnd() - loop.getBegin();
  if (strided > 0 || turns.getConstant().value_or(fewestTurns) < fewestTurns)
    return false;
  for (Operation &op : loop.getBody()->without_terminator()) {
    bool isWide = op.getNumResults() == 1 && varies(op.getResult(0));
    if (op.getNumRegions() > 0 || (isWide && !hasBundleForm(op)))
      return false;
    hasChain |= isWide && isLongChain(op);
  }
  return hasChain;
}

bool Lanes::mark(Value value) {
  varying.insert(value);
  wide |= value.getType().isF64() || value.getType().isInteger(64);
  return value.getType().isIntOrFloat();
}

void Lanes::visit(Block &block) {
  for (Operation &op : block.without_terminator())
    legal = legal && visit(op);
}

bool Lanes::visitAccess(Operation &op) {
  Dim offset = kernel::getFormula(op.getOperands().back());
  Dim stride = offset ? offset.getStride(index) : Dim();
  if (!stride)
    return false;
  if (!stride.is(0) && !stride.is(1)) {
    ++strided;
    if (touches64Bits(op))
      return false;
  }
  if (isa<memref::LoadOp>(op))
    return stride.is(0) || mark(op.getResult(0));
  wide |= touches64Bits(op);
  return !stride.is(0);
}

bool Lanes::visitLoop(dim::ForOp inner) {
  if (inner.getBegin().uses(index) || inner.getEnd().uses(index) ||
      inner.getKind() == dim::LoopKind::Conditional)
    return false;
  // What one turn leaves varying is varying at the start of the next.
  unsigned before = strided;
  for (bool changed = true; changed && legal;) {
    strided = before;
    visit(*inner.getBody());
    changed = false;
    for (auto [init, carried, next, result] :
         llvm::zip(inner.getInits(), inner.getBody()->getArguments(),
                   inner.getBody()->back().getOperands(), inner.getResults())) {
      if (!varies(carried) && (varies(init) || varies(next))) {
        legal &= mark(carried) && mark(result);
        changed = true;
      }
    }
  }
  return legal;
}

bool Lanes::visit(Operation &op) {
  if (auto value = dyn_cast<dim::ValueOp>(op)) {
    if (!value.getFormula().uses(index))
      return true;
    if (!value.getFormula().getStride(index))
      return false;
    // Offsets are the business of their accesses.
    if (value.getType().isIndex())
      return llvm::all_of(op.getUsers(),
                          llvm::IsaPred<memref::LoadOp, memref::StoreOp>);
    varying.insert(value);
    wide |= !isOnlyTruncated(value);
    return true;
  }
  if (auto test = dyn_cast<dim::TestOp>(op))
    return !test.getCondition().uses(index) ||
           (mark(test) && isMadeOfRuns(test.getCondition(), index));
  if (isa<memref::LoadOp, memref::StoreOp>(op))
    return visitAccess(op);
  if (auto inner = dyn_cast<dim::ForOp>(op))
    return visitLoop(inner);

  bool takesLanes = llvm::any_of(
      op.getOperands(), [&](Value operand) { return varies(operand); });
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    for (Region &region : op.getRegions())
      for (Block &side : region)
        visit(side);
    for (OpResult result : op.getResults())
      if (takesLanes ||
          varies(branch.thenYield().getOperand(result.getResultNumber())) ||
          varies(branch.elseYield().getOperand(result.getResultNumber())))
        legal &= mark(result);
    return legal;
  }
  if (takesLanes)
    return hasVectorForm(op) && mark(op.getResult(0));
  SymbolSet used;
  collectOwnSymbols(&op, used);
  return !used.contains(index) && op.getNumRegions() == 0 &&
         !isa<kernel::CallOp>(op);
}

/// Whether the lanes are better spent on a reduction inside the loop.
static bool prefersInner(dim::ForOp loop, const Lanes &lanes) {
  return containsOp<dim::ForOp>(*loop.getBody(), [&](dim::ForOp inner) {
    Dim turns = inner.getEnd() - inner.getBegin();
    if (inner.getKind() != dim::LoopKind::Reduction || inner.holdsLoop() ||
        turns.getConstant().value_or(mostLanes) < mostLanes / 2)
      return false;
    Lanes own(inner);
    return own.canVectorize() &&
           own.getStridedCount() < lanes.getStridedCount();
  });
}

std::optional<Lanes> ingot::chooseLanes(dim::ForOp loop) {
  // Only kernels are compiled for each instruction set.
  if (loop->getParentOfType<func::FuncOp>().isPublic() ||
      !rt::targetHas(loop, rt::Capability::Vectors))
    return std::nullopt;
  bool isInnermost = loop.getKind() == dim::LoopKind::Reduction
                         ? !loop.holdsLoop()
                         : loop.getKind() == dim::LoopKind::Parallel &&
                               !loop.holdsParallelLoop();
  if (!isInnermost)
    return std::nullopt;
  Lanes lanes(loop);
  if (!lanes.canVectorize() || prefersInner(loop, lanes))
    return std::nullopt;
  return lanes;
}
