//===- Vectorize.cpp - Inner loops on scalable vectors --------------------===//
//
// A loop becomes one over vectors, whose last may have fewer lanes unless the
// count is known to be whole. Its symbol stands for the index of the first
// lane. Vectors have the type `vector<[1]xT>`, so `vector.vscale` is the number
// of lanes. A sum, or a loop over an elementary function, takes a bundle of
// vectors at a time, which has the type `vector<[2]xT>` and `BundleLanes()`
// lanes.
//
//===----------------------------------------------------------------------===//

#include "codegen/Lower/Lanes.h"
#include "codegen/Passes.h"
#include "codegen/Print/Spelling.h"
#include "dialects/ContainsOp.h"
#include "dialects/Dim/Symbols.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace ingot {
#define GEN_PASS_DEF_VECTORIZE
#include "codegen/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using dim::ForOp;
using dim::LoopKind;
using Values = SmallVector<Value>;

namespace {

/// Copies the body of a loop for one vector of its turns.
class Widener {
public:
  Widener(ImplicitLocOpBuilder &b, ForOp loop, const Lanes &lanes)
      : b(b), index(loop.getSymbol()), lanes(lanes) {}

  /// `mask` is null if all lanes are active. Gives the yielded values, as
  /// vectors where those of `like` vary.
  Values widen(Block &block, ValueRange arguments, Value mask, ValueRange like);
  Value splat(Value scalar) {
    return b.create<vector::BroadcastOp>(getVectorType(scalar.getType()),
                                         scalar);
  }
  Value firstLanes(Value count) {
    return b.create<vector::CreateMaskOp>(getVectorType(b.getI1Type()), count);
  }

private:
  VectorType getVectorType(Type element) const {
    return VectorType::get({lanes.wantsBundles() ? bundleSize : 1}, element,
                           /*scalableDims=*/{true});
  }
  void widen(Operation &op, Value mask);
  void widenAccess(Operation &op, Value mask);
  void widenLoop(ForOp loop, Value mask);
  void widenBranch(scf::IfOp branch, Value mask);
  Values widenPart(Block *side, Value active, ValueRange results);
  Value widenTest(Cond cond);
  Value widenIndex(Dim formula, bool truncates);

  Value getVector(Value value) {
    Value copy = copies.lookupOrDefault(value);
    return isa<VectorType>(copy.getType()) ? copy : splat(copy);
  }
  Values getLike(ValueRange values, ValueRange like);
  Value invert(Value mask) {
    return b.create<kernel::ApplyOp>(mask.getType(), rt::Function::Not, mask);
  }
  Value within(Value mask, Value part) {
    return mask ? b.create<arith::AndIOp>(mask, part) : part;
  }

  ImplicitLocOpBuilder &b;
  Symbol index;
  const Lanes &lanes;
  IRMapping copies;
};

} // namespace

Values Widener::getLike(ValueRange values, ValueRange like) {
  Values result;
  for (auto [value, model] : llvm::zip_equal(values, like))
    result.push_back(lanes.varies(model) ? getVector(value)
                                         : copies.lookupOrDefault(value));
  return result;
}

