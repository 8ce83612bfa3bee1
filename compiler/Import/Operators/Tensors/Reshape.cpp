//===- Reshape.cpp - Operators that keep the order of the elements --------===//

#include "compiler/Import/Control/Fork.h"
#include "compiler/Import/Operators/Math/AxisSet.h"
#include "compiler/Import/Operators/Support.h"

using namespace ingot;

static bool dependsOnValues(Dim size) {
  return !size.usesOnly(followsFromDimensions);
}

/// Whether an If or a Where has made an entry -1 for some sizes.
static bool selectsMinusOne(Dim entry) {
  Atom atom = entry.getAtom();
  return entry.is(-1) || (atom && atom.getKind() == Atom::Kind::Select &&
                          llvm::any_of(atom.getOperands(), selectsMinusOne));
}

/// What an entry means if 0 stands for `copied`, the input's size on that axis.
static Dim resolveZero(GraphBuilder &b, Dim entry, Dim copied,
                       const Message &message) {
  if (copied && b.provesEqual(entry, copied))
    return entry;
  if (copied && (entry.is(0) || dependsOnValues(entry)))
    return b.facts.simplify(select(eq(entry, 0), copied, entry));
  // A size computed from the dimensions is meant as itself. An input so small
  // that it would mean something else is refused, which keeps formulas plain.
  b.require(copied ? ne(entry, 0) | eq(copied, 0) : ne(entry, 0), message);
  return entry;
}

/// The element counts of two shapes, less the sizes that both have.
static std::pair<Dim, Dim> getUnsharedCounts(GraphBuilder &b, Shape from,
                                             Shape to) {
  llvm::erase_if(to, [&](Dim size) {
    auto *shared = llvm::find(from, size);
    if (size.getConstant() || shared == from.end())
      return false;
    from.erase(shared);
    return true;
  });
  return {product(b.getContext(), from), product(b.getContext(), to)};
}

/// For entries of which it is not known which one, if any, is -1.
static Shape inferAtRunTime(GraphBuilder &b, Dim count, ArrayRef<Dim> entries,
                            const Message &message) {
  Dim known = b.dim(1), unknowns = b.dim(0);
  for (Dim entry : entries) {
    b.require(ge(entry, -1), message);
    known = known * select(eq(entry, -1), b.dim(1), entry);
    unknowns = unknowns + select(eq(entry, -1), b.dim(1), b.dim(0));
  }
  b.require((eq(unknowns, 0) & eq(known, count)) |
                (eq(unknowns, 1) & ne(known, 0) & eq(mod(count, known), 0)),
            message);

  // Fresh symbols keep these formulas out of every later size. The count bounds
  // each of them, but memory for several at that bound would be far too much.
  bool isBounded = b.facts.proves(gt(count, 0)) &&
                   llvm::count_if(entries, dependsOnValues) == 1;
  Dim bound = isBounded ? count : Dim();
  Shape shape;
  for (Dim entry : entries) {
    if (b.facts.proves(ge(entry, 0))) {
      shape.push_back(entry);
      continue;
    }
    Symbol symbol = b.symbols.next("inferred");
    Expr size = b.scalar(select(eq(entry, -1), floorDiv(count, known), entry));
    learnFrom(b.create<dim::BindOp>(size, symbol, b.dim(0), bound), b.facts);
    shape.push_back(Dim::get(symbol));
  }
  return shape;
}

static Expr importReshape(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  Shape from = x.getShape();
  Shape to =
      n.getOpset() < 5 ? b.dims(n.getInts("shape")) : b.bindAll(n.input(1, 1));
  bool isConstant =
      llvm::all_of(to, [](Dim size) { return size.getConstant().has_value(); });
  Message message;
  message << "turns " << from
          << (isConstant ? " into the constant shape " : " into ") << to;
  if (llvm::count(to, b.dim(-1)) > 1)
    n.fail(message.str() + ", but only one size may be -1");

  if (!n.getFlag("allowzero"))
    for (auto [i, entry] : llvm::enumerate(to))
      entry = resolveZero(b, entry, i < from.size() ? from[i] : Dim(), message);

  auto *unknown = llvm::find(to, b.dim(-1));
  if (unknown == to.end() && llvm::any_of(to, [&](Dim entry) {
        return (!entry.usesOnly(isParameter) || selectsMinusOne(entry)) &&
               !b.facts.proves(ge(entry, 0));
      }))
    return b.reshape(x, inferAtRunTime(b, x.getCount(), to, message));

  if (unknown != to.end())
    *unknown = b.dim(1);
  for (Dim entry : to)
    b.require(ge(entry, 0), message);
  auto [have, want] = getUnsharedCounts(b, b.simplify(from), b.simplify(to));
  if (have.overflows() || want.overflows())
    n.fail(message.str() + ", whose size does not fit in 64 bits");
  if (unknown == to.end()) {
    b.require(eq(have, want), message);
  } else {
    b.require(ne(want, 0), message);
    b.require(eq(mod(have, want), 0), message);
    *unknown = floorDiv(have, want);
  }
  return b.reshape(x, to);
}

static Expr importFlatten(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  int64_t axis = n.getInt("axis");
  return flatten(x, axis == x.getRank() ? axis
                                        : n.normalizeAxis(axis, x.getRank()));
}

static Expr buildSqueeze(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), operand = getAxesOperand(n, 13);
  Shape shape = x.getShape(), axes;
  if (operand && !operand.getCount().is(0)) {
    axes = bindAxes(n, operand, x.getRank());
  } else {
    for (int64_t axis : llvm::seq(x.getRank()))
      if (decide(b, eq(shape[axis], 1)))
        axes.push_back(b.dim(axis));
  }
  for (Dim axis : axes)
    b.require(eq(pick(shape, axis), 1),
              Message() << "drops axis " << axis << " of " << shape);
  return b.reshape(x, AxisSet(b, axes, x.getRank()).remove(shape));
}

static Expr importUnsqueeze(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), operand = getAxesOperand(n, 13);
  if (!operand)
    n.fail("lacks its axes");
  std::optional<int64_t> count = operand.getCount().getConstant();
  if (!count || *count > maxRank)
    n.fail("needs a small number of axes that is known at compile time");
  int64_t rank = x.getRank() + *count;
  return b.reshape(
      x, AxisSet(b, bindAxes(n, operand, rank), rank).insert(x.getShape()));
}

namespace ingot {
void addReshapeOperators(OperatorTable &table) {
  table.add("Flatten", importFlatten);
  table.add("Identity", [](Node &n, GraphBuilder &) { return n.datum(0); });
  table.add("Reshape", importReshape).sizedBy({1});
  table.add("Squeeze", buildSqueeze).sizedBy({1});
  table.add("Unsqueeze", importUnsqueeze).sizedBy({1});
}
} // namespace ingot
