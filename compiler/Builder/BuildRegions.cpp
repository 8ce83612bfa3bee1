//===- BuildRegions.cpp - Scalar code, control flow and state -------------===//

#include "compiler/Builder/GraphBuilder.h"

#include "compiler/Builder/Indexing.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace ingot;
using Exprs = GraphBuilder::Exprs;

static SmallVector<Value> getValues(ArrayRef<Expr> exprs) {
  return llvm::to_vector_of<Value>(exprs);
}

static Exprs wrapAll(GraphBuilder &b, ValueRange values) {
  return llvm::map_to_vector(values, [&](Value v) { return b.wrap(v); });
}

namespace {

/// Builds inside a block, and forgets on leaving what was learned there.
class BlockScope {
public:
  BlockScope(GraphBuilder &b, Block *block) : guard(b), scope(b.facts) {
    b.setInsertionPointToEnd(block);
  }

private:
  OpBuilder::InsertionGuard guard;
  Facts::Scope scope;
};

} // namespace

Expr Expr::operator[](ArrayRef<Dim> index) const {
  return builder->read(*this, index);
}

Expr GraphBuilder::scalar(Number value) {
  if (value.isConstant()) {
    TypedAttr attribute = value.getAttribute(getContext());
    return wrap(create<graph::ScalarOp>(attribute.getType(), attribute));
  }
  Dim size = value.getSize(getContext());
  if (value.getType() == DType::Bool)
    return scalar(ne(size, 0));
  Expr wide = scalar(size);
  if (value.getType() == DType::I64)
    return wide;
  return wrap(create<graph::ElementwiseOp>(
      getScalarType(getContext(), value.getType()), Fn::Cast, wide.getValue()));
}

Expr GraphBuilder::scalar(DType type, double value) {
  return scalar(Number::ofReal(type, value));
}

Expr GraphBuilder::scalar(Dim value) {
  value = facts.simplify(value);
  if (std::optional<int64_t> known = value.getConstant())
    return scalar(Number::ofInteger(DType::I64, *known));
  return wrap(create<dim::ValueOp>(getI64Type(), value, /*checked=*/false));
}

Expr GraphBuilder::scalar(Cond value) {
  value = facts.simplify(value);
  if (value.isTrue() || value.isFalse())
    return scalar(Number::ofInteger(DType::Bool, value.isTrue()));
  return wrap(create<dim::TestOp>(getI1Type(), value));
}

Expr GraphBuilder::read(Expr source, Index index) {
  assert(std::ssize(index) == source.getRank() && "one index for each axis");
  if (graph::isTensor(source)) {
    if (std::optional<Number> number = getSplat(source))
      return scalar(*number);
    Operation *producer = source.getValue().getDefiningOp();
    if (isa_and_present<graph::ConstantOp, graph::SizesOp>(producer)) {
      std::optional<int64_t> offset =
          facts.simplify(linearize(getContext(), index, source.getShape()))
              .getConstant();
      std::optional<SmallVector<Number>> numbers =
          offset ? getNumbers(source) : std::nullopt;
      if (offset && numbers && *offset >= 0 && *offset < std::ssize(*numbers))
        return scalar((*numbers)[*offset]);
    }
  }
  return wrap(create<graph::ReadOp>(
      getScalarType(getContext(), source.getType()), source, simplify(index)));
}

void GraphBuilder::write(Expr cell, Index index, Expr value) {
  create<graph::WriteOp>(cell, simplify(index), cast(value, cell.getType()));
}

Expr GraphBuilder::generate(ArrayRef<Dim> givenShape,
                            function_ref<Expr(Index)> element) {
  Shape shape = simplify(givenShape);
  auto body = std::make_unique<Block>();
  SmallVector<Attribute> names;
  DType type = DType::F32;
  {
    BlockScope scope(*this, body.get());
    llvm::SaveAndRestore lenient(refusesImpossible, false);
    Shape index;
    for (Dim size : shape) {
      Symbol symbol = symbols.next("i");
      facts.declare(symbol, dim(0), size - 1);
      names.push_back(symbol);
      index.push_back(size.is(1) ? dim(0) : Dim::get(symbol));
    }
    Expr value = element(index);
    type = value.getType();
    create<dim::YieldOp>(value.getValue());
  }
  auto op = create<graph::GenerateOp>(getTensorType(type, shape),
                                      getArrayAttr(names));
  op.getRegion().push_back(body.release());
  return finish(op);
}

