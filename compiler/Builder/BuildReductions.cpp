//===- BuildReductions.cpp - Operations that combine elements -------------===//

#include "compiler/Builder/GraphBuilder.h"

using namespace ingot;

Expr GraphBuilder::reduce(Fn fn, Expr input, ArrayRef<int64_t> givenAxes) {
  input = widen(input);
  Shape shape = input.getShape();
  SmallVector<int64_t> axes;
  for (int64_t axis : llvm::seq(input.getRank())) {
    if (llvm::is_contained(givenAxes, axis) && !shape[axis].is(1)) {
      axes.push_back(axis);
      shape[axis] = dim(1);
    }
  }
  if (axes.empty())
    return input;
  return finish(create<graph::ReduceOp>(getTensorType(input.getType(), shape),
                                        input, fn, axes));
}

Expr GraphBuilder::window(Fn fn, Expr input, ArrayRef<int64_t> extents,
                          const Sliding &sliding) {
  input = widen(input);
  return finish(create<graph::WindowOp>(
      getTensorType(input.getType(), sliding.positions), input, fn, extents,
      sliding.strides, sliding.dilations, simplify(sliding.before)));
}

static void checkSameType(GraphBuilder &b, Expr x, Expr y) {
  if (x.getType() != y.getType())
    b.fail("multiplies the element types " + getName(x.getType()) + " and " +
           getName(y.getType()));
}

Expr GraphBuilder::matmul(Expr lhs, Expr rhs) {
  lhs = widen(lhs);
  rhs = widen(rhs);
  checkSameType(*this, lhs, rhs);
  Message message;
  message << "multiplies " << lhs.getShape() << " by " << rhs.getShape();
  if (lhs.getRank() == 0 || rhs.getRank() == 0)
    fail(message.str() + ", but a scalar is not a matrix");

  bool isRow = lhs.getRank() == 1, isColumn = rhs.getRank() == 1;
  if (isRow)
    lhs = reshape(lhs, {dim(1), lhs.getSize(0)});
  if (isColumn)
    rhs = reshape(rhs, {rhs.getSize(0), dim(1)});
  Dim k = requireEqual(lhs.getSize(-1), rhs.getSize(-2), message);
  Dim m = lhs.getSize(-2), n = rhs.getSize(-1);

  auto getBatch = [](Expr matrix) {
    Shape shape = matrix.getShape();
    shape.pop_back_n(2);
    return shape;
  };
  Shape batch = requireBroadcast({getBatch(lhs), getBatch(rhs)});
  auto inBatch = [&](std::initializer_list<Dim> matrix) {
    Shape shape = batch;
    shape.append(matrix);
    return shape;
  };
  lhs = broadcast(lhs, inBatch({m, k}));
  bool sharesRhs =
      llvm::all_of(getBatch(rhs), [](Dim size) { return size.is(1); });
  rhs = sharesRhs ? reshape(rhs, {k, n}) : broadcast(rhs, inBatch({k, n}));
  Expr result = finish(create<graph::MatMulOp>(
      getTensorType(lhs.getType(), inBatch({m, n})), lhs, rhs));

  if (!isRow)
    batch.push_back(m);
  if (!isColumn)
    batch.push_back(n);
  return reshape(result, batch);
}

Expr GraphBuilder::conv(Expr input, Expr weights, int64_t groups,
                        const Sliding &sliding) {
  input = widen(input);
  weights = widen(weights);
  checkSameType(*this, input, weights);
  Dim filters = weights.getSize(-1);
  require(eq(input.getSize(-1), weights.getSize(-2) * groups) &
              eq(mod(filters, groups), 0),
          Message() << "convolves " << input.getSize(-1) << " channels with "
                    << filters << " filters of " << weights.getSize(-2)
                    << " channels in " << Twine(groups) << " group(s)");
  Shape shape = {input.getSize(0)};
  shape.append(sliding.positions);
  shape.push_back(filters);
  return finish(create<graph::ConvOp>(
      getTensorType(input.getType(), shape), input, weights, groups,
      sliding.strides, sliding.dilations, simplify(sliding.before)));
}

Expr GraphBuilder::softmax(Expr input, int64_t axis, bool zeroEmptyRows) {
  if (!isFloat(input.getType()))
    fail("does not take the element type " + getName(input.getType()));
  int64_t last = input.getRank() - 1;
  Expr rows = moveAxis(widen(input), axis, last);
  return moveAxis(
      wrap(create<graph::SoftmaxOp>(
          getTensorType(rows.getType(), rows.getShape()), rows, zeroEmptyRows)),
      last, axis);
}
