//===- Indexing.cpp - Reading and writing at given indices ----------------===//

#include "compiler/Import/Operators/Support.h"

#include <cmath>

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

static void scatter(Expr cell, ArrayRef<Dim> index, Expr value,
                    std::optional<Fn> reduction) {
  if (reduction == Fn::Add && cell.getType() == DType::Bool)
    reduction = Fn::Or;
  cell.getBuilder().write(
      cell, index, reduction ? apply(*reduction, cell[index], value) : value);
}

/// Builds the scalar code that passes each update to `put`, with its place.
using Put = function_ref<void(ArrayRef<Dim>, Expr)>;
using Scatterer = function_ref<void(Expr updates, Put put)>;

static Expr scatterAll(Expr x, Expr updates, std::optional<Fn> reduction,
                       Scatterer scatterer) {
  return x.getBuilder().update(x, [&](ArrayRef<Expr> cells) {
    scatterer(updates, [&](ArrayRef<Dim> index, Expr value) {
      scatter(cells[0], index, value, reduction);
    });
  })[0];
}

static Expr scatterMeans(Expr x, Expr updates, Scatterer scatterer) {
  GraphBuilder &b = x.getBuilder();
  DType type = x.getType();
  if (type == DType::Bool)
    b.fail("takes no mean of bools");
  Expr counts = scatterAll(b.splat(DType::I64, 1, x.getShape()),
                           b.splat(DType::I64, 1, updates.getShape()), Fn::Add,
                           scatterer);
  auto sum = [&](function_ref<Expr(Expr)> part) {
    Expr first = part(x);
    return scatterAll(first, part(updates), Fn::Add, scatterer);
  };
  if (isFloat(type)) {
    // A sum may overflow where the mean does not.
    double scale = type == DType::F64 ? 0x1p-32 : 1;
    Expr scaled = sum([&](Expr y) { return b.cast(y, DType::F64) * scale; });
    Expr plain = sum([&](Expr y) { return b.cast(y, DType::F64); });
    Expr divisor = b.cast(counts, DType::F64);
    return b.cast(select(lt(apply(Fn::Abs, plain), HUGE_VAL), plain / divisor,
                         scaled / divisor / scale),
                  type);
  }
  // Long division in digits of 32 bits, which rounds down.
  DType wide = isSigned(type) ? DType::I64 : DType::U64;
  Expr base = b.splat(wide, 0x1p32), divisor = b.cast(counts, wide);
  Expr high = sum([&](Expr y) {
    return apply(Fn::ShiftRight, b.cast(y, wide), b.like(base, 32));
  });
  Expr low = sum([&](Expr y) { return b.cast(y, wide) & (base - 1.0); });
  Expr rest = apply(Fn::Mod, high, divisor);
  return b.cast((high - rest) / divisor * base + (rest * base + low) / divisor,
                type);
}

static Expr buildScatter(Node &n, Expr x, Expr updates, Scatterer scatterer) {
  StringRef name =
      n.getChoice("reduction", {"none", "add", "mul", "max", "min", "mean"});
  if (name == "mean")
    return scatterMeans(x, updates, scatterer);
  return scatterAll(x, updates, symbolizeFn(name), scatterer);
}

static Expr importScatterElements(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), indices = n.input(1, x.getRank());
  Expr updates = requireShape(n.input(2), indices.getShape(), "updates");
  int64_t axis = n.getAxis(x.getRank());
  requireWithin(indices, x, axis);
  return buildScatter(n, x, updates, [&](Expr values, Put put) {
    // Updates in different columns never meet, unless indices choose columns.
    Shape rows = indices.getShape();
    Dim width = rows.pop_back_val();
    b.forEach(rows, [&](ArrayRef<Dim> row) {
      auto putElement = [&](ArrayRef<Dim> column) {
        Shape index = join(row, column),
              place = locateElement(indices, index, x, axis);
        put(place, values[index]);
      };
      b.forEach(width, putElement,
                axis == x.getRank() - 1 ? dim::LoopKind::Sequential
                                        : dim::LoopKind::Parallel);
    });
  });
}

static Expr importScatterND(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), indices = n.inputOfMinRank(1, 1);
  int64_t length = getTupleLength(n, indices, x.getRank());
  Shape shape = x.getShape(), rows = indices.getShape();
  rows.pop_back();
  ArrayRef<Dim> block = ArrayRef(shape).drop_front(length);
  Expr updates = requireShape(n.input(2), join(rows, block), "updates");
  return buildScatter(n, x, updates, [&](Expr values, Put put) {
    b.forEach(rows, [&](ArrayRef<Dim> row) {
      Shape tuple = bindTuple(indices, row, ArrayRef(shape).take_front(length));
      b.forEach(
          block,
          [&](ArrayRef<Dim> rest) {
            put(join(tuple, rest), values[join(row, rest)]);
          },
          dim::LoopKind::Parallel);
    });
  });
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
