//===- Recompute.cpp - Building forward values a second time --------------===//

#include "compiler/Transform/Gradients/Recompute.h"

#include "compiler/Transform/Gradients/Differentiate.h"
#include "compiler/Transform/Gradients/Rules.h"

using namespace ingot;
using namespace ingot::graph;

static Operation *copyOperation(GraphBuilder &b, Operation &op,
                                IRMapping &values,
                                DenseMap<Symbol, Dim> &symbols) {
  auto rename = [&](Symbol symbol) {
    Symbol fresh = b.symbols.next(symbol.getValue());
    symbols[symbol] = Dim::get(fresh);
    return fresh;
  };
  Operation *copy = b.clone(op, values);
  copy->walk([&](Operation *nested) {
    if (auto loop = dyn_cast<dim::ForOp>(nested))
      loop.setSymbolAttr(rename(loop.getSymbol()));
    else if (auto bind = dyn_cast<dim::BindOp>(nested))
      bind.setSymbolAttr(rename(bind.getSymbol()));
    else if (auto generate = dyn_cast<GenerateOp>(nested))
      generate.setSymbolsAttr(b.getArrayAttr(llvm::map_to_vector(
          getBoundSymbols(generate),
          [&](Symbol s) -> Attribute { return rename(s); })));
  });
  substituteSymbols(copy, [&](Symbol s) { return symbols.lookup(s); });
  learnFrom(copy, b.facts);
  return copy;
}

SmallVector<Operation *> ingot::copyBlock(GraphBuilder &b, Block &block,
                                          IRMapping &values,
                                          DenseMap<Symbol, Dim> symbols) {
  return llvm::map_to_vector(block.without_terminator(), [&](Operation &op) {
    return copyOperation(b, op, values, symbols);
  });
}

namespace {
/// A scalar that depends on what went before, with a place for each time that
/// it is made.
struct Passing {
  Value value;
  Shape index, extents;
};
} // namespace

static SmallVector<Passing> listPassing(GraphBuilder &b, UpdateOp op) {
  SymbolSet outer = getFreeSymbols(op);
  DenseMap<Operation *, Dim> turns;
  SmallVector<Passing> all;
  auto add = [&](Value value) {
    Passing &passing = all.emplace_back(Passing{value, {}, {}});
    for (Operation *around = value.getParentBlock()->getParentOp();
         around != op; around = around->getParentOp())
      if (auto loop = dyn_cast<dim::ForOp>(around)) {
        passing.index.insert(passing.index.begin(),
                             Dim::get(loop.getSymbol()) - loop.getBegin());
        passing.extents.insert(passing.extents.begin(), turns[loop]);
      }
  };
  Facts facts = b.facts;
  walkWithFacts(*op.getBody(), facts, [&](Operation *nested) {
    if (auto read = dyn_cast<ReadOp>(nested);
        read && !isTensor(read.getSource()))
      add(read);
    if (auto loop = dyn_cast<dim::ForOp>(nested)) {
      Dim most =
          facts.getUpperBound(loop.getEnd() - loop.getBegin(),
                              [&](Symbol s) { return !outer.contains(s); });
      if (!most)
        refuseGradient(b, "its number of steps has no bound");
      turns[loop] = max(most, 0);
      llvm::for_each(loop.getBody()->getArguments(), add);
      llvm::for_each(loop.getResults(), add);
    }
    return true;
  });
  return all;
}

UpdateOp ingot::buildReplay(GraphBuilder &b, UpdateOp op) {
  auto copy = [&] {
    IRMapping values;
    DenseMap<Symbol, Dim> symbols;
    return cast<UpdateOp>(copyOperation(b, *op, values, symbols));
  };
  SmallVector<Value> inits(op.getInits());
  for (const Passing &passing : listPassing(b, op))
    inits.push_back(b.splat(getDType(passing.value), 0, passing.extents));
  auto recording = b.create<UpdateOp>(ValueRange(inits).getTypes(), inits,
                                      /*overwrites=*/false);
  UpdateOp draft = copy();
  recording.getRegion().takeBody(draft.getRegion());
  draft.erase();
  UpdateOp replay = copy();

  OpBuilder::InsertionGuard guard(b);
  for (auto [made, read, tape] :
       llvm::zip_equal(listPassing(b, recording), listPassing(b, replay),
                       recording.getResults().drop_front(op.getNumResults()))) {
    Value cell = recording.getBody()->addArgument(
        CellType::get(b.getContext(), getTensorType(tape)), b.getLoc());
    b.setInsertionPointAfterValue(made.value);
    b.create<WriteOp>(cell, made.index, made.value);

    b.setInsertionPointAfterValue(read.value);
    Value value = b.create<ReadOp>(read.value.getType(), tape, read.index);
    if (isFloat(getDType(value)))
      value = b.create<ElementwiseOp>(value.getType(), Fn::Add,
                                      ValueRange{value, read.value});
    read.value.replaceAllUsesExcept(value, value.getDefiningOp());
  }
  for (UpdateOp changed : {recording, replay})
    changed.walk([](dim::ForOp loop) {
      if (loop.getKind() == dim::LoopKind::Reduction)
        loop.setKind(dim::LoopKind::Sequential);
    });
  return replay;
}

static bool isCheap(Operation *op) {
  return isView(op) || (isa_and_present<ElementwiseOp, SoftmaxOp>(op) &&
                        isTensor(op->getResult(0)));
}

/// The product of two batches of matrices that `value` was scaled and masked
/// from, or null.
static Value findProduct(Value value, unsigned depth = 8) {
  Operation *op = value.getDefiningOp();
  if (auto product = dyn_cast_if_present<MatMulOp>(op))
    return getShape(product.getRhs()).size() > 2 ? value : nullptr;
  if (depth > 0 && isCheap(op) && !isa<BroadcastOp>(op))
    for (Value operand : op->getOperands())
      if (Value product = findProduct(operand, depth - 1))
        return product;
  return nullptr;
}

Scores::Scores(GraphBuilder &b, ArrayRef<Operation *> operations) : b(b) {
  for (Operation *op : operations)
    if (Value product =
            isa<SoftmaxOp>(op) ? findProduct(op->getOperand(0)) : nullptr)
      scores.insert(product);
  for (Operation *op : operations)
    if (isCheap(op) && llvm::any_of(op->getOperands(), [&](Value x) {
          return scores.contains(x);
        }))
      scores.insert(op->getResult(0));
}

Expr Scores::recall(Value value) {
  if (scores.contains(value) && !copies.contains(value)) {
    Operation *op = value.getDefiningOp();
    for (Value operand : op->getOperands())
      recall(operand);
    Value queries =
        isa<MatMulOp>(op) ? copyOpaquely(b.wrap(op->getOperand(0))) : Expr();
    Operation *copy = b.clone(*op, copies);
    if (queries)
      copy->setOperand(0, queries);
  }
  return b.wrap(copies.lookupOrDefault(value));
}
