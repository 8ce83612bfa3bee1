//===- BuildMovement.cpp - Operations that move elements ------------------===//

#include "compiler/Builder/GraphBuilder.h"
#include "compiler/Builder/Progression.h"

using namespace ingot;

template <class Op>
static Op getProducer(Expr value) {
  return value.getValue().getDefiningOp<Op>();
}

static bool provesSameShape(GraphBuilder &b, ArrayRef<Dim> x, ArrayRef<Dim> y) {
  return llvm::all_of_zip(x, y,
                          [&](Dim p, Dim q) { return b.provesEqual(p, q); });
}

Expr GraphBuilder::broadcast(Expr input, ArrayRef<Dim> shape) {
  if (provesSameShape(*this, input.getShape(), shape))
    return input;
  if (auto earlier = getProducer<graph::BroadcastOp>(input))
    return broadcast(wrap(earlier.getInput()), shape);
  if (input.getRank() > std::ssize(shape))
    fail("cannot broadcast " + toString(input.getShape()) + " to " +
         toString(shape));
  Shape aligned(shape.size() - input.getRank(), dim(1));
  aligned.append(input.getShape());
  input = reshape(input, aligned);
  if (provesSameShape(*this, aligned, shape))
    return input;
  return finish(
      create<graph::BroadcastOp>(getTensorType(input.getType(), shape), input));
}

Expr GraphBuilder::reshape(Expr input, ArrayRef<Dim> shape) {
  if (provesSameShape(*this, input.getShape(), shape))
    return input;
  if (auto earlier = getProducer<graph::ReshapeOp>(input))
    return reshape(wrap(earlier.getInput()), shape);
  if (auto repeated = getProducer<graph::BroadcastOp>(input)) {
    Expr source = wrap(repeated.getInput());
    if (source.getCount().is(1))
      return broadcast(reshape(source, {}), shape);
  }
  return finish(
      create<graph::ReshapeOp>(getTensorType(input.getType(), shape), input));
}

Expr GraphBuilder::transpose(Expr input, ArrayRef<int64_t> permutation) {
  if (auto earlier = getProducer<graph::TransposeOp>(input))
    return transpose(wrap(earlier.getInput()),
                     llvm::map_to_vector(permutation, [&](int64_t axis) {
                       return earlier.getPermutation()[axis];
                     }));
  if (llvm::is_sorted(permutation))
    return input;
  Shape from = input.getShape();
  Shape shape = llvm::map_to_vector<4>(
      permutation, [&](int64_t axis) { return from[axis]; });
  if (auto repeated = getProducer<graph::BroadcastOp>(input))
    return broadcast(transpose(wrap(repeated.getInput()), permutation), shape);
  return finish(create<graph::TransposeOp>(
      getTensorType(input.getType(), shape), input, permutation));
}

Expr GraphBuilder::moveAxis(Expr input, int64_t from, int64_t to) {
  auto permutation = llvm::to_vector(llvm::seq(input.getRank()));
  permutation.erase(permutation.begin() + from);
  permutation.insert(permutation.begin() + to, from);
  return transpose(input, permutation);
}

Expr GraphBuilder::slice(Expr input, ArrayRef<Dim> givenStarts,
                         ArrayRef<Dim> sizes, ArrayRef<Dim> givenSteps) {
  Shape starts = simplify(givenStarts), steps = simplify(givenSteps);
  for (auto [step, size] : llvm::zip(steps, sizes))
    if (facts.proves(le(size, 1)))
      step = dim(1);
  if (llvm::all_of(steps, [](Dim step) { return step.is(1); }) &&
      provesSameShape(*this, input.getShape(), sizes))
    return input;
  if (auto earlier = getProducer<graph::SliceOp>(input)) {
    for (auto [start, step, outerStart, outerStep] :
         llvm::zip(starts, steps, earlier.getStarts(), earlier.getSteps())) {
      start = outerStart + start * outerStep;
      step = step * outerStep;
    }
    return slice(wrap(earlier.getInput()), starts, sizes, steps);
  }
  return finish(create<graph::SliceOp>(getTensorType(input.getType(), sizes),
                                       input, starts, steps));
}

Expr GraphBuilder::slice(Expr input, int64_t axis, Dim start, Dim size) {
  Shape sizes = input.getShape();
  Shape starts(sizes.size(), dim(0)), steps(sizes.size(), dim(1));
  starts[axis] = start;
  sizes[axis] = size;
  return slice(input, starts, sizes, steps);
}

