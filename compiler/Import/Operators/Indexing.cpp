//===- Indexing.cpp - Reading and writing at given indices ----------------===//

#include "compiler/Import/Operators/Support.h"

using namespace ingot;

static Expr importGather(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  return b.gather(x, n.input(1), n.getAxis(x.getRank()));
}

/// For indices that each replace one coordinate of their own position.
static void requireWithin(Expr indices, Expr data, int64_t axis) {
  for (int64_t i : llvm::seq(data.getRank()))
    if (i != axis)
      data.getBuilder().require(le(indices.getSize(i), data.getSize(i)),
                                Message() << "indexes " << data.getShape()
                                          << " with " << indices.getShape()
                                          << " along axis " << Twine(axis));
}

static Shape locateElement(Expr indices, ArrayRef<Dim> index, Expr data,
                           int64_t axis) {
  return withEntry(
      index, axis,
      data.getBuilder().bindIndex(indices[index], data.getSize(axis)));
}

static Expr importGatherElements(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), indices = n.input(1, x.getRank());
  int64_t axis = n.getAxis(x.getRank());
  requireWithin(indices, x, axis);
  return b.generate(indices.getShape(), [&](ArrayRef<Dim> index) {
    return x[locateElement(indices, index, x, axis)];
  });
}

/// How many coordinates each row of `indices` holds.
static int64_t getTupleLength(Node &n, Expr indices, int64_t most) {
  std::optional<int64_t> length = indices.getSize(-1).getConstant();
  if (!length || *length > most)
    n.fail("has indices of shape " + toString(indices.getShape()) +
           ", whose last size must be a constant of at most " + Twine(most));
  return *length;
}

/// The coordinates in row `row` of `indices`, for axes of these extents.
static Shape bindTuple(Expr indices, ArrayRef<Dim> row, ArrayRef<Dim> extents) {
  GraphBuilder &b = indices.getBuilder();
  Shape tuple;
  for (int64_t i : llvm::seq(std::ssize(extents)))
    tuple.push_back(b.bindIndex(indices[join(row, b.dim(i))], extents[i]));
  return tuple;
}

static Expr importGatherND(Node &n, GraphBuilder &b) {
  Expr x = n.inputOfMinRank(0, 1), indices = n.inputOfMinRank(1, 1);
  int64_t batch = n.getInt("batch_dims", 0);
  if (batch < 0 || batch >= std::min(x.getRank(), indices.getRank()))
    n.fail("has batch_dims = " + Twine(batch) +
           ", which leaves no axis to index");
  int64_t length = getTupleLength(n, indices, x.getRank() - batch);
  Shape from = x.getShape(), rows = indices.getShape();
  rows.pop_back();
  for (int64_t i : llvm::seq(batch))
    b.require(eq(from[i], rows[i]), Message() << "indexes " << from << " with "
                                              << indices.getShape()
                                              << ", batch by batch");
  return b.generate(join(rows, ArrayRef(from).drop_front(batch + length)),
                    [&](ArrayRef<Dim> index) {
                      Shape tuple =
                          bindTuple(indices, index.take_front(rows.size()),
                                    ArrayRef(from).slice(batch, length));
                      return x[join(join(index.take_front(batch), tuple),
                                    index.drop_front(rows.size()))];
                    });
}

static std::optional<Fn> getReduction(Node &n) {
  return llvm::StringSwitch<std::optional<Fn>>(
             n.getChoice("reduction", {"none", "add", "mul", "max", "min"}))
      .Case("add", Fn::Add)
      .Case("mul", Fn::Mul)
      .Case("max", Fn::Max)
      .Case("min", Fn::Min)
      .Default(std::nullopt);
}

static void scatter(Expr cell, ArrayRef<Dim> index, Expr value,
                    std::optional<Fn> reduction) {
  if (reduction == Fn::Add && cell.getType() == DType::Bool)
    reduction = Fn::Or;
  cell.getBuilder().write(
      cell, index, reduction ? apply(*reduction, cell[index], value) : value);
}

static Expr importScatterElements(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), indices = n.input(1, x.getRank());
  Expr updates = requireShape(n.input(2), indices.getShape(), "updates");
  int64_t axis = n.getAxis(x.getRank());
  std::optional<Fn> reduction = getReduction(n);
  requireWithin(indices, x, axis);
  return b
      .update(x,
              [&](ArrayRef<Expr> cells) {
                b.forEach(indices.getShape(), [&](ArrayRef<Dim> index) {
                  scatter(cells[0], locateElement(indices, index, x, axis),
                          updates[index], reduction);
                });
              })
      .front();
}

static Expr importScatterND(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), indices = n.inputOfMinRank(1, 1);
  int64_t length = getTupleLength(n, indices, x.getRank());
  Shape shape = x.getShape(), rows = indices.getShape();
  rows.pop_back();
  ArrayRef<Dim> block = ArrayRef(shape).drop_front(length);
  Expr updates = requireShape(n.input(2), join(rows, block), "updates");
  std::optional<Fn> reduction = getReduction(n);
  return b
      .update(x,
              [&](ArrayRef<Expr> cells) {
                b.forEach(rows, [&](ArrayRef<Dim> row) {
                  Shape tuple = bindTuple(indices, row,
                                          ArrayRef(shape).take_front(length));
                  b.forEach(
                      block,
                      [&](ArrayRef<Dim> rest) {
                        scatter(cells[0], join(tuple, rest),
                                updates[join(row, rest)], reduction);
                      },
                      dim::LoopKind::Parallel);
                });
              })
      .front();
}

namespace ingot {
void addIndexingOperators(OperatorTable &table) {
  table.add("Gather", importGather);
  table.add("GatherElements", importGatherElements).scalar();
  table.add("GatherND", importGatherND);
  table.add("Scatter", importScatterElements).scalar();
  table.add("ScatterElements", importScatterElements).scalar();
  table.add("ScatterND", importScatterND);
}
} // namespace ingot
