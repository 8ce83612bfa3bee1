//===- ScalarRules.cpp - Running scalar code backward ---------------------===//
//
// Each block is built once more, for its values, and then walked backward: a
// read adds to the gradient of its element, and a write takes that gradient
// out. What a cell held at the time is gone by then, so code that is not linear
// in them runs once more first, to record it.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/Expr.h"
#include "compiler/Builder/ScalarCloner.h"
#include "compiler/Transform/Gradients/Recompute.h"
#include "compiler/Transform/Gradients/Rules.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/MapVector.h"

using namespace ingot;
using namespace ingot::graph;
using Index = GraphBuilder::Index;
using Exprs = GraphBuilder::Exprs;

static bool isFloatScalar(Value value) {
  std::optional<DType> type = getDTypeOfScalar(value.getType());
  return type && isFloat(*type);
}

static SmallVector<Value> getCapturedFloats(Operation *op) {
  llvm::SetVector<Value> used;
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return llvm::filter_to_vector(used, isFloatScalar);
}

namespace {

class Reverser {
public:
  using Gradients = llvm::MapVector<Value, Expr>;

  Reverser(GraphBuilder &b, bool isReplay) : b(b), isReplay(isReplay) {}

  /// Builds `forward`, and then passes the seeds from its results back through
  /// it. Gives the gradients of the scalars that it read.
  Gradients reverse(function_ref<Exprs()> forward, ArrayRef<Expr> seeds);
  Exprs copy(Block &block, function_ref<void(ScalarCloner &)> prepare = {});
  Expr read(Value source, Index index);
  /// Drops the forward writes, and gives false if a lost value is needed.
  bool finish();

  /// For a tensor or a forward cell, the cell of its gradient.
  DenseMap<Value, Expr> sums;

private:
  void add(Gradients &gradients, Value scalar, Expr gradient);
  Exprs collect(const Gradients &gradients, ValueRange scalars);
  void reverse(Operation *op, Gradients &gradients);
  void reverseBranch(scf::IfOp op, Gradients &gradients);
  void reverseLoop(dim::ForOp op, Gradients &gradients);

  GraphBuilder &b;
  bool isReplay;
  /// Stand-ins for what a cell or a carried scalar held at the time.
  llvm::SetVector<Value> lost;
  SmallVector<Operation *> forwardWrites;
};

} // namespace

void Reverser::add(Gradients &gradients, Value scalar, Expr gradient) {
  if (!gradient || !isFloatScalar(scalar) || b.getNumber(scalar))
    return;
  Expr &sum = gradients[scalar];
  sum = sum ? sum + gradient : gradient;
}

Exprs Reverser::collect(const Gradients &gradients, ValueRange scalars) {
  return llvm::map_to_vector(scalars, [&](Value scalar) {
    Expr gradient = gradients.lookup(scalar);
    return gradient ? gradient : b.scalar(getGradientType(scalar), 0);
  });
}

Expr Reverser::read(Value source, Index index) {
  if (isTensor(source) && !sums.contains(source))
    return b.wrap(source)[index];
  Value from = isTensor(source) || !sums.contains(source)
                   ? source
                   : sums[source].getValue();
  Value element = b.create<ReadOp>(
      getScalarType(b.getContext(), getDType(from)), from, b.simplify(index));
  if (!isTensor(from))
    lost.insert(element);
  return b.cast(b.wrap(element), getDType(source));
}

Exprs Reverser::copy(Block &block, function_ref<void(ScalarCloner &)> prepare) {
  auto readAt = [&](Value source, Index index) { return read(source, index); };
  auto writeAt = [&](Value cell, Index index, Expr value) {
    Expr to = sums.contains(cell) ? sums[cell] : b.wrap(cell);
    forwardWrites.push_back(
        b.create<WriteOp>(to, b.simplify(index), b.cast(value, to.getType())));
  };
  ScalarCloner cloner(b, readAt, writeAt);
  if (prepare)
    prepare(cloner);
  return cloner.clone(block);
}

