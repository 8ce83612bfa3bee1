//===- Slot.cpp - Where a value waits at a region's boundary --------------===//

#include "compiler/Import/Control/Slot.h"

#include "compiler/Import/Control/Lists.h"
#include "dialects/Kernel/KernelOps.h"

using namespace ingot;

Form::Form(const Part &part)
    : type(part.sequence ? part.sequence->getType() : part.tensor.getType()) {
  for (Dim size : part.getSizes())
    extents.push_back({size, size, {}});
  if (part.sequence)
    items = part.sequence->getItemShape();
}

bool ingot::isWorthReserving(const GraphBuilder &b, DType type,
                             ArrayRef<Dim> bounds) {
  Dim bytes = product(b.getContext(), bounds) * getByteWidth(type);
  if (bytes.overflows())
    return false;
  if (std::optional<int64_t> most = b.facts.getRange(bytes).upper)
    return *most <= kernel::mostReservedBytes;
  // Without a limit, it must grow no faster than a small input would.
  constexpr int64_t longAxis = 1 << 16, bytesPerStep = 1 << 10;
  std::optional<int64_t> large = bytes.evaluate([&](Symbol symbol) {
    return b.facts.getRange(Dim::get(symbol)).upper.value_or(longAxis);
  });
  return large && *large <= longAxis * bytesPerStep;
}

Slot::Slot(GraphBuilder &builder, Form given)
    : b(&builder), form(std::move(given)) {
  Shape bounds = llvm::map_to_vector<4>(
      form.extents, [](const Extent &extent) { return extent.bound; });
  bool hasFormulas =
      llvm::all_of(form.extents, [](const Extent &e) { return e.size; });
  bool isExact = hasFormulas && !form.mayStopShort;
  if (form.items || llvm::is_contained(bounds, Dim()) ||
      (!isExact && !isWorthReserving(*b, form.type, bounds))) {
    list = callFor(*b, rt::Function::NewList, {});
    return;
  }
  cell = b->cell(form.type, bounds);
  if (!hasFormulas)
    sizeCell = b->cell(DType::I64, {b->dim(std::ssize(bounds))});
}

/// A tensor that grows at its end needs only its new elements written.
bool Slot::appendToCell(Expr tensor) {
  auto concat = tensor.getValue().getDefiningOp<graph::ConcatOp>();
  if (!concat || concat.getInputs().front() != contents)
    return false;
  auto axis = static_cast<int64_t>(concat.getAxis());
  Shape starts(tensor.getRank(), b->dim(0));
  for (auto [i, input] : llvm::enumerate(concat.getInputs())) {
    if (i > 0)
      b->assign(cell, b->wrap(input), starts);
    starts[axis] = starts[axis] + b->wrap(input).getSize(axis);
  }
  return true;
}

void Slot::put(const Part &part) {
  if (list) {
    Sequence value = part.sequence
                         ? *part.sequence
                         : Sequence::ofItems(*b, form.type, part.tensor);
    b->call(rt::Function::AssignList, {list, value.getList()});
    return;
  }
  if (part.tensor.getValue() != contents && !appendToCell(part.tensor) &&
      !part.tensor.getCount().is(0))
    b->assign(cell, part.tensor);
  if (sizeCell)
    b->assign(sizeCell, b->sizes(part.tensor.getShape()));
  contents = {};
}

Expr Slot::takeFromCell(Shape sizes) {
  Expr stored = sizeCell ? b->snapshot(sizeCell) : Expr();
  for (int64_t axis : llvm::seq(cell.getRank()))
    if (!sizes[axis])
      sizes[axis] =
          b->bind(stored[{b->dim(axis)}], b->dim(0), form.extents[axis].bound);
  Expr tensor = b->slice(b->snapshot(cell), Shape(sizes.size(), b->dim(0)),
                         sizes, Shape(sizes.size(), b->dim(1)));
  contents = tensor;
  return tensor;
}

Part Slot::take(Dim turns) {
  Shape sizes = llvm::map_to_vector<4>(form.extents, [&](const Extent &extent) {
    return extent.getSizeAfter(turns);
  });
  if (cell)
    return {takeFromCell(sizes), {}};
  if (form.items)
    return {{},
            Sequence::ofList(form.type,
                             callFor(*b, rt::Function::CopyList, {list}),
                             sizes[0], *form.items)};
  return {Sequence::ofList(form.type, list, b->dim(1), ItemShape::of(sizes))
              .at(b->dim(0)),
          {}};
}
