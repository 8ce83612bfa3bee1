//===- BuildSizes.cpp - Sizes and their conditions ------------------------===//

#include "compiler/Builder/GraphBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace ingot;

Message &Message::operator<<(const Twine &words) {
  for (char c : words.str())
    format.append(c == '{' ? 2 : 1, c);
  return *this;
}

Message &Message::operator<<(Dim size) {
  if (std::optional<int64_t> value = size.getConstant())
    return *this << Twine(*value);
  format += "{}";
  values.push_back(size);
  return *this;
}

Message &Message::operator<<(ArrayRef<Dim> shape) {
  *this << "[";
  llvm::interleave(
      shape, [&](Dim size) { *this << size; }, [&] { *this << ", "; });
  return *this << "]";
}

std::string Message::str() const {
  std::string text;
  const Dim *next = values.begin();
  for (size_t i = 0; i < format.size(); ++i) {
    if (format[i] == '{' && format[++i] == '}')
      text += (next++)->str();
    else
      text += format[i];
  }
  return text;
}

Shape Expr::getShape() const {
  return builder->simplify(graph::getShape(value));
}

Dim Expr::getSize(int64_t axis) const {
  return builder->facts.simplify(
      graph::getShape(value)[axis < 0 ? axis + getRank() : axis]);
}

Dim Expr::getCount() const {
  return builder->facts.simplify(graph::getTensorType(value).getCount());
}

GraphBuilder::GraphBuilder(Block &entry)
    : ImplicitLocOpBuilder(entry.getParentOp()->getLoc(), &entry, entry.end()),
      facts(getEntryFacts(entry)), symbols(entry.getParentOp()) {}

void GraphBuilder::fail(const Twine &message) {
  throw ModelError(getLoc(), message);
}

Shape GraphBuilder::dims(ArrayRef<int64_t> values) {
  return llvm::map_to_vector<4>(values, [&](int64_t v) { return dim(v); });
}

Shape GraphBuilder::simplify(ArrayRef<Dim> shape) const {
  return llvm::map_to_vector<4>(shape,
                                [&](Dim size) { return facts.simplify(size); });
}

bool GraphBuilder::provesEqual(Dim a, Dim b) const {
  return a == b || facts.proves(eq(a, b)) ||
         (isUnwieldy(a) != isUnwieldy(b) &&
          facts.simplify(a) == facts.simplify(b));
}

graph::TensorType GraphBuilder::getTensorType(DType type, ArrayRef<Dim> shape) {
  Shape simplified =
      llvm::map_to_vector<4>(shape, [&](Dim size) { return shorten(size); });
  if (product(getContext(), simplified).overflows())
    fail("makes a tensor whose size does not fit in 64 bits");
  for (Dim size : simplified)
    if (size.getConstant().value_or(0) < 0)
      fail("makes a tensor of the impossible shape " + toString(simplified));
  return graph::TensorType::get(getContext(), simplified, type);
}

Dim GraphBuilder::parameter(int64_t index, StringRef field,
                            std::optional<int64_t> lower,
                            std::optional<int64_t> upper) {
  auto op = create<dim::ParameterOp>(index, getStringAttr(field),
                                     lower ? dim(*lower) : Dim(),
                                     upper ? dim(*upper) : Dim());
  learnFrom(op, facts);
  return Dim::get(op.getSymbol());
}

Dim GraphBuilder::shorten(Dim size) {
  size = facts.simplify(size);
  if (!isUnwieldy(size) || size.overflows() || sizeNames.owner.name.empty() ||
      !refusesImpossible)
    return size;
  InsertionGuard guard(*this);
  Block *block = getInsertionBlock();
  bool isGlobal = isa_and_nonnull<func::FuncOp>(block->getParentOp()) &&
                  size.usesOnly(followsFromDimensions);
  Dim lower, upper;
  if (isGlobal) {
    // What is known of the dimensions holds everywhere, and so must a name.
    setInsertionPoint(block, llvm::find_if_not(*block, [](Operation &op) {
                        auto bind = dyn_cast<dim::BindOp>(op);
                        return bind ? followsFromDimensions(bind.getSymbol())
                                    : isa<dim::ParameterOp, dim::ValueOp>(op);
                      }));
  } else {
    if (std::optional<int64_t> least = facts.getRange(size).lower)
      lower = dim(*least);
    upper = facts.getUpperBound(size, std::not_fn(followsFromDimensions));
    if (upper && upper != size && isUnwieldy(upper) &&
        isa_and_nonnull<func::FuncOp>(block->getParentOp()))
      upper = shorten(upper);
  }
  Symbol symbol = symbols.next(isGlobal ? sizeStem : localSizeStem);
  learnFrom(create<dim::BindOp>(create<dim::ValueOp>(getI64Type(), size),
                                symbol, lower, upper),
            facts);
  return Dim::get(symbol);
}

void GraphBuilder::require(Cond condition, const Message &message) {
  Cond plain = facts.simplify(condition);
  if (plain.isTrue() || facts.proves(plain))
    return;
  if (!facts.assume(plain) || plain.isFalse()) {
    if (refusesImpossible)
      fail(message.str() +
           (condition.isFalse() ? "" : ", which needs " + condition.str()) +
           "; no input makes that valid");
  }
  create<dim::RequireOp>(plain.isFalse() ? condition : plain, message.format,
                         message.values, /*limit=*/false);
}

Dim GraphBuilder::requireEqual(Dim a, Dim b, const Message &message) {
  require(eq(a, b), message);
  a = facts.simplify(a);
  b = facts.simplify(b);
  return a == b || a.getConstant() ||
                 (!b.getConstant() && a.str().size() <= b.str().size())
             ? a
             : b;
}