Reverser::Gradients Reverser::reverse(function_ref<Exprs()> forward,
                                      ArrayRef<Expr> seeds) {
  Block *block = b.getInsertionBlock();
  size_t earlier = block->getOperations().size();
  Exprs results = forward();
  auto built = llvm::to_vector(
      llvm::make_pointer_range(llvm::drop_begin(*block, earlier)));
  Gradients gradients;
  for (auto [result, seed] : llvm::zip(results, seeds))
    add(gradients, result, seed);
  for (Operation *op : llvm::reverse(built))
    reverse(op, gradients);
  return gradients;
}

void Reverser::reverse(Operation *op, Gradients &gradients) {
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return reverseBranch(branch, gradients);
  if (auto loop = dyn_cast<dim::ForOp>(op))
    return reverseLoop(loop, gradients);
  if (auto store = dyn_cast<WriteOp>(op);
      store && isFloatScalar(store.getValue())) {
    Expr cell = b.wrap(store.getCell());
    add(gradients, store.getValue(), cell[store.getIndices()]);
    return b.write(cell, store.getIndices(), b.scalar(cell.getType(), 0));
  }
  Expr g =
      op->getNumResults() == 1 ? gradients.lookup(op->getResult(0)) : Expr();
  if (!g)
    return;
  if (auto load = dyn_cast<ReadOp>(op)) {
    Value source = load.getSource();
    if (Expr sum = isTensor(source) ? sums.lookup(source) : b.wrap(source))
      b.write(sum, load.getIndices(), sum[load.getIndices()] + g);
  } else if (auto function = dyn_cast<ElementwiseOp>(op)) {
    auto operands = llvm::map_to_vector(op->getOperands(),
                                        [&](Value x) { return b.wrap(x); });
    for (auto [index, x] : llvm::enumerate(op->getOperands()))
      if (isFloatScalar(x) && !b.getNumber(x))
        add(gradients, x,
            derive(function.getFn(), index, operands, b.wrap(function), g,
                   /*ofTie=*/index == 1 ? 1 : 0));
  }
}

void Reverser::reverseBranch(scf::IfOp op, Gradients &gradients) {
  SmallVector<Value> captured = getCapturedFloats(op);
  auto seeds = llvm::map_to_vector(
      op.getResults(), [&](Value x) { return gradients.lookup(x); });
  auto reverseSide = [&](Block *side) {
    return collect(reverse([&] { return side ? copy(*side) : Exprs(); }, seeds),
                   captured);
  };
  Exprs parts = b.branch(
      b.wrap(op.getCondition()), [&] { return reverseSide(op.thenBlock()); },
      [&] { return reverseSide(op.elseBlock()); });
  for (auto [scalar, part] : llvm::zip(captured, parts))
    add(gradients, scalar, part);
}

/// The backward loop carries the gradients of what the forward one carries,
/// and then those of what it captures.
void Reverser::reverseLoop(dim::ForOp op, Gradients &gradients) {
  if (op.getKind() == dim::LoopKind::Conditional)
    refuseGradient(b, "its loop ends on a condition");
  if (isReplay)
    lost.insert_range(op.getResults());
  SmallVector<Value> captured = getCapturedFloats(op);
  Exprs inits = collect(gradients, op.getResults());
  llvm::append_range(inits, collect({}, captured));
  bool isReduction = op.getKind() == dim::LoopKind::Reduction;
  auto turn = [&](Dim index, ArrayRef<Expr> carried) {
    SmallVector<Value> held;
    for (auto [result, next] : llvm::zip(
             op.getResults(), op.getBody()->getTerminator()->getOperands())) {
      // A value of its own, which gathers the gradient of this turn.
      Value always = b.scalar(Cond::get(b.getContext(), true));
      held.push_back(b.create<ElementwiseOp>(
          result.getType(), Fn::Select, ValueRange{always, result, result}));
      // Against the final extreme, the first term that equals it wins.
      auto combine = next.getDefiningOp<ElementwiseOp>();
      if (!isReduction || !combine ||
          (combine.getFn() != Fn::Max && combine.getFn() != Fn::Min))
        lost.insert(held.back());
    }
    auto prepare = [&](ScalarCloner &cloner) {
      cloner.map(op.getSymbol(),
                 isReduction ? index : op.getBegin() + op.getEnd() - 1 - index);
      for (auto [argument, value] :
           llvm::zip(op.getBody()->getArguments(), held))
        cloner.map(argument, value);
    };
    Gradients inner =
        reverse([&] { return copy(*op.getBody(), prepare); }, carried);
    for (auto [scalar, sum] :
         llvm::zip(captured, carried.drop_front(held.size())))
      add(inner, scalar, sum);
    llvm::append_range(held, captured);
    return collect(inner, held);
  };
  Exprs results = b.loop(op.getBegin(), op.getEnd(), inits, turn);
  SmallVector<Value> sources(op.getInits());
  llvm::append_range(sources, captured);
  for (auto [scalar, part] : llvm::zip(sources, results))
    add(gradients, scalar, part);
}

