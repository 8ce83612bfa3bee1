//===- ScalarCloner.cpp - Rebuilding scalar code elsewhere ----------------===//

#include "compiler/Builder/ScalarCloner.h"

using namespace ingot;
using Exprs = GraphBuilder::Exprs;

Expr ingot::applyLike(GraphBuilder &b, graph::ElementwiseOp op,
                      ArrayRef<Expr> operands) {
  Fn fn = op.getFn();
  if (fn == Fn::Cast || fn == Fn::Narrow || fn == Fn::Bitcast)
    return b.convert(fn, operands[0], graph::getDType(op.getResult()));
  return b.apply(fn, operands);
}

Expr ScalarCloner::lookup(Value value) {
  if (Value copy = values.lookup(value))
    return b.wrap(copy);
  // A constant from outside need not be passed in.
  std::optional<Number> known = b.getNumber(value);
  return known ? b.scalar(*known) : b.wrap(value);
}

Dim ScalarCloner::lookup(Dim dim) {
  if (!dim)
    return dim;
  return dim.substitute([&](Symbol symbol) { return symbols.lookup(symbol); });
}

Cond ScalarCloner::lookup(Cond cond) {
  return cond.substitute([&](Symbol symbol) { return symbols.lookup(symbol); });
}

Exprs ScalarCloner::lookupAll(ValueRange range) {
  return llvm::map_to_vector(range, [&](Value value) { return lookup(value); });
}

Shape ScalarCloner::lookupAll(ArrayRef<Dim> dims) {
  return llvm::map_to_vector<4>(dims, [&](Dim dim) { return lookup(dim); });
}

Exprs ScalarCloner::clone(Block &block) {
  for (Operation &op : block.without_terminator()) {
    Exprs copies = clone(op);
    for (auto [result, copy] : llvm::zip_equal(op.getResults(), copies))
      map(result, copy);
  }
  return lookupAll(block.getTerminator()->getOperands());
}

Exprs ScalarCloner::cloneLoop(dim::ForOp op) {
  auto body = [&](Dim index, ArrayRef<Expr> carried) {
    map(op.getSymbol(), index);
    for (auto [from, to] : llvm::zip(op.getBody()->getArguments(), carried))
      map(from, to);
    return clone(*op.getBody());
  };
  return b.loop(lookup(op.getBegin()), lookup(op.getEnd()),
                lookupAll(op.getInits()), body, op.getKind());
}

Exprs ScalarCloner::clone(Operation &op) {
  if (auto constant = dyn_cast<graph::ScalarOp>(op))
    return {b.scalar(Number::ofAttribute(constant.getValue()))};
  if (auto value = dyn_cast<dim::ValueOp>(op))
    return {b.scalar(lookup(value.getFormula()))};
  if (auto test = dyn_cast<dim::TestOp>(op))
    return {b.scalar(lookup(test.getCondition()))};
  if (auto function = dyn_cast<graph::ElementwiseOp>(op))
    return {applyLike(b, function, lookupAll(function.getInputs()))};
  if (auto load = dyn_cast<graph::ReadOp>(op))
    return {read(load.getSource(), lookupAll(load.getIndices()))};
  if (auto loop = dyn_cast<dim::ForOp>(op))
    return cloneLoop(loop);
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return b.branch(
        lookup(branch.getCondition()),
        [&] { return clone(*branch.thenBlock()); },
        [&] {
          return branch.elseBlock() ? clone(*branch.elseBlock()) : Exprs();
        });

  if (auto store = dyn_cast<graph::WriteOp>(op)) {
    write(store.getCell(), lookupAll(store.getIndices()),
          lookup(store.getValue()));
  } else if (auto bind = dyn_cast<dim::BindOp>(op)) {
    map(bind.getSymbol(),
        b.bind(lookup(bind.getValue()), lookup(bind.getLowerAttr()),
               lookup(bind.getUpperAttr()), bind.getSymbol().getValue()));
  } else if (auto require = dyn_cast<dim::RequireOp>(op)) {
    LocationScope location(b, op.getLoc());
    b.require(lookup(require.getCondition()),
              {require.getMessage().str(), lookupAll(require.getValues())});
  } else {
    throw ModelError(op.getLoc(),
                     "internal error: " + op.getName().getStringRef() +
                         " cannot stand in scalar code");
  }
  return {};
}
