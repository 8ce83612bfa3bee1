//===- Evaluate.cpp - Computing small tensors at compile time -------------===//

#include "compiler/Builder/Evaluate.h"

#include "compiler/Builder/Element.h"
#include "compiler/Builder/Indexing.h"

using namespace ingot;

namespace {

/// Runs scalar code on numbers. Each method returns false to give up.
class Evaluator {
public:
  Evaluator(GraphBuilder &b, KnownTensors &tensors) : b(b), tensors(tensors) {}

  bool run(Block &block);
  /// Moves on to `to` what `block` has yielded.
  void pass(Block &block, ValueRange to);
  bool knows(ValueRange values);

  DenseMap<Symbol, Dim> symbols;
  DenseMap<Value, Number> scalars;

private:
  bool run(Operation &op);
  bool runLoop(dim::ForOp op);
  Number *find(Value tensor, ArrayRef<Dim> index);

  template <class Formula>
  Formula resolve(Formula formula) {
    auto bound = [&](Symbol symbol) { return symbols.lookup(symbol); };
    return b.facts.simplify(formula.substitute(bound));
  }
  bool define(Operation &op, const Number &number) {
    scalars[op.getResult(0)] = number;
    return true;
  }

  GraphBuilder &b;
  KnownTensors &tensors;
  int64_t steps = 100'000;
};

} // namespace

bool Evaluator::knows(ValueRange values) {
  return llvm::all_of(values, [&](Value value) {
    if (scalars.contains(value) || tensors.contains(value))
      return true;
    std::optional<Number> number = b.getNumber(value);
    if (number)
      scalars[value] = *number;
    return number.has_value();
  });
}

bool Evaluator::run(Block &block) {
  return llvm::all_of(block, [&](Operation &op) {
    return --steps > 0 && knows(op.getOperands()) &&
           (op.hasTrait<OpTrait::IsTerminator>() || run(op));
  });
}

void Evaluator::pass(Block &block, ValueRange to) {
  auto yielded = llvm::map_to_vector(block.getTerminator()->getOperands(),
                                     [&](Value from) { return scalars[from]; });
  for (auto [value, number] : llvm::zip(to, yielded))
    scalars[value] = number;
}

Number *Evaluator::find(Value tensor, ArrayRef<Dim> index) {
  SmallVector<Number> &elements = tensors[tensor];
  int64_t offset =
      resolve(linearize(b.getContext(), index, graph::getShape(tensor)))
          .getConstant()
          .value_or(-1);
  return offset >= 0 && offset < std::ssize(elements) ? &elements[offset]
                                                      : nullptr;
}

bool Evaluator::runLoop(dim::ForOp op) {
  std::optional<int64_t> begin = resolve(op.getBegin()).getConstant();
  std::optional<int64_t> end = resolve(op.getEnd()).getConstant();
  if (!begin || !end || op.getKind() == dim::LoopKind::Conditional)
    return false;
  ValueRange carried = op.getBody()->getArguments();
  auto copy = [&](ValueRange from, ValueRange to) {
    for (auto [source, target] : llvm::zip(from, to)) {
      Number number = scalars[source];
      scalars[target] = number;
    }
  };
  copy(op.getInits(), carried);
  for (int64_t i = *begin; i < *end; ++i) {
    symbols[op.getSymbol()] = b.dim(i);
    if (!run(*op.getBody()))
      return false;
    pass(*op.getBody(), carried);
  }
  copy(carried, op.getResults());
  return true;
}

bool Evaluator::run(Operation &op) {
  if (auto constant = dyn_cast<graph::ScalarOp>(op))
    return define(op, Number::ofAttribute(constant.getValue()));
  if (auto value = dyn_cast<dim::ValueOp>(op))
    return define(op, Number::ofSize(DType::I64, resolve(value.getFormula())));
  if (auto test = dyn_cast<dim::TestOp>(op))
    return define(
        op, Number::ofSize(DType::Bool, select(resolve(test.getCondition()),
                                               b.dim(1), b.dim(0))));
  if (auto function = dyn_cast<graph::ElementwiseOp>(op)) {
    auto operands = llvm::map_to_vector(
        function.getInputs(), [&](Value input) { return scalars[input]; });
    std::optional<Number> result = foldNumbers(
        function.getFn(), graph::getDType(function), operands, b.facts);
    return result && define(op, *result);
  }
  if (auto read = dyn_cast<graph::ReadOp>(op)) {
    Number *element = find(read.getSource(), read.getIndices());
    return element && define(op, *element);
  }
  if (auto write = dyn_cast<graph::WriteOp>(op)) {
    Number *element = find(write.getCell(), write.getIndices());
    if (element)
      *element = scalars[write.getValue()];
    return element;
  }
  if (auto bind = dyn_cast<dim::BindOp>(op)) {
    const Number &number = scalars[bind.getValue()];
    symbols[bind.getSymbol()] = number.getSize(b.getContext());
    return !number.getExactness();
  }
  if (auto require = dyn_cast<dim::RequireOp>(op))
    return resolve(require.getCondition()).isTrue();
  if (auto loop = dyn_cast<dim::ForOp>(op))
    return runLoop(loop);

  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch || !scalars[branch.getCondition()].isConstant())
    return false;
  Block *taken = scalars[branch.getCondition()].getBits() ? branch.thenBlock()
                                                          : branch.elseBlock();
  if (!taken)
    return true;
  if (!run(*taken))
    return false;
  pass(*taken, branch.getResults());
  return true;
}

std::optional<SmallVector<Number>>
ingot::evaluateOperation(GraphBuilder &b, Operation *op, KnownTensors &known) {
  Evaluator evaluator(b, known);
  if (auto update = dyn_cast<graph::UpdateOp>(op)) {
    if (update.getNumResults() != 1)
      return std::nullopt;
    Value cell = update.getBody()->getArgument(0);
    SmallVector<Number> init = known[update.getInits()[0]];
    known[cell] = std::move(init);
    if (!evaluator.run(*update.getBody()))
      return std::nullopt;
    return known[cell];
  }
  if (isa<graph::ReshapeOp>(op))
    return known[op->getOperand(0)];

  // The scalar code is built once, outside the function, at a symbolic offset.
  graph::TensorType type = graph::getTensorType(op->getResult(0));
  Symbol offset = Symbol::get(b.getContext(), "evaluated.offset");
  Block code;
  {
    OpBuilder::InsertionGuard guard(b);
    Facts::Scope scope(b.facts);
    b.setInsertionPointToEnd(&code);
    b.facts.declare(offset, b.dim(0), type.getCount() - 1);
    auto read = [&](Value tensor, ArrayRef<Dim> index) {
      return b.wrap(b.create<graph::ReadOp>(
          graph::getTensorType(tensor).getElementType(), tensor, Shape(index)));
    };
    Shape index = delinearize(Dim::get(offset), type.getShape(), b.facts);
    b.create<dim::YieldOp>(buildElement(b, op, index, read).getValue());
  }

  SmallVector<Number> elements;
  for (int64_t i : llvm::seq(type.getCount().getConstantTerm())) {
    evaluator.symbols[offset] = b.dim(i);
    if (!evaluator.run(code))
      return std::nullopt;
    elements.push_back(evaluator.scalars[code.back().getOperand(0)]);
  }
  return elements;
}