Values Widener::widen(Block &block, ValueRange arguments, Value mask,
                      ValueRange like) {
  copies.map(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    widen(op, mask);
  return getLike(block.back().getOperands(), like);
}

Value Widener::widenTest(Cond cond) {
  using enum Cond::Kind;
  if (!cond.uses(index))
    return splat(b.create<dim::TestOp>(b.getI1Type(), cond));
  if (cond.getKind() == And || cond.getKind() == Or) {
    Value mask = widenTest(cond.getOperands().front());
    for (Cond part : cond.getOperands().drop_front())
      mask = cond.getKind() == And
                 ? within(mask, widenTest(part))
                 : b.create<arith::OrIOp>(mask, widenTest(part)).getResult();
    return mask;
  }

  // A formula that falls with the index is non-negative in the first lanes.
  auto notNegative = [&](Dim formula) {
    int64_t stride = formula.getStride(index).getConstantTerm();
    Dim falling = stride < 0 ? formula : -1 - formula;
    Value mask = firstLanes(
        kernel::createIndex(b, floorDiv(falling, std::abs(stride)) + 1));
    return stride < 0 ? mask : invert(mask);
  };
  Value mask = notNegative(cond.getDim());
  if (cond.getKind() == NonNegative)
    return mask;
  mask = within(mask, notNegative(-cond.getDim()));
  return cond.getKind() == Zero ? mask : invert(mask);
}

/// A formula in each lane, or its low 32 bits.
Value Widener::widenIndex(Dim formula, bool truncates) {
  auto spread = [&](Dim size) {
    Value value = b.create<dim::ValueOp>(b.getI64Type(), size, false);
    return splat(truncates ? b.create<arith::TruncIOp>(b.getI32Type(), value)
                           : value);
  };
  Value steps = b.create<kernel::ApplyOp>(getVectorType(b.getI32Type()),
                                          rt::Function::Iota, ValueRange());
  if (!truncates)
    steps = b.create<arith::ExtSIOp>(getVectorType(b.getI64Type()), steps);
  if (Dim stride = formula.getStride(index); !stride.is(1))
    steps = b.create<arith::MulIOp>(steps, spread(stride));
  return b.create<arith::AddIOp>(steps, spread(formula));
}

/// Whether the loop around `store` fills a row from its start, so that the rest
/// of its last vector would land in padding, or where a later loop writes.
static bool fillsPaddedRow(memref::StoreOp store, Symbol index) {
  Operation *row = store.getMemref().getDefiningOp();
  auto loop = dyn_cast<ForOp>(store->getParentOp());
  return row && row->hasAttr(paddedAttribute) && loop &&
         loop.getBegin().is(0) &&
         kernel::getFormula(store.getIndices()[0]).getSymbol() == index &&
         loop.getSymbol() == index;
}

void Widener::widenAccess(Operation &op, Value mask) {
  bool isLoad = isa<memref::LoadOp>(op);
  Value buffer = copies.lookupOrDefault(op.getOperand(isLoad ? 0 : 1));
  Value offset = copies.lookupOrDefault(op.getOperands().back());
  Dim stride = kernel::getFormula(offset).getStride(index);
  VectorType type = getVectorType(getElementTypeOrSelf(buffer));
  Value step;
  if (!stride.is(1)) {
    step = kernel::createIndex(b, stride);
    mask =
        mask ? mask : splat(b.create<arith::ConstantOp>(b.getBoolAttr(true)));
  }

  if (!isLoad) {
    Value value = getVector(op.getOperand(0));
    if (step)
      b.create<kernel::StoreStridedOp>(value, buffer, offset, step, mask);
    else if (!mask)
      b.create<vector::StoreOp>(value, buffer, offset);
    else if (auto store =
                 b.create<vector::MaskedStoreOp>(buffer, offset, mask, value);
             fillsPaddedRow(cast<memref::StoreOp>(op), index))
      store->setAttr(paddedAttribute, b.getUnitAttr());
    return;
  }
  Value loaded;
  if (step)
    loaded = b.create<kernel::LoadStridedOp>(type, buffer, offset, step, mask);
  else if (mask)
    loaded = b.create<vector::MaskedLoadOp>(
        type, buffer, offset, mask,
        splat(
            b.create<arith::ConstantOp>(b.getZeroAttr(type.getElementType()))));
  else
    loaded = b.create<vector::LoadOp>(type, buffer, offset);
  copies.map(op.getResult(0), loaded);
}

void Widener::widenLoop(ForOp loop, Value mask) {
  auto wide = b.create<ForOp>(loop.getSymbol(), loop.getBegin(), loop.getEnd(),
                              getLike(loop.getInits(), loop.getResults()),
                              LoopKind::Sequential);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(wide.getBody());
  b.create<dim::YieldOp>(widen(*loop.getBody(), wide.getBody()->getArguments(),
                               mask, loop.getResults()));
  copies.map(loop.getResults(), wide.getResults());
}

/// Builds an `scf.if` whose sides give the same types.
static Values buildIf(ImplicitLocOpBuilder &b, Value condition,
                      function_ref<Values()> ifTrue,
                      function_ref<Values()> ifFalse) {
  auto side = [&](function_ref<Values()> build) {
    return [&b, build](OpBuilder &inside, Location) {
      OpBuilder::InsertionGuard guard(b);
      b.restoreInsertionPoint(inside.saveInsertionPoint());
      b.create<scf::YieldOp>(build());
    };
  };
  return b.create<scf::IfOp>(condition, side(ifTrue), side(ifFalse))
      .getResults();
}

/// Runs one side of a branch for its lanes. It is skipped if there are none,
/// since what it reads for all lanes alike may not exist then.
Values Widener::widenPart(Block *side, Value active, ValueRange results) {
  if (!side)
    return {};
  auto zeros = [&] {
    return llvm::map_to_vector(results, [&](Value result) {
      return splat(
          b.create<arith::ConstantOp>(b.getZeroAttr(result.getType())));
    });
  };
  auto run = [&] { return widen(*side, {}, active, results); };
  if (llvm::all_of(side->without_terminator(),
                   llvm::IsaPred<arith::ConstantOp>) ||
      llvm::all_of(side->without_terminator(), [&](Operation &op) {
        return isa<dim::ValueOp>(op) ||
               (isa<memref::LoadOp>(op) && lanes.varies(op.getResult(0)));
      }))
    return run();
  return buildIf(
      b, b.create<vector::ReductionOp>(vector::CombiningKind::OR, active), run,
      zeros);
}

void Widener::widenBranch(scf::IfOp branch, Value mask) {
  ValueRange results = branch.getResults();
  Value condition = copies.lookupOrDefault(branch.getCondition());
  if (!lanes.varies(branch.getCondition())) {
    auto side = [&](Block *block) {
      return block ? widen(*block, {}, mask, results) : Values();
    };
    copies.map(results,
               buildIf(
                   b, condition, [&] { return side(branch.thenBlock()); },
                   [&] { return side(branch.elseBlock()); }));
    return;
  }
  Values taken =
      widenPart(branch.thenBlock(), within(mask, condition), results);
  Values others =
      widenPart(branch.elseBlock(), within(mask, invert(condition)), results);
  for (auto [result, x, y] : llvm::zip(results, taken, others))
    copies.map(result, b.create<arith::SelectOp>(condition, x, y));
}

void Widener::widen(Operation &op, Value mask) {
  if (auto loop = dyn_cast<ForOp>(op))
    return widenLoop(loop, mask);
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return widenBranch(branch, mask);
  bool varies = op.getNumResults() == 1 && lanes.varies(op.getResult(0));
  if (isa<memref::StoreOp>(op) || (varies && isa<memref::LoadOp>(op)))
    return widenAccess(op, mask);
  if (!varies) {
    b.clone(op, copies);
    return;
  }

  Value result = op.getResult(0);
  if (auto test = dyn_cast<dim::TestOp>(op))
    return copies.map(result, widenTest(test.getCondition()));
  if (auto value = dyn_cast<dim::ValueOp>(op))
    return copies.map(result,
                      widenIndex(value.getFormula(), isOnlyTruncated(value)));
  auto operands = llvm::map_to_vector(
      op.getOperands(), [&](Value value) { return getVector(value); });
  VectorType type = getVectorType(result.getType());
  if (isa<arith::TruncIOp>(op) && operands[0].getType() == type)
    return copies.map(result, operands[0]);
  Operation *wide = b.clone(op, copies);
  wide->setOperands(operands);
  wide->getResult(0).setType(type);
}

static TypedAttr getIdentity(OpBuilder &b, vector::CombiningKind kind,
                             Type type) {
  using enum vector::CombiningKind;
  using arith::AtomicRMWKind;
  bool real = isa<FloatType>(type);
  if (kind == ADD || kind == OR)
    return b.getZeroAttr(type);
  if (kind == MUL || kind == AND)
    return b.getOneAttr(type);
  bool least = kind == MINIMUMF || kind == MINSI;
  return arith::getIdentityValueAttr(
      real ? (least ? AtomicRMWKind::minimumf : AtomicRMWKind::maximumf)
           : (least ? AtomicRMWKind::mins : AtomicRMWKind::maxs),
      type, b, b.getUnknownLoc());
}

static void vectorize(ForOp loop, const Lanes &lanes, const Facts &facts) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Widener widener(b, loop, lanes);
  SmallVector<vector::CombiningKind> kinds;
  Values sums;
  for (OpResult result : loop.getResults()) {
    kinds.push_back(getCombiningKind(loop, result.getResultNumber())
                        .value_or(vector::CombiningKind::ADD));
    sums.push_back(widener.splat(b.create<arith::ConstantOp>(
        getIdentity(b, kinds.back(), result.getType()))));
  }

  Dim turns = loop.getEnd() - loop.getBegin();
  bool bundles = lanes.wantsBundles();
  bool hasTail =
      !facts.proves(eq(mod(turns, bundles ? mostBundleLanes : mostLanes), 0));
  Value step = bundles ? b.create<kernel::ApplyOp>(b.getIndexType(),
                                                   rt::Function::BundleLanes,
                                                   ValueRange())
                             ->getResult(0)
                       : b.create<vector::VectorScaleOp>()->getResult(0);
  auto turn = [&](OpBuilder &inside, Location, Value first,
                  ValueRange carried) {
    OpBuilder::InsertionGuard guard(b);
    b.restoreInsertionPoint(inside.saveInsertionPoint());
    b.create<dim::BindOp>(first, loop.getSymbol(), Dim(), Dim());
    Value count =
        hasTail ? b.create<kernel::LanesOp>(b.getIndexType(), first) : Value();
    Values next = widener.widen(*loop.getBody(), carried,
                                count ? widener.firstLanes(count) : Value(),
                                loop.getBody()->getArguments());
    if (count)
      for (auto [value, sum] : llvm::zip(next, carried))
        value =
            b.create<kernel::ApplyOp>(sum.getType(), rt::Function::SelectFirst,
                                      ValueRange{count, value, sum});
    b.create<scf::YieldOp>(next);
  };
  Value begin = kernel::createIndex(b, loop.getBegin());
  sums = b.create<scf::ForOp>(begin, kernel::createIndex(b, loop.getEnd()),
                              step, sums, turn)
             .getResults();
  // The body of such a loop is a callback, which a failure leaves alone.
  if (hasTail && kernel::canFail(loop))
    kernel::createExitOnFailure(b);

  for (auto [result, init, kind, sum] :
       llvm::zip(loop.getResults(), loop.getInits(), kinds, sums)) {
    bool startsEmpty = matchPattern(init, m_Constant()) &&
                       init.getDefiningOp<arith::ConstantOp>().getValue() ==
                           getIdentity(b, kind, init.getType());
    Value total = b.create<vector::ReductionOp>(kind, sum);
    result.replaceAllUsesWith(
        startsEmpty
            ? total
            : vector::makeArithReduction(b, b.getLoc(), kind, init, total));
  }
  loop.erase();
}

namespace {

struct VectorizePass : ingot::impl::VectorizeBase<VectorizePass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!containsOp<ForOp>(function))
        continue;
      Facts facts;
      walkWithFacts(function.front(), facts, [&](Operation *op) {
        auto loop = dyn_cast<ForOp>(op);
        std::optional<Lanes> lanes = loop ? chooseLanes(loop) : std::nullopt;
        if (!lanes)
          return true;
        vectorize(loop, *lanes, facts);
        return false;
      });
    }
  }
};

} // namespace
