//===- Axes.cpp - Adding, dropping and picking axes -----------------------===//

#include "compiler/Builder/Axes.h"

using namespace ingot;

SmallVector<int64_t> ingot::axisRange(int64_t begin, int64_t end) {
  return llvm::to_vector(llvm::seq(begin, std::max(begin, end)));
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

Expr ingot::flip(Expr x, int64_t axis) {
  GraphBuilder &b = x.getBuilder();
  Shape zeros(x.getRank(), b.dim(0)), ones(x.getRank(), b.dim(1));
  return b.slice(x, withEntry(zeros, axis, x.getSize(axis) - 1), x.getShape(),
                 withEntry(ones, axis, b.dim(-1)));
}

Expr ingot::takeAt(Expr x, int64_t axis, Dim position) {
  GraphBuilder &b = x.getBuilder();
  return squeeze(b.slice(x, axis, position, b.dim(1)), axis);
}

Expr ingot::concatSkippingEmpty(ArrayRef<Expr> parts, int64_t axis) {
  GraphBuilder &b = parts.front().getBuilder();
  auto kept = llvm::filter_to_vector(parts, [&](Expr part) {
    return part.getRank() <= axis ? !part.getCount().is(0)
                                  : !part.getSize(axis).is(0);
  });
  if (kept.empty() ||
      llvm::any_of(kept, [&](Expr x) { return x.getRank() <= axis; }))
    return b.concat(parts, axis);

  auto isEmpty = [&](Expr part) { return eq(part.getSize(axis), 0); };
  Shape shape = kept.back().getShape();
  auto mayDiffer = [&](Expr part) {
    return llvm::any_of(llvm::seq(part.getRank()), [&](int64_t i) {
      Dim size = part.getSize(i);
      return i != axis && size != shape[i] &&
             !(size.usesOnly(followsFromDimensions) &&
               shape[i].usesOnly(followsFromDimensions)) &&
             !b.provesEqual(size, shape[i]);
    });
  };
  if (llvm::any_of(kept,
                   [&](Expr x) { return x.getRank() != std::ssize(shape); }) ||
      llvm::none_of(kept, mayDiffer) ||
      llvm::all_of(kept, [&](Expr x) { return b.facts.proves(~isEmpty(x)); }))
    return b.concat(kept, axis);

  // The sizes are those of the first part with items, or else of the first.
  auto *sure =
      llvm::find_if(kept, [&](Expr x) { return b.facts.proves(~isEmpty(x)); });
  shape = (sure == kept.end() ? kept.front() : *sure).getShape();
  if (sure == kept.end())
    for (Expr part : llvm::reverse(kept))
      for (auto [size, own] : llvm::zip(shape, part.getShape()))
        size = b.shorten(select(isEmpty(part), size, own));
  for (Expr &part : kept) {
    Shape wanted = withEntry(shape, axis, part.getSize(axis));
    for (auto [size, own] : llvm::zip(wanted, part.getShape()))
      b.require(isEmpty(part) | eq(size, own),
                Message() << "joins " << part.getShape() << " to parts like "
                          << wanted << " along axis " << Twine(axis));
    part = b.generate(wanted, [&](ArrayRef<Dim> index) { return part[index]; });
  }
  return b.concat(kept, axis);
}