bool Reverser::finish() {
  for (Operation *write : forwardWrites)
    write->erase();
  if (isReplay) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(b.getInsertionBlock());
    for (Value value : lost)
      value.replaceAllUsesWith(b.scalar(getDType(value), 0));
    return true;
  }
  for (size_t i = 0; i < lost.size(); ++i)
    for (OpOperand &use : Value(lost[i]).getUses()) {
      Operation *user = use.getOwner();
      if (isa<ElementwiseOp>(user)) {
        lost.insert(user->getResult(0));
        continue;
      }
      if (user->hasTrait<OpTrait::IsTerminator>())
        user = user->getParentOp();
      else if (!isa<dim::ForOp>(user))
        return false;
      lost.insert(user->getResult(use.getOperandNumber()));
      if (auto loop = dyn_cast<dim::ForOp>(user))
        lost.insert(loop.getBody()->getArgument(use.getOperandNumber()));
    }
  return true;
}

static bool reverseOperation(const Flow &flow, Operation *op,
                             ArrayRef<Expr> gradients, bool isReplay) {
  GraphBuilder &b = flow.b;
  if (llvm::any_of(getCapturedFloats(op), flow.isWanted))
    refuseGradient(b, "it takes a single element out of a tensor");
  auto update = dyn_cast<UpdateOp>(op);
  // What each cell is the gradient of, and where that goes in the end.
  SmallVector<Value> sources, targets;
  Exprs inits;
  llvm::SetVector<Value> tensors;
  if (update) {
    llvm::append_range(sources, update.getBody()->getArguments());
    llvm::append_range(targets, update.getInits());
    for (auto [init, g] : llvm::zip(targets, gradients))
      inits.push_back(g                         ? g
                      : isFloat(getDType(init)) ? getZeroGradient(b, init)
                                                : b.wrap(init));
    getUsedValuesDefinedAbove(op->getRegions(), tensors);
  } else {
    tensors.insert_range(getTensorsRead(op));
  }
  for (Value tensor : llvm::make_filter_range(tensors, flow.isWanted)) {
    sources.push_back(tensor);
    targets.push_back(tensor);
    inits.push_back(getZeroGradient(b, tensor));
  }

  bool isWhole = false;
  Exprs results = b.update(inits, [&](ArrayRef<Expr> cells) {
    Reverser reverser(b, isReplay);
    for (auto [source, cell] : llvm::zip(sources, cells))
      reverser.sums[source] = cell;
    auto readAt = [&](Value source, Index index) {
      return reverser.read(source, index);
    };
    if (update)
      reverser.reverse([&] { return reverser.copy(*update.getBody()); }, {});
    else
      b.forEach(gradients[0].getShape(), [&](Index at) {
        reverser.reverse([&] { return Exprs{buildElement(b, op, at, readAt)}; },
                         gradients[0][at]);
      });
    isWhole = reverser.finish();
  });
  for (auto [target, result] : llvm::zip(targets, results))
    if (isWhole && flow.isWanted(target))
      flow.add(target, result);
  return isWhole;
}

void ingot::reverseScalarCode(const Flow &flow, Operation *op,
                              ArrayRef<Expr> gradients) {
  if (reverseOperation(flow, op, gradients, /*isReplay=*/false))
    return;
  auto update = dyn_cast<UpdateOp>(op);
  if (!update)
    refuseGradient(flow.b, "it overwrites values that the gradient needs");
  reverseOperation(flow, buildReplay(flow.b, update), gradients,
                   /*isReplay=*/true);
}
