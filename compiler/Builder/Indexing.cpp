//===- Indexing.cpp - Row-major index arithmetic --------------------------===//

#include "compiler/Builder/Indexing.h"

using namespace ingot;

Dim ingot::linearize(MLIRContext *context, ArrayRef<Dim> index,
                     ArrayRef<Dim> shape) {
  Dim offset = Dim::get(context, 0);
  for (auto [position, size] : llvm::zip_equal(index, shape))
    offset = offset * size + position;
  return offset;
}

Shape ingot::delinearize(Dim offset, ArrayRef<Dim> shape, const Facts &facts) {
  Shape index(shape.size(), Dim::get(offset.getContext(), 0));
  auto first = static_cast<size_t>(
      llvm::find_if_not(shape, [](Dim size) { return size.is(1); }) -
      shape.begin());
  if (first == shape.size())
    return index;
  for (size_t axis = shape.size() - 1; axis > first; --axis) {
    Dim quotient = facts.simplify(floorDiv(offset, shape[axis]));
    index[axis] = offset - quotient * shape[axis];
    offset = quotient;
  }
  index[first] = offset;
  return index;
}

Shape ingot::reshapeIndex(ArrayRef<Dim> index, ArrayRef<Dim> from,
                          ArrayRef<Dim> to, MLIRContext *context,
                          const Facts &facts) {
  // Leading axes that hold as many elements on both sides map to each other
  // alone, which spares the algebra most divisions.
  for (size_t i = 1; i < from.size(); ++i) {
    Dim count = product(context, from.take_front(i));
    for (size_t j = 1; j < to.size(); ++j) {
      if (product(context, to.take_front(j)) != count)
        continue;
      Shape result = delinearize(
          linearize(context, index.take_front(i), from.take_front(i)),
          to.take_front(j), facts);
      result.append(reshapeIndex(index.drop_front(i), from.drop_front(i),
                                 to.drop_front(j), context, facts));
      return result;
    }
  }
  return delinearize(linearize(context, index, from), to, facts);
}