static bool isFeasible(Facts &facts, Cond first, Cond second) {
  if (facts.proves(~first) || facts.proves(~second))
    return false;
  Facts::Scope scope(facts);
  return facts.assume(first) && !facts.proves(~second);
}

/// Only the feasible cases enter the condition and the size.
Dim GraphBuilder::requireBroadcast(Dim a, Dim b, const Message &message) {
  a = facts.simplify(a);
  b = facts.simplify(b);
  if (a.is(1) || facts.absorbs(b, a))
    return b;
  if (b.is(1) || facts.absorbs(a, b) || provesEqual(a, b))
    return a;
  bool repeatsA = isFeasible(facts, eq(a, 1), ne(b, 1));
  bool repeatsB = isFeasible(facts, eq(b, 1), ne(a, 1));
  if (!repeatsA && !repeatsB)
    return requireEqual(a, b, message);
  Cond condition = eq(a, b);
  if (alike && !a.getConstant() && !b.getConstant() &&
      condition.usesOnly(isParameter) && !facts.proves(~condition)) {
    facts.assume(condition);
    alike = *alike & condition;
    return facts.simplify(a);
  }
  if (repeatsA)
    condition = condition | eq(a, 1);
  if (repeatsB)
    condition = condition | eq(b, 1);
  require(condition, message);
  if (repeatsA && repeatsB)
    return shorten(ingot::broadcast(a, b));
  return repeatsA ? b : a;
}

Shape GraphBuilder::requireBroadcast(ArrayRef<Shape> shapes) {
  Message message;
  message << "broadcasts ";
  llvm::interleave(
      shapes, [&](const Shape &shape) { message << shape; },
      [&] { message << " with "; });
  Shape result;
  for (const Shape &shape : shapes) {
    while (result.size() < shape.size())
      result.insert(result.begin(), dim(1));
    for (auto [joined, size] :
         llvm::zip(llvm::reverse(result), llvm::reverse(shape)))
      joined = requireBroadcast(joined, size, message);
  }
  return simplify(result);
}

Dim GraphBuilder::useSize(const Number &number) {
  Cond exactness = number.getExactness();
  if (exactness && !facts.proves(exactness)) {
    create<dim::RequireOp>(
        facts.simplify(exactness),
        "passes a size through a number format of limited range", Shape(),
        /*limit=*/true);
    facts.assume(exactness);
  }
  return number.getSize(getContext());
}

Dim GraphBuilder::bind(Expr scalar, Dim lower, Dim upper, StringRef stem) {
  scalar = cast(scalar, DType::I64);
  if (std::optional<Number> known = getNumber(scalar))
    return shorten(useSize(*known));
  auto bindAs = [&](Symbol symbol) {
    learnFrom(create<dim::BindOp>(scalar, symbol, lower, upper), facts);
    return Dim::get(symbol);
  };
  bool inScalarCode = !refusesImpossible;
  if (sizeNames.owner.name.empty() || inScalarCode)
    return bindAs(symbols.next(stem));

  auto [least, most] = sizeNames.getLimits(stem);
  Symbol symbol = sizeNames.next(getContext(), stem);
  if (least && most) {
    // Memory is planned from the bounds of a binder, which are promises.
    Dim given = bindAs(symbols.next(stem));
    require(ge(given, *least) & le(given, *most),
            Message() << "finds " << symbol.getValue() << " = " << given
                      << ", but --dim allows only " << Twine(*least) << " to "
                      << Twine(*most));
    lower = lower ? max(lower, *least) : dim(*least);
    upper = upper ? min(upper, *most) : dim(*most);
  }
  return bindAs(symbol);
}

Symbol GraphBuilder::declareIndex(Dim size) {
  Symbol symbol = symbols.next("i");
  facts.declare(symbol, dim(0), size - 1);
  return symbol;
}

Dim GraphBuilder::bindIndex(Expr scalar, Dim extent) {
  Dim index = bind(scalar, {}, {}, dataIndexStem);
  require(ge(index, -extent) & lt(index, extent),
          Message() << "reads at index " << index
                    << ", which is out of range for an axis of size "
                    << extent);
  return facts.simplify(select(lt(index, 0), index + extent, index));
}

Shape GraphBuilder::bindAll(Expr tensor) {
  tensor = cast(tensor, DType::I64);
  if (std::optional<SmallVector<Number>> known = getNumbers(tensor))
    return llvm::map_to_vector<4>(
        *known, [&](const Number &number) { return shorten(useSize(number)); });

  // One size that depends on values should not hide the formulas of the others.
  auto concat = tensor.getValue().getDefiningOp<graph::ConcatOp>();
  if (concat && concat.getAxis() == 0 &&
      llvm::all_of(concat.getInputs(), [&](Value part) {
        return wrap(part).getCount().getConstant();
      })) {
    Shape sizes;
    for (Value part : concat.getInputs())
      sizes.append(bindAll(wrap(part)));
    return sizes;
  }

  constexpr int64_t most = 4096;
  std::optional<int64_t> count = tensor.getCount().getConstant();
  if (!count || *count > most)
    fail("takes sizes from a tensor of shape " + toString(tensor.getShape()) +
         ", but their number must be small and known at compile time");
  Expr flat = reshape(tensor, {dim(*count)});
  return llvm::map_to_vector<4>(
      llvm::seq(*count), [&](int64_t i) { return bind(read(flat, {dim(i)})); });
}
