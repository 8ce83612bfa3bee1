//===- Selection.cpp - Operators that choose elements by their values -----===//

#include "compiler/Import/Control/Lists.h"
#include "compiler/Import/Operators/Support.h"

using namespace ingot;

/// Shaped [rank, count].
static Expr findTrue(GraphBuilder &b, Expr mask) {
  Shape shape = mask.getShape();
  Dim rank = b.dim(mask.getRank()), total = mask.getCount();
  // Old exporters write a range as the NonZero of a vector of ones.
  std::optional<Number> same = b.getSplat(mask);
  if (same && same->getBits() != 0 && mask.getRank() == 1)
    return b.iota(DType::I64, {rank, total}, 1);

  Dim count;
  std::optional<SmallVector<Number>> known = b.getNumbers(mask);
  if (known && llvm::all_of(*known, [](auto &x) { return x.isConstant(); })) {
    SmallVector<Number> positions;
    for (auto [i, element] : llvm::enumerate(*known))
      if (element.getBits() != 0)
        positions.push_back(Number::ofInteger(DType::I64, i));
    if (mask.getRank() == 1)
      return b.constant(DType::I64, {1, std::ssize(positions)}, positions);
    count = b.dim(std::ssize(positions));
  } else {
    Type integer = b.getI64Type();
    count = b.bind(b.call(rt::Function::CountTrue, {mask, total}, integer)[0],
                   b.dim(0), total, "count");
  }
  Type result = b.getTensorType(DType::I64, {rank, count});
  return b.call(rt::Function::FindTrue, {mask, count, shape}, result)[0];
}

static Expr importNonZero(Node &n, GraphBuilder &b) {
  return findTrue(b, b.cast(n.input(0), DType::Bool));
}

static Expr importCompress(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), mask = n.input(1, 1);
  if (!n.has("axis"))
    x = b.reshape(x, {x.getCount()});
  int64_t axis = n.getAxis(x.getRank(), 0);
  mask = b.slice(mask, 0, b.dim(0), min(mask.getSize(0), x.getSize(axis)));
  return b.gather(x, squeeze(findTrue(b, mask), {0}), axis);
}

/// Elements of a type that the runtime can compare, in the same order.
static Expr getKeys(GraphBuilder &b, Expr x) {
  if (isFloat(x.getType()))
    return widen(x);
  if (x.getType() != DType::U64)
    return b.cast(x, DType::I64);
  Expr signBit = b.splat(Number::ofBits(DType::I64, uint64_t{1} << 63));
  return apply(Fn::Xor, b.convert(Fn::Bitcast, x, DType::I64), signBit);
}

/// The indices of the top elements of each row, which fill `shape`.
static Expr findTop(GraphBuilder &b, Expr keys, ArrayRef<Dim> shape,
                    bool largest) {
  constexpr size_t mostSizes = 16;
  Dim width = keys.getSize(-1);
  std::optional<SmallVector<Number>> known = b.getNumbers(keys);
  if (isFloat(keys.getType()) || !known || known->size() > mostSizes) {
    Dim rows = product(b.getContext(), shape.drop_back());
    Type result = b.getTensorType(DType::I64, shape);
    requireLimit(b, width, UINT32_MAX);
    Dim scratch = ceilDiv(min(2 * shape.back(), width), 4) * 64;
    return b.call(rt::Function::FindTop,
                  {keys, rows, width, shape.back(), b.dim(largest), scratch},
                  result)[0];
  }
  // A few sizes may decide a shape, and `plan` makes no calls. The place of
  // each is the number of those that come before it.
  return b.generate(shape, [&](ArrayRef<Dim> index) {
    auto getKey = [&](Dim column) {
      Shape at(index);
      at.back() = column;
      return keys[at];
    };
    return b.fold(Fn::Add, {width}, [&](ArrayRef<Dim> i) {
      Expr place = b.fold(Fn::Add, {width}, [&](ArrayRef<Dim> j) {
        Expr own = getKey(i[0]), other = getKey(j[0]);
        Expr wins = largest ? gt(other, own) : lt(other, own);
        return b.cast(wins | (eq(other, own) & b.scalar(lt(j[0], i[0]))),
                      DType::I64);
      });
      return select(eq(place, index.back()), b.scalar(i[0]), 0.0);
    });
  });
}

