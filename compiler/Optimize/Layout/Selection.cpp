//===- Selection.cpp - The part of a tensor that is read ------------------===//

#include "compiler/Optimize/Layout/Selection.h"

#include "compiler/Builder/Indexing.h"

using namespace ingot;

Selection ingot::selectAll(Expr tensor) {
  return llvm::map_to_vector<4>(tensor.getShape(), Run::ofAll);
}

Selection ingot::getSelection(GraphBuilder &b, graph::SliceOp slice) {
  Selection selection;
  for (auto [start, size, step] :
       llvm::zip(b.simplify(slice.getStarts()), b.wrap(slice).getShape(),
                 b.simplify(slice.getSteps())))
    selection.push_back({start, size, size.is(1) ? size : step});
  return selection;
}

Expr ingot::buildSlice(Expr tensor, ArrayRef<Run> selection) {
  Shape starts, sizes, steps;
  for (const Run &run : selection) {
    starts.push_back(run.start);
    sizes.push_back(run.size);
    steps.push_back(run.step);
  }
  return tensor.getBuilder().slice(tensor, starts, sizes, steps);
}

/// The offsets of the selected elements, if they are evenly spaced.
static std::optional<Run> flatten(GraphBuilder &b, ArrayRef<Run> selection,
                                  ArrayRef<Dim> shape) {
  Dim stride = b.dim(1);
  Run flat = Run::ofAll(stride);
  for (auto [run, whole] :
       llvm::zip(llvm::reverse(selection), llvm::reverse(shape))) {
    if (!run.size.is(1) && flat.size.is(1))
      flat.step = run.step * stride;
    else if (!run.size.is(1) &&
             !b.provesEqual(run.step * stride, flat.step * flat.size))
      return std::nullopt;
    flat.start = flat.start + run.start * stride;
    flat.size = flat.size * run.size;
    stride = stride * whole;
  }
  return flat;
}

static std::optional<Selection> unflatten(GraphBuilder &b, const Run &flat,
                                          ArrayRef<Dim> shape) {
  if (shape.size() == 1)
    return Selection{flat};
  Dim one = b.dim(1), stride = one;
  Selection selection;
  for (Dim start : b.simplify(delinearize(flat.start, shape, b.facts)))
    selection.push_back({start, one, one});

  // From the axis that the step belongs to, the run fills whole axes outwards,
  // and then a part of one.
  size_t end = shape.size();
  while (end > 0 && !b.provesEqual(stride, flat.step))
    stride = stride * shape[--end];
  Dim filled = one;
  for (size_t axis = end; axis-- > 0;) {
    Run &run = selection[axis];
    run.size = b.facts.simplify(floorDiv(flat.size, filled));
    if (b.provesEqual(run.size * filled, flat.size) &&
        b.facts.proves(le(run.start + run.size, shape[axis])))
      return selection;
    if (!run.start.is(0))
      break;
    run.size = shape[axis];
    filled = filled * run.size;
    if (b.provesEqual(filled, flat.size))
      return selection;
  }
  return std::nullopt;
}

std::optional<Selection> ingot::reshapeSelection(GraphBuilder &b,
                                                 ArrayRef<Run> selection,
                                                 ArrayRef<Dim> from,
                                                 ArrayRef<Dim> to) {
  std::optional<Run> flat = flatten(b, selection, from);
  return flat ? unflatten(b, *flat, to) : std::nullopt;
}
