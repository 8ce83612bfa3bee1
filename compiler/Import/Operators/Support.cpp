//===- Support.cpp - What operator families share -------------------------===//

#include "compiler/Import/Operators/Support.h"

using namespace ingot;

Expr ingot::widen(Expr x) {
  return isNarrowFloat(x.getType()) ? x.getBuilder().cast(x, DType::F32) : x;
}

SmallVector<int64_t> ingot::axisRange(int64_t begin, int64_t end) {
  return llvm::to_vector(llvm::seq(begin, std::max(begin, end)));
}

Expr ingot::unsqueeze(Expr x, int64_t axis) {
  Shape shape = x.getShape();
  shape.insert(shape.begin() + axis, x.getBuilder().dim(1));
  return x.getBuilder().reshape(x, shape);
}

Expr ingot::squeeze(Expr x, ArrayRef<int64_t> axes) {
  Shape shape;
  for (int64_t axis : llvm::seq(x.getRank()))
    if (!llvm::is_contained(axes, axis))
      shape.push_back(x.getSize(axis));
  return x.getBuilder().reshape(x, shape);
}

Expr ingot::flatten(Expr x, int64_t axis) {
  GraphBuilder &b = x.getBuilder();
  Shape shape = x.getShape();
  return b.reshape(x,
                   {product(b.getContext(), ArrayRef(shape).take_front(axis)),
                    product(b.getContext(), ArrayRef(shape).drop_front(axis))});
}

Expr ingot::alongAxis(Expr vector, int64_t axis, int64_t rank) {
  GraphBuilder &b = vector.getBuilder();
  return b.reshape(vector,
                   withEntry(Shape(rank, b.dim(1)), axis, vector.getCount()));
}

Expr ingot::requireShape(Expr x, ArrayRef<Dim> shape, StringRef what) {
  GraphBuilder &b = x.getBuilder();
  Message message;
  message << "needs " << what << " of shape " << shape << ", and gets "
          << x.getShape();
  if (x.getRank() != std::ssize(shape))
    b.fail(message.str());
  for (auto [size, wanted] : llvm::zip(x.getShape(), shape))
    b.require(eq(size, wanted), message);
  return b.reshape(x, shape);
}

Expr ingot::broadcastTo(Expr x, ArrayRef<Dim> shape, StringRef what) {
  GraphBuilder &b = x.getBuilder();
  Message message;
  message << "broadcasts " << what << " of shape " << x.getShape() << " to "
          << shape;
  if (x.getRank() > std::ssize(shape))
    b.fail(message.str() + ", which has fewer axes");
  for (auto [size, wanted] :
       llvm::zip(x.getShape(), shape.take_back(x.getRank())))
    b.require(eq(size, wanted) | eq(size, 1), message);
  return b.broadcast(x, shape);
}

Expr ingot::requireSingle(Expr x, StringRef what) {
  GraphBuilder &b = x.getBuilder();
  for (Dim size : x.getShape())
    b.require(eq(size, 1), Message()
                               << "needs " << what
                               << " of one element, and gets " << x.getShape());
  return b.reshape(x, {});
}

Dim ingot::bindSingle(Expr x, StringRef what) {
  return x.getBuilder().bindAll(requireSingle(x, what)).front();
}

std::optional<SmallVector<int64_t>> ingot::getConstantInts(Expr x) {
  std::optional<SmallVector<Number>> numbers = x.getBuilder().getNumbers(x);
  if (!numbers || isFloat(x.getType()) ||
      !llvm::all_of(*numbers, std::mem_fn(&Number::isConstant)))
    return std::nullopt;
  // Binding keeps the conditions under which formulas became these constants.
  return llvm::map_to_vector(x.getBuilder().bindAll(x),
                             std::mem_fn(&Dim::getConstantTerm));
}

Shape ingot::bindSizes(Expr x) {
  GraphBuilder &b = x.getBuilder();
  Shape sizes = b.bindAll(x);
  for (Dim size : sizes)
    b.require(ge(size, 0), Message() << "takes the sizes " << sizes
                                     << ", of which none may be negative");
  return sizes;
}

void ingot::requireLimit(GraphBuilder &b, Dim size, int64_t limit) {
  Cond condition = b.facts.simplify(le(size, limit));
  if (b.facts.proves(condition))
    return;
  Message message;
  message << "works on an axis of size " << size << ", and its limit is "
          << Twine(limit);
  if (!b.facts.assume(condition))
    b.fail(message.str());
  b.create<dim::RequireOp>(condition, message.format, message.values,
                           /*limit=*/true);
}

Dim ingot::pick(ArrayRef<Dim> list, Dim index) {
  Dim entry = list.back();
  for (int64_t i = std::ssize(list) - 2; i >= 0; --i)
    entry = select(eq(index, i), list[i], entry);
  return entry;
}

Shape ingot::withEntry(ArrayRef<Dim> list, int64_t position, Dim entry) {
  Shape copy(list);
  copy[position] = entry;
  return copy;
}

Shape ingot::join(ArrayRef<Dim> first, ArrayRef<Dim> second) {
  Shape both(first);
  llvm::append_range(both, second);
  return both;
}

Expr ingot::flip(Expr x, int64_t axis) {
  GraphBuilder &b = x.getBuilder();
  Shape zeros(x.getRank(), b.dim(0)), ones(x.getRank(), b.dim(1));
  return b.slice(x, withEntry(zeros, axis, x.getSize(axis) - 1), x.getShape(),
                 withEntry(ones, axis, b.dim(-1)));
}

Expr ingot::mean(Expr x, ArrayRef<int64_t> axes) {
  GraphBuilder &b = x.getBuilder();
  Dim count = b.dim(1);
  for (int64_t axis : axes)
    count = count * x.getSize(axis);
  return b.reduce(Fn::Add, x, axes) / count;
}
