//===- Recompute.cpp - Building forward values a second time --------------===//

#include "compiler/Transform/Gradients/Recompute.h"

#include "compiler/Transform/Gradients/Differentiate.h"

using namespace ingot;
using namespace ingot::graph;

SmallVector<Operation *> ingot::copyBlock(GraphBuilder &b, Block &block, IRMapping &values,
                                          DenseMap<Symbol, Dim> symbols) {
  auto rename = [&](Symbol symbol) {
    Symbol fresh = b.symbols.next(symbol.getValue());
    symbols[symbol] = Dim::get(fresh);
    return fresh;
  };
  SmallVector<Operation *> copies;
  for (Operation &op : block.without_terminator()) {
    Operation *copy = copies.emplace_back(b.clone(op, values));
    copy->walk([&](Operation *nested) {
      if (auto loop = dyn_cast<dim::ForOp>(nested))
        loop.setSymbolAttr(rename(loop.getSymbol()));
      else if (auto bind = dyn_cast<dim::BindOp>(nested))
        bind.setSymbolAttr(rename(bind.getSymbol()));
      else if (auto generate = dyn_cast<GenerateOp>(nested))
        generate.setSymbolsAttr(b.getArrayAttr(llvm::map_to_vector(
            getBoundSymbols(generate), [&](Symbol s) -> Attribute { return rename(s); })));
    });
    substituteSymbols(copy, [&](Symbol s) { return symbols.lookup(s); });
    learnFrom(copy, b.facts);
  }
  return copies;
}

static bool isCheap(Operation *op) {
  return isView(op) || (isa_and_present<ElementwiseOp, SoftmaxOp>(op) && isTensor(op->getResult(0)));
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
    if (Value product = isa<SoftmaxOp>(op) ? findProduct(op->getOperand(0)) : nullptr)
      scores.insert(product);
  for (Operation *op : operations)
    if (isCheap(op) && llvm::any_of(op->getOperands(), [&](Value x) { return scores.contains(x); }))
      scores.insert(op->getResult(0));
}

Expr Scores::recall(Value value) {
  if (scores.contains(value) && !copies.contains(value)) {
    Operation *op = value.getDefiningOp();
    for (Value operand : op->getOperands())
      recall(operand);
    Value queries = isa<MatMulOp>(op) ? copyOpaquely(b.wrap(op->getOperand(0))) : Expr();
    Operation *copy = b.clone(*op, copies);
    if (queries)
      copy->setOperand(0, queries);
  }
  return b.wrap(copies.lookupOrDefault(value));
}