static void importTopK(Node &n, GraphBuilder &b) {
  Expr x = n.inputOfMinRank(0, 1);
  int64_t axis = n.getAxis(x.getRank()), last = x.getRank() - 1;
  bool largest = n.getFlag("largest", true);
  n.ignore("sorted");
  Dim size = x.getSize(axis);
  Expr given = n.getOpset() < 10 ? b.sizes({b.dim(n.getInt("k"))}) : n.input(1);
  Dim k = bindSingle(given, "a count");
  b.require(ge(k, 0) & le(k, size), Message() << "takes the top " << k << " of "
                                              << size << " elements");
  // Only now may the bounds be promised.
  k = b.bind(b.read(requireSingle(given, "a count"), {}), b.dim(0), size,
             "count");

  Expr rows = b.moveAxis(x, axis, last);
  Shape shape = rows.getShape();
  shape.back() = k;
  Expr indices = findTop(b, getKeys(b, rows), shape, largest);
  Expr values = b.generate(shape, [&](ArrayRef<Dim> index) {
    Shape source(index);
    source.back() = b.bind(indices[index], b.dim(0), size - 1);
    return rows[source];
  });
  n.setResult(0, b.moveAxis(values, last, axis));
  n.setResult(1, b.moveAxis(indices, last, axis));
}

static void importUnique(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  if (!n.has("axis"))
    x = b.reshape(x, {x.getCount()});
  int64_t axis = n.getAxis(x.getRank(), 0);
  Expr rows = flatten(b.moveAxis(x, axis, 0), 1);
  Dim total = rows.getSize(0);
  requireLimit(b, total, UINT32_MAX);

  Type vector = b.getTensorType(DType::I64, {total});
  GraphBuilder::Exprs results = b.call(
      rt::Function::GroupRows,
      {getKeys(b, rows), total, rows.getSize(1), b.dim(n.getFlag("sorted"))},
      {b.getI64Type(), vector, vector, vector, vector});
  Dim count = b.bind(results[0], b.dim(0), total, "count");
  Expr firsts = b.slice(results[1], 0, b.dim(0), count);
  n.setResult(0, b.gather(x, firsts, axis));
  n.setResult(1, firsts);
  n.setResult(2, results[2]);
  n.setResult(3, b.slice(results[3], 0, b.dim(0), count));
}

static Expr importNonMaxSuppression(Node &n, GraphBuilder &b) {
  Expr scores = n.input(1, 3);
  Dim batch = scores.getSize(0), classes = scores.getSize(1);
  Dim boxCount = scores.getSize(2);
  Expr boxes =
      requireShape(n.input(0, 3), {batch, boxCount, b.dim(4)}, "boxes");
  Dim most = b.dim(0);
  if (Expr limit = n.optionalInput(2))
    most = min(max(bindSingle(limit, "a limit"), 0), boxCount);
  auto getThreshold = [&](size_t index) {
    Expr given = n.optionalInput(index);
    return given ? requireSingle(given, "a threshold") : b.splat(DType::F32, 0);
  };

  Dim capacity = batch * classes * most;
  GraphBuilder::Exprs results =
      b.call(rt::Function::SuppressOverlaps,
             {boxes, scores, batch, classes, boxCount, most, getThreshold(3),
              getThreshold(4), b.dim(static_cast<bool>(n.optionalInput(4))),
              b.dim(n.getFlag("center_point_box"))},
             {b.getI64Type(), b.getTensorType(DType::I64, {capacity, b.dim(3)}),
              b.getTensorType(DType::I64, {boxCount + 3 * most})});
  return b.slice(results[1], 0, b.dim(0),
                 b.bind(results[0], b.dim(0), capacity, "count"));
}

namespace ingot {
void addSelectionOperators(OperatorTable &table) {
  table.add("Compress", importCompress).sizedByValues().scalar();
  table.add("NonMaxSuppression", importNonMaxSuppression)
      .sizedByValues()
      .scalar();
  table.add("NonZero", importNonZero).sizedByValues().scalar();
  table.add("TopK", importTopK)
      .sizedBy({1})
      .note("The result is always sorted. NaN counts as the largest value.");
  table.add("Unique", importUnique)
      .sizedByValues()
      .scalar()
      .note("All NaNs count as one value, the largest.");
}
} // namespace ingot
