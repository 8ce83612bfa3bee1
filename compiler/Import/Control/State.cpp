//===- State.cpp - A value that a loop carries ----------------------------===//

#include "compiler/Import/Control/State.h"

using namespace ingot;

State::State(GraphBuilder &b, Datum given)
    : b(&b), initial(std::move(given)), structure(initial) {}

void State::open(Dim mostTurns, bool mayStop) {
  slots.clear();
  if (isInvariant)
    return;
  SmallVector<Part> parts = structure.split(*b, initial);
  if (forms.empty())
    for (const Part &part : parts)
      forms.emplace_back(part);
  for (auto [part, guess] : llvm::zip_equal(parts, forms)) {
    Form form = guess;
    for (Extent &extent : form.extents) {
      if (!extent.step)
        continue;
      // That the step is not negative may rest on the body's own conditions.
      extent.bound =
          mostTurns ? extent.size + mostTurns * max(extent.step, 0) : Dim();
      form.mayStopShort = mayStop;
    }
    slots.emplace_back(*b, form).put(part);
  }
}

Datum State::take(Dim turns) {
  if (isInvariant)
    return initial;
  taken = structure.assemble(*b, llvm::map_to_vector(slots, [&](Slot &slot) {
    return slot.take(turns);
  }));
  return taken;
}

void State::put(const Datum &value) {
  if (isInvariant)
    return;
  for (auto [slot, part] : llvm::zip(slots, structure.split(*b, value)))
    slot.put(part);
}

bool State::revise(Extent &extent, Dim next, Dim turn, Draft &trial) const {
  if (!extent.size) {
    if (!extent.bound || b->facts.proves(le(next, extent.bound)))
      return false;
    extent.bound = {};
    return true;
  }
  if (b->provesEqual(next, extent.getSizeAfter(turn + 1)))
    return false;
  Dim step = b->facts.simplify(next - extent.size);
  if (!extent.step && !trial.isLocal(step) && b->facts.proves(ge(step, 0))) {
    extent.step = step;
    return true;
  }
  Dim bound = trial.getOuterBound(next);
  extent = {{}, bound ? max(extent.size, bound) : Dim(), {}};
  return true;
}

bool State::revise(const Datum &next, Dim turn, Draft &trial) {
  const Datum &given = isInvariant ? initial : taken;
  mayBeInvariant &= next.tensor.getValue() == given.tensor.getValue() &&
                    next.container == given.container;
  if (isInvariant || mayBeInvariant)
    return std::exchange(isInvariant, mayBeInvariant) != mayBeInvariant;
  if (structure.include(Structure(next), *b)) {
    forms.clear();
    return true;
  }

  bool changed = false;
  for (auto [form, part] : llvm::zip(forms, structure.split(*b, next))) {
    for (auto [extent, size] : llvm::zip(form.extents, part.getSizes()))
      changed |= revise(extent, size, turn, trial);
    if (form.items && part.sequence) {
      ItemShape items = part.sequence->getItemShape();
      items.forgetSizes([&](Dim size) { return trial.isLocal(size); });
      changed |= form.items->include(items, *b);
    }
  }
  return changed;
}