/// The place of each part is a sum of the lengths before it. With many symbols
/// among them, groups of parts get lengths with names of their own.
Expr GraphBuilder::concatInGroups(ArrayRef<Expr> parts, int64_t axis) {
  SmallVector<Expr> groups;
  while (!parts.empty()) {
    size_t count = 0;
    for (Dim length = dim(0);
         count < parts.size() && (count < 2 || !isUnwieldy(length)); ++count)
      length = length + parts[count].getSize(axis);
    if (groups.empty() && count == parts.size())
      return {};
    groups.push_back(concat(parts.take_front(count), axis));
    parts = parts.drop_front(count);
  }
  return concat(groups, axis);
}

Expr GraphBuilder::concat(ArrayRef<Expr> inputs, int64_t axis) {
  Expr first = inputs.front();
  Shape shape = first.getShape();
  if (!sizeNames.owner.name.empty() && llvm::all_of(inputs, [&](Expr input) {
        return input.getRank() == first.getRank();
      }))
    if (Expr grouped = concatInGroups(inputs, axis))
      return grouped;
  for (Expr input : inputs.drop_front()) {
    Message message;
    message << "joins " << first.getShape() << " and " << input.getShape()
            << " along axis " << Twine(axis);
    if (input.getRank() != first.getRank())
      fail(message.str() + ", but their ranks differ");
    if (input.getType() != first.getType())
      fail("joins the element types " + getName(first.getType()) + " and " +
           getName(input.getType()));
    for (int64_t i : llvm::seq(input.getRank()))
      shape[i] = i == axis ? shape[i] + input.getSize(i)
                           : requireEqual(shape[i], input.getSize(i), message);
  }

  SmallVector<Value> parts;
  for (Expr input : inputs)
    if (!input.getSize(axis).is(0))
      parts.push_back(input);
  if (parts.size() <= 1)
    return parts.empty() ? first : wrap(parts.front());
  return finish(create<graph::ConcatOp>(getTensorType(first.getType(), shape),
                                        parts, axis));
}

Expr GraphBuilder::pad(Expr input, Expr fill, ArrayRef<Dim> before,
                       ArrayRef<Dim> after) {
  Shape shape = input.getShape();
  bool grows = false;
  for (auto [size, low, high] : llvm::zip_equal(shape, before, after)) {
    size = size + low + high;
    grows |= !facts.proves(le(low, 0) & le(high, 0));
  }
  if (!grows)
    return slice(input,
                 llvm::map_to_vector(before, [](Dim low) { return -low; }),
                 shape, Shape(shape.size(), dim(1)));
  fill = cast(reshape(fill, {}), input.getType());
  return finish(create<graph::PadOp>(getTensorType(input.getType(), shape),
                                     input, fill, simplify(before)));
}

Expr GraphBuilder::gather(Expr input, Expr indices, int64_t axis) {
  if (!isInteger(indices.getType()))
    fail("needs integer indices, not " + getName(indices.getType()));
  Shape from = input.getShape();
  Shape shape(from.begin(), from.begin() + axis);
  shape.append(indices.getShape());
  shape.append(from.begin() + axis + 1, from.end());

  // Known indices are checked with the dimensions, and a run of them is a view.
  std::optional<SmallVector<Number>> known = getNumbers(indices);
  if (known && !known->empty()) {
    Shape positions;
    for (const Number &index : *known)
      positions.push_back(bindIndex(scalar(index), from[axis]));
    Dim step = positions.size() > 1 ? positions[1] - positions[0] : dim(1);
    if (step.getConstant().value_or(0) != 0 &&
        llvm::all_of(llvm::enumerate(positions), [&](auto entry) {
          return entry.value() ==
                 positions[0] + step * static_cast<int64_t>(entry.index());
        })) {
      Shape starts(from.size(), dim(0)), steps(from.size(), dim(1));
      starts[axis] = positions[0];
      steps[axis] = step;
      from[axis] = dim(std::ssize(positions));
      return reshape(slice(input, starts, from, steps), shape);
    }
  }
  // So are positions that count up to a size: the table's length is its limit.
  if (std::optional<Extremes> extremes = findExtremes(*this, indices))
    require(eq(indices.getCount(), 0) | (ge(extremes->least, -from[axis]) &
                                         lt(extremes->most, from[axis])),
            Message() << "reads at indices " << extremes->least << " to "
                      << extremes->most << " of an axis of size "
                      << from[axis]);
  return finish(create<graph::GatherOp>(getTensorType(input.getType(), shape),
                                        input, indices, axis));
}
