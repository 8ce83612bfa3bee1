//===- Creation.cpp - Tensors made from attributes and sizes --------------===//

#include "compiler/Import/Operators/Support.h"

using namespace ingot;

static Expr importConstant(Node &n, GraphBuilder &b) {
  if (n.has("value_int"))
    return b.splat(Number::ofInteger(DType::I64, n.getInt("value_int")));
  if (n.has("value_ints"))
    return b.sizes(b.dims(n.getInts("value_ints")));
  if (n.has("value_float"))
    return b.splat(DType::F32, n.getFloat("value_float"));
  if (n.has("value_floats"))
    return makeReals(b, DType::F32, n.getFloats("value_floats"));
  if (n.has("value_string"))
    return b.splat(n.toElement(n.getString("value_string")));
  if (n.has("value_strings")) {
    SmallVector<Number> strings = getStringElements(n, "value_strings");
    return b.constant(DType::String, std::ssize(strings), strings);
  }
  return n.getTensor(n.has("sparse_value") ? "sparse_value" : "value");
}

static Expr importConstantOfShape(Node &n, GraphBuilder &b) {
  Expr value = n.has("value") ? requireSingle(n.getTensor("value"), "a value")
                              : b.splat(DType::F32, 0);
  return b.broadcast(value, bindSizes(n.input(0)));
}

static Expr importShape(Node &n, GraphBuilder &b) {
  Shape shape = n.input(0).getShape();
  int64_t rank = std::ssize(shape);
  auto clamp = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  int64_t start = clamp(n.getInt("start", 0)),
          end = clamp(n.getInt("end", rank));
  return b.sizes(
      ArrayRef(shape).slice(start, std::max<int64_t>(end - start, 0)));
}

static Expr importRange(Node &n, GraphBuilder &b) {
  Expr start = requireSingle(n.input(0), "a start");
  Expr limit = requireSingle(n.input(1), "a limit");
  Expr delta = requireSingle(n.input(2), "a delta");
  DType type = start.getType();
  // Narrow floats are always computed in float32, and other types in their own.
  n.ignore("stash_type");
  if (isFloat(type)) {
    Expr steps = b.cast(limit - start, DType::F64) / b.cast(delta, DType::F64);
    Dim count = max(b.bindAll(apply(Fn::Ceil, steps)).front(), 0);
    return b.iota(widen(start).getType(), {count}, 0) * delta + start;
  }
  Dim first = b.bindAll(start).front(), step = b.bindAll(delta).front();
  b.require(ne(step, 0), Message() << "counts in steps of " << step);
  Dim count = max(ceilDiv(b.bindAll(limit).front() - first, step), 0);
  return b.generate({count}, [&](ArrayRef<Dim> index) {
    return b.cast(b.scalar(first + index[0] * step), type);
  });
}

/// Each element of a matrix is its column less its row.
static Expr getDiagonals(GraphBuilder &b, Dim rows, Dim columns) {
  requireLimit(b, rows, INT32_MAX);
  requireLimit(b, columns, INT32_MAX);
  return b.iota(DType::I32, {b.dim(1), columns}, 1) -
         b.iota(DType::I32, {rows, b.dim(1)}, 0);
}

/// Saturating keeps how an offset compares with any diagonal.
static Expr toDiagonal(Expr offset) {
  return offset.getBuilder().cast(min(max(offset, INT32_MIN), INT32_MAX),
                                  DType::I32);
}

static Expr importEyeLike(Node &n, GraphBuilder &b) {
  Expr x = n.input(0, 2);
  Expr offset =
      toDiagonal(b.splat(Number::ofInteger(DType::I64, n.getInt("k"))));
  return b.cast(eq(getDiagonals(b, x.getSize(0), x.getSize(1)), offset),
                n.getDType("dtype", x.getType()));
}

static Expr importTrilu(Node &n, GraphBuilder &b) {
  Expr x = n.inputOfMinRank(0, 2), k = n.optionalInput(1);
  Expr offset =
      k ? toDiagonal(requireSingle(k, "an offset")) : b.splat(DType::I32, 0);
  Expr diagonals = getDiagonals(b, x.getSize(-2), x.getSize(-1));
  Expr keeps =
      n.getFlag("upper") ? ge(diagonals, offset) : le(diagonals, offset);
  return select(keeps, x, b.splat(x.getType(), 0));
}

static Expr importOneHot(Node &n, GraphBuilder &b) {
  Expr indices = b.cast(n.input(0), DType::I64);
  Dim depth = bindSizes(requireSingle(n.input(1), "a depth")).front();
  Expr values = requireShape(n.input(2), {b.dim(2)}, "values");
  int64_t rank = indices.getRank() + 1, axis = n.getAxis(rank);
  if (n.getOpset() >= 11)
    indices = select(lt(indices, 0.0), indices + depth, indices);
  requireLimit(b, depth, INT32_MAX);
  Expr hot = b.cast(min(max(indices, -1.0), depth), DType::I32);
  Expr classes = alongAxis(b.iota(DType::I32, {depth}, 0), axis, rank);
  return select(eq(unsqueeze(hot, axis), classes),
                b.slice(values, 0, b.dim(1), b.dim(1)),
                b.slice(values, 0, b.dim(0), b.dim(1)));
}

namespace ingot {
void addCreationOperators(OperatorTable &table) {
  table.add("Constant", importConstant);
  table.add("ConstantOfShape", importConstantOfShape).sizedBy({0});
  table.add("EyeLike", importEyeLike).readsShapeOf({0});
  table.add("OneHot", importOneHot).sizedBy({1});
  table.add("Range", importRange).sizedBy({0, 1, 2});
  table.add("Shape", importShape).readsShapeOf({0});
  table
      .add("Size",
           [](Node &n, GraphBuilder &b) {
             return b.splat(Number::ofSize(DType::I64, n.input(0).getCount()));
           })
      .readsShapeOf({0});
  table.add("Trilu", importTrilu);
}
} // namespace ingot