Expr GraphBuilder::fill(DType type, ArrayRef<Dim> shape,
                        function_ref<void(Expr)> body) {
  auto onCell = [&](ArrayRef<Expr> cells) { body(cells.front()); };
  Expr result = update(splat(type, 0, shape), onCell).front();
  if (auto op = result.getValue().getDefiningOp<graph::UpdateOp>())
    op.setOverwrites(true);
  return result;
}

Exprs GraphBuilder::update(ArrayRef<Expr> inits,
                           function_ref<void(ArrayRef<Expr>)> body) {
  auto types = llvm::map_to_vector(inits, [&](Expr init) -> Type {
    return getTensorType(init.getType(), init.getShape());
  });
  auto op =
      create<graph::UpdateOp>(types, getValues(inits), /*overwrites=*/false);
  Block &block = op.getRegion().emplaceBlock();
  for (Type type : types)
    block.addArgument(
        graph::CellType::get(getContext(), llvm::cast<graph::TensorType>(type)),
        getLoc());
  {
    BlockScope scope(*this, &block);
    llvm::SaveAndRestore lenient(refusesImpossible, false);
    body(wrapAll(*this, block.getArguments()));
    create<dim::YieldOp>();
  }
  return inits.size() == 1 ? Exprs{finish(op)}
                           : wrapAll(*this, op.getResults());
}

Expr GraphBuilder::fold(Fn fn, ArrayRef<Dim> extents,
                        function_ref<Expr(Index)> term) {
  return fold(fn, Shape(extents.size(), dim(0)), extents, term);
}

Expr GraphBuilder::fold(Fn fn, ArrayRef<Dim> begins, ArrayRef<Dim> ends,
                        function_ref<Expr(Index)> term) {
  if (begins.empty())
    return widen(term({}));
  auto foldRest = [&](Dim first) {
    return fold(fn, begins.drop_front(), ends.drop_front(), [&](Index rest) {
      Shape index = {first};
      index.append(rest.begin(), rest.end());
      return term(index);
    });
  };
  Dim begin = facts.simplify(begins[0]), end = facts.simplify(ends[0]);
  if ((end - begin).is(1))
    return foldRest(begin);

  // The carried value is added once the term has shown its type.
  auto op = create<dim::ForOp>(symbols.next("k"), begin, end, ValueRange(),
                               dim::LoopKind::Reduction);
  Block *body = op.getBody();
  DType type = DType::F32;
  {
    BlockScope scope(*this, body);
    learnOnEntry(op.getRegion(), facts);
    Expr value = foldRest(Dim::get(op.getSymbol()));
    type = value.getType();
    Value sum = body->addArgument(value.getValue().getType(), getLoc());
    create<dim::YieldOp>(ValueRange{create<graph::ElementwiseOp>(
        sum.getType(), fn, ValueRange{sum, value})});
  }
  Value identity = scalar(Number::getIdentity(fn, type));
  auto carrying = create<dim::ForOp>(op.getSymbol(), begin, end, identity,
                                     dim::LoopKind::Reduction);
  carrying.getRegion().takeBody(op.getRegion());
  op.erase();
  return wrap(carrying.getResult(0));
}

