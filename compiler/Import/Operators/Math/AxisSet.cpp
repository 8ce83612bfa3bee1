//===- AxisSet.cpp - Axes that may be known only at run time --------------===//

#include "compiler/Import/Operators/Math/AxisSet.h"

#include "compiler/Import/Operators/Support.h"

using namespace ingot;

Shape ingot::bindAxes(Node &n, Expr axes, int64_t rank) {
  GraphBuilder &b = n.getBuilder();
  if (std::optional<SmallVector<int64_t>> known = getConstantInts(axes))
    return b.dims(n.normalizeAxes(*known, rank));

  Shape written = b.bindAll(axes), normalized;
  if (std::ssize(written) > rank)
    n.fail("names " + Twine(written.size()) + " axes of a tensor of rank " +
           Twine(rank));
  Message message;
  message << "needs distinct axes of a tensor of rank " << Twine(rank)
          << ", and gets " << written;
  for (Dim axis : written) {
    b.require(ge(axis, -rank) & lt(axis, rank), message);
    Expr value = b.scalar(axis);
    Dim position = b.bind(select(lt(value, 0.0), value + b.dim(rank), value),
                          b.dim(0), b.dim(rank - 1), "axis");
    for (Dim earlier : normalized)
      b.require(ne(position, earlier), message);
    normalized.push_back(position);
  }
  return normalized;
}

Expr ingot::getAxesOperand(Node &n, int inputOpset) {
  if (n.getOpset() >= inputOpset)
    return n.optionalInput(1);
  GraphBuilder &b = n.getBuilder();
  return n.has("axes") ? b.sizes(b.dims(n.getInts("axes"))) : Expr();
}

AxisSet::AxisSet(GraphBuilder &b, ArrayRef<Dim> axes, int64_t rank)
    : b(b), axes(axes) {
  for (int64_t i : llvm::seq(rank)) {
    Cond member = Cond::get(b.getContext(), std::ssize(axes) == rank);
    for (Dim axis : axes)
      member = member | eq(axis, i);
    members.push_back(member);
  }
}

Dim AxisSet::countOthersBefore(int64_t axis) const {
  Dim count = b.dim(axis);
  for (Dim member : axes)
    count = count - select(lt(member, axis), b.dim(1), b.dim(0));
  return count;
}

Shape AxisSet::remove(ArrayRef<Dim> shape) const {
  Shape rest;
  int64_t removed = std::ssize(axes);
  for (int64_t position : llvm::seq(std::ssize(shape) - removed)) {
    Dim size = shape[position];
    for (int64_t i = position + 1; i <= position + removed; ++i)
      size = select(~members[i] & eq(countOthersBefore(i), position), shape[i],
                    size);
    rest.push_back(size);
  }
  return rest;
}

Shape AxisSet::insert(ArrayRef<Dim> shape) const {
  Shape all(members.size(), b.dim(1));
  if (!shape.empty())
    for (int64_t i : llvm::seq(std::ssize(members)))
      all[i] = select(members[i], b.dim(1), pick(shape, countOthersBefore(i)));
  return all;
}

Dim AxisSet::getCount(ArrayRef<Dim> shape) const {
  Dim count = b.dim(1);
  for (Dim axis : axes)
    count = count * pick(shape, axis);
  return count;
}

Expr AxisSet::reduce(Fn fn, Expr x) const {
  if (llvm::all_of(members, [](Cond c) { return c.isTrue() || c.isFalse(); })) {
    SmallVector<int64_t> known = axisRange(0, x.getRank());
    llvm::erase_if(known,
                   [&](int64_t axis) { return members[axis].isFalse(); });
    return b.reduce(fn, x, known);
  }
  // Along a reduced axis the result's index is 0, and along any other the
  // offset is, so their sum is the index to read.
  Shape kept, folded;
  for (auto [member, size] : llvm::zip(members, x.getShape())) {
    kept.push_back(select(member, b.dim(1), size));
    folded.push_back(select(member, size, b.dim(1)));
  }
  return b.generate(kept, [&](ArrayRef<Dim> index) {
    return b.fold(fn, folded, [&](ArrayRef<Dim> offset) {
      Shape position;
      for (auto [i, k] : llvm::zip(index, offset))
        position.push_back(i + k);
      return x[position];
    });
  });
}
