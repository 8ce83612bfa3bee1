//===- Fork.cpp - Two ways to compute the same values ---------------------===//

#include "compiler/Import/Control/Fork.h"

#include "compiler/Import/Control/Lists.h"

using namespace ingot;

bool ingot::decide(GraphBuilder &b, Cond condition) {
  if (b.facts.proves(condition))
    return true;
  if (b.facts.proves(~condition))
    return false;
  throw RankSplit(b.facts.simplify(condition));
}

struct Fork::Outline {
  Part part;
  Form form;
  /// The elements of a small integer tensor, if they are all formulas.
  std::optional<Shape> elements;
};

Fork::Outline Fork::getOutline(bool side, const Part &part) {
  Draft &draft = getSide(side);
  auto isLocal = [&](Dim size) { return draft.isLocal(size); };
  Outline outline{part, Form(part), {}};
  for (Extent &extent : outline.form.extents)
    if (isLocal(extent.size))
      extent = {{}, draft.getOuterBound(extent.size), {}};
  if (outline.form.items)
    outline.form.items->forgetSizes(isLocal);

  constexpr size_t mostElements = 64;
  if (!part.tensor || isFloat(part.tensor.getType()))
    return outline;
  std::optional<SmallVector<Number>> numbers = b.getNumbers(part.tensor);
  if (!numbers || numbers->size() > mostElements ||
      llvm::any_of(*numbers, [](const Number &n) { return n.getExactness(); }))
    return outline;
  Shape elements = llvm::map_to_vector<4>(
      *numbers, [&](const Number &n) { return n.getSize(b.getContext()); });
  if (!llvm::is_contained(elements, Dim()) && llvm::none_of(elements, isLocal))
    outline.elements = elements;
  return outline;
}

/// One formula often serves both sides: `batch` is also the 1 of `batch == 1`.
Dim Fork::choose(Dim whenTrue, Dim whenFalse) {
  if (whenTrue == whenFalse)
    return whenTrue;
  for (bool side : {true, false}) {
    Facts::Scope scope(b.facts);
    b.facts.assume(side ? condition : ~condition);
    if (b.provesEqual(whenTrue, whenFalse))
      return side ? whenFalse : whenTrue;
  }
  return select(condition, whenTrue, whenFalse);
}

/// The joined tensor if it needs no slot, and otherwise null.
Expr Fork::joinKnown(const Outline &whenTrue, const Outline &whenFalse) {
  Expr x = whenTrue.part.tensor, y = whenFalse.part.tensor;
  if (x && x.getValue() == y.getValue())
    return x;
  if (!whenTrue.elements || !whenFalse.elements ||
      x.getValue().getType() != y.getValue().getType())
    return {};
  SmallVector<Number> numbers;
  for (auto [p, q] : llvm::zip(*whenTrue.elements, *whenFalse.elements))
    numbers.push_back(Number::ofSize(x.getType(), choose(p, q)));
  auto shape = llvm::map_to_vector(
      graph::getShape(x), [](Dim size) { return size.getConstantTerm(); });
  return b.constant(x.getType(), shape, numbers);
}

Form Fork::joinForms(const Outline &whenTrue, const Outline &whenFalse) {
  // A side's own conditions keep its sizes from being negative, but they are
  // checked only after the slot has been made.
  auto join = [&](Dim p, Dim q) {
    Dim size = p && q ? choose(p, q) : Dim();
    return !size || b.facts.proves(ge(size, 0)) ? size : max(size, 0);
  };
  Form form = whenTrue.form;
  for (auto [extent, other] : llvm::zip(form.extents, whenFalse.form.extents))
    extent = {
        join(extent.size, other.size), join(extent.bound, other.bound), {}};
  if (form.items && whenFalse.form.items)
    form.items->include(*whenFalse.form.items, b);
  return form;
}

Data Fork::join(ArrayRef<Datum> whenTrue, ArrayRef<Datum> whenFalse) {
  SmallVector<Structure> structures;
  for (auto [x, y] : llvm::zip_equal(whenTrue, whenFalse))
    structures.emplace_back(x).include(Structure(y), b);

  SmallVector<size_t> partCounts(structures.size());
  auto outline = [&](bool side, ArrayRef<Datum> values) {
    std::vector<Outline> outlines;
    getSide(side).build([&] {
      for (auto [structure, value, count] :
           llvm::zip(structures, values, partCounts)) {
        SmallVector<Part> parts = structure.split(b, value);
        count = parts.size();
        for (const Part &part : parts)
          outlines.push_back(getOutline(side, part));
      }
    });
    return outlines;
  };
  std::vector<Outline> trueParts = outline(true, whenTrue);
  std::vector<Outline> falseParts = outline(false, whenFalse);

  std::vector<Part> joined;
  std::vector<std::optional<Slot>> slots(trueParts.size());
  for (auto [x, y, slot] : llvm::zip(trueParts, falseParts, slots)) {
    joined.push_back({joinKnown(x, y), {}});
    if (!joined.back().tensor)
      slot.emplace(b, joinForms(x, y));
  }

  auto finish = [&](bool side, ArrayRef<Outline> outlines) {
    getSide(side).build([&] {
      for (auto [slot, outline] : llvm::zip(slots, outlines))
        if (slot)
          slot->put(outline.part);
      releaseLists(b);
    });
  };
  finish(true, trueParts);
  finish(false, falseParts);
  auto place = [](Draft &draft) {
    return [&draft] {
      draft.commit();
      return GraphBuilder::Exprs();
    };
  };
  b.branch(b.scalar(condition), place(ifTrue), place(ifFalse));

  for (auto [part, slot] : llvm::zip(joined, slots))
    if (slot)
      part = slot->take();
  Data results;
  ArrayRef<Part> rest = joined;
  for (auto [structure, count] : llvm::zip(structures, partCounts)) {
    results.push_back(structure.assemble(b, rest.take_front(count)));
    rest = rest.drop_front(count);
  }
  return results;
}

void Fork::ruleOut(bool side, StringRef how, const ModelError &cause) {
  auto node = dyn_cast<NameLoc>(cause.location);
  b.require(side ? ~condition : condition,
            Message() << how << " "
                      << (node ? node.getName().getValue() : "a node") << " "
                      << cause.what());
}