Exprs GraphBuilder::loop(Dim begin, Dim end, ArrayRef<Expr> inits,
                         function_ref<Exprs(Dim, ArrayRef<Expr>)> body,
                         dim::LoopKind kind) {
  begin = facts.simplify(begin);
  end = facts.simplify(end);
  if (kind != dim::LoopKind::Conditional && (end - begin).is(1))
    return body(begin, inits);
  auto op =
      create<dim::ForOp>(symbols.next("i"), begin, end, getValues(inits), kind);
  BlockScope scope(*this, op.getBody());
  learnOnEntry(op.getRegion(), facts);
  Exprs next = body(Dim::get(op.getSymbol()),
                    wrapAll(*this, op.getBody()->getArguments()));
  create<dim::YieldOp>(getValues(next));
  return wrapAll(*this, op.getResults());
}

void GraphBuilder::forEach(ArrayRef<Dim> extents,
                           function_ref<void(Index)> body, dim::LoopKind kind) {
  if (extents.empty())
    return body({});
  auto turn = [&](Dim first, ArrayRef<Expr>) {
    auto withFirst = [&](Index rest) {
      Shape index = {first};
      index.append(rest.begin(), rest.end());
      body(index);
    };
    forEach(extents.drop_front(), withFirst, kind);
    return Exprs();
  };
  loop(dim(0), extents[0], {}, turn, kind);
}

Exprs GraphBuilder::branch(Expr condition, function_ref<Exprs()> ifTrue,
                           function_ref<Exprs()> ifFalse) {
  if (std::optional<Number> known = getSplat(condition))
    return known->getBits() ? ifTrue() : ifFalse();

  // The result types are known only after the first side has been built.
  auto draft = create<scf::IfOp>(TypeRange(), condition, /*addThenBlock=*/true,
                                 /*addElseBlock=*/true);
  auto buildSide = [&](Region &region, function_ref<Exprs()> side) {
    BlockScope scope(*this, &region.front());
    learnOnEntry(region, facts);
    return create<scf::YieldOp>(getValues(side()));
  };
  scf::YieldOp yield = buildSide(draft.getThenRegion(), ifTrue);
  buildSide(draft.getElseRegion(), ifFalse);

  auto op = create<scf::IfOp>(yield.getOperandTypes(), condition,
                              /*addThenBlock=*/false, /*addElseBlock=*/false);
  op.getThenRegion().takeBody(draft.getThenRegion());
  if (op.getNumResults() > 0 || !llvm::hasSingleElement(*draft.elseBlock()))
    op.getElseRegion().takeBody(draft.getElseRegion());
  draft.erase();
  return wrapAll(*this, op.getResults());
}

Expr GraphBuilder::choose(Cond condition, function_ref<Expr()> ifTrue,
                          function_ref<Expr()> ifFalse) {
  return branch(
      scalar(condition), [&] { return Exprs{ifTrue()}; },
      [&] { return Exprs{ifFalse()}; })[0];
}

void GraphBuilder::when(Expr condition, function_ref<void()> body) {
  auto ifTrue = [&] {
    body();
    return Exprs();
  };
  branch(condition, ifTrue, [] { return Exprs(); });
}

Expr GraphBuilder::cell(DType type, ArrayRef<Dim> shape) {
  return wrap(create<graph::CellOp>(
      graph::CellType::get(getContext(), getTensorType(type, shape))));
}

void GraphBuilder::assign(Expr cell, Expr value, Index starts) {
  create<graph::AssignOp>(
      cell, starts.empty() ? Shape(cell.getRank(), dim(0)) : simplify(starts),
      cast(value, cell.getType()));
}

Expr GraphBuilder::snapshot(Expr cell) {
  return wrap(create<graph::SnapshotOp>(
      getTensorType(cell.getType(), cell.getShape()), cell));
}

Exprs GraphBuilder::call(rt::Function callee, ArrayRef<CallArgument> arguments,
                         TypeRange results, StringAttr text) {
  SmallVector<Value> inputs;
  for (const CallArgument &argument : arguments) {
    if (argument.value)
      inputs.push_back(argument.value);
    for (Dim size : argument.sizes)
      inputs.push_back(scalar(size));
  }
  return wrapAll(
      *this, create<graph::CallOp>(results, callee, text, inputs).getResults());
}
