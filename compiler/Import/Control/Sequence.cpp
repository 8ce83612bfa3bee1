//===- Sequence.cpp - Lists of tensors ------------------------------------===//

#include "compiler/Import/Control/Sequence.h"

#include "compiler/Builder/Axes.h"
#include "compiler/Import/Control/Fork.h"
#include "compiler/Import/Control/Lists.h"

using namespace ingot;

bool ItemShape::include(const ItemShape &other, const GraphBuilder &b) {
  if (!other.hasItems || (hasItems && !sizes))
    return false;
  if (!hasItems) {
    *this = other;
    return true;
  }
  if (!sizes || !other.sizes || sizes->size() != other.sizes->size()) {
    sizes.reset();
    return true;
  }
  bool changed = false;
  for (auto [size, otherSize] : llvm::zip(*sizes, *other.sizes)) {
    if (size && !(otherSize && b.provesEqual(size, otherSize))) {
      size = {};
      changed = true;
    }
  }
  return changed;
}

void ItemShape::forgetSizes(function_ref<bool(Dim)> isUnknown) {
  if (!sizes)
    return;
  for (Dim &size : *sizes)
    if (size && isUnknown(size))
      size = {};
}

Sequence Sequence::ofItems(GraphBuilder &b, DType type, ArrayRef<Expr> items) {
  Sequence result(b, type, b.dim(std::ssize(items)));
  result.items.emplace(items);
  for (Expr item : items)
    result.shape.include(ItemShape::of(item.getShape()), b);
  return result;
}

Sequence Sequence::ofRule(GraphBuilder &b, DType type, Dim length,
                          ItemShape shape, Rule rule) {
  // Past this, code for each item costs more than the runtime's list.
  constexpr int64_t mostListed = 256;
  std::optional<int64_t> count = b.facts.simplify(length).getConstant();
  if (count && *count > 0 && *count <= mostListed)
    return ofItems(b, type,
                   llvm::map_to_vector(llvm::seq(*count), [&](int64_t i) {
                     return rule(b.dim(i));
                   }));
  Sequence result(b, type, length);
  result.shape = std::move(shape);
  result.rule = std::move(rule);
  return result;
}

Sequence Sequence::ofList(DType type, Expr list, Dim length, ItemShape shape) {
  GraphBuilder &b = list.getBuilder();
  if (!length)
    length = b.bind(callFor(b, rt::Function::ListLength, {list}), b.dim(0), {},
                    "length");
  Sequence result(b, type, length);
  result.shape = std::move(shape);
  result.list = list;
  return result;
}

Expr Sequence::getList() const {
  if (list)
    return list;
  Expr made = callFor(*b, rt::Function::NewList, {});
  if (items)
    for (auto [i, item] : llvm::enumerate(*items))
      insertItem(made, b->dim(static_cast<int64_t>(i)), item);
  else
    b->forEach({length}, [&](ArrayRef<Dim> index) {
      insertItem(made, index[0], rule(index[0]));
    });
  return made;
}

int64_t Sequence::getRank() const {
  if (!shape.hasItems)
    b->fail("reads from a sequence that is always empty");
  if (!shape.sizes)
    b->fail("reads from a sequence whose items are not known to have one rank; "
            "a sequence that is an input must declare the shape of its items");
  return std::ssize(*shape.sizes);
}

Shape Sequence::getSizes(Expr from, Dim position) const {
  int64_t rank = getRank();
  Shape sizes = shape.sizes.value_or(Shape());
  for (int64_t axis : llvm::seq(rank))
    if (!sizes[axis])
      sizes[axis] = b->bind(
          callFor(*b, rt::Function::ItemSize, {from, position, b->dim(axis)}),
          b->dim(0));
  return sizes;
}

Expr Sequence::at(Dim position) const {
  position = b->facts.simplify(position);
  std::optional<int64_t> known = position.getConstant();
  if (items && known && *known >= 0 && *known < std::ssize(*items))
    return (*items)[*known];
  if (rule)
    return rule(position);
  if (items && shape.sizes && !llvm::is_contained(*shape.sizes, Dim()))
    return takeAt(stack(0), 0, position);
  Expr from = getList();
  Shape sizes = getSizes(from, position);
  return callForTensor(*b, rt::Function::ReadItem, {from, position, sizes},
                       type, sizes);
}

Sequence Sequence::insert(Dim position, Expr item) const {
  std::optional<int64_t> known = b->facts.simplify(position).getConstant();
  if (items && known) {
    SmallVector<Expr> longer = *items;
    longer.insert(longer.begin() + *known, item);
    return ofItems(*b, type, longer);
  }
  Expr longer = list ? callFor(*b, rt::Function::CopyList, {list}) : getList();
  insertItem(longer, position, item);
  ItemShape wider = shape;
  wider.include(ItemShape::of(item.getShape()), *b);
  return ofList(type, longer, length + 1, wider);
}

Sequence Sequence::erase(Dim position) const {
  std::optional<int64_t> known = b->facts.simplify(position).getConstant();
  if (items && known) {
    SmallVector<Expr> shorter = *items;
    shorter.erase(shorter.begin() + *known);
    return ofItems(*b, type, shorter);
  }
  Expr shorter = list ? callFor(*b, rt::Function::CopyList, {list}) : getList();
  b->call(rt::Function::EraseItem, {shorter, position});
  return ofList(type, shorter, length - 1, shape);
}

Expr Sequence::concat(int64_t axis) const {
  if (items && !items->empty())
    return concatSkippingEmpty(*items, axis);
  Expr from = getList();
  Sequence others = *this;
  Dim step;
  if (others.shape.sizes)
    step = std::exchange((*others.shape.sizes)[axis], b->dim(0));
  Shape sizes = others.getSizes(from, b->dim(0));
  sizes[axis] = step ? length * step
                     : b->bind(callFor(*b, rt::Function::SumItemSizes,
                                       {from, b->dim(axis)}),
                               b->dim(0));
  return callForTensor(*b, rt::Function::ConcatItems,
                       {from, b->dim(axis), sizes}, type, sizes);
}

Expr Sequence::stack(int64_t axis) const {
  if (items && !items->empty())
    return b->concat(
        llvm::map_to_vector(*items,
                            [&](Expr item) { return unsqueeze(item, axis); }),
        axis);
  Expr from = getList();
  Shape item = getSizes(from, b->dim(0)), sizes = {length};
  sizes.append(item);
  return b->moveAxis(
      callForTensor(*b, rt::Function::StackItems, {from, item}, type, sizes), 0,
      axis);
}

Container Container::of(const Datum &datum) {
  if (datum.container)
    return *datum.container;
  Expr tensor = datum.tensor;
  return {ValueKind::Tensor,
          Sequence::ofItems(tensor.getBuilder(), tensor.getType(), tensor),
          {}};
}

Datum Container::toDatum() const {
  const std::optional<SmallVector<Expr>> &items = sequence.getItems();
  if (kind == ValueKind::Tensor && items && !rank)
    return items->front();
  return {std::make_shared<const Container>(*this)};
}

static Expr dropLeadingOnes(Expr tensor, int64_t rank) {
  return squeeze(tensor, axisRange(0, tensor.getRank() - rank));
}

Datum ingot::decideRank(const Datum &datum) {
  if (!datum.container || !datum.container->rank)
    return datum;
  const Container &varying = *datum.container;
  Expr tensor = varying.sequence.getItems()->front();
  int64_t rank = tensor.getRank();
  while (rank > varying.lowestRank &&
         !decide(tensor.getBuilder(), eq(varying.rank, rank)))
    --rank;
  return dropLeadingOnes(tensor, rank);
}

Datum ingot::requireRank(const Datum &datum, const DeclaredType &declared) {
  if (!datum.container || !datum.container->rank)
    return datum;
  const Container &varying = *datum.container;
  Expr tensor = varying.sequence.getItems()->front();
  int64_t rank = tensor.getRank();
  if (declared.shape)
    rank = std::clamp<int64_t>(std::ssize(*declared.shape), varying.lowestRank,
                               rank);
  tensor.getBuilder().require(eq(varying.rank, rank),
                              Message()
                                  << "collects an item of rank " << varying.rank
                                  << " among those of rank " << Twine(rank));
  return dropLeadingOnes(tensor, rank);
}

Datum ingot::makeOptional(GraphBuilder &b, ValueKind kind,
                          const Sequence &contents, bool isPresent) {
  return Container{holdsSequence(kind) ? ValueKind::OptionalSequence
                                       : ValueKind::OptionalTensor,
                   contents, b.splat(DType::Bool, isPresent)}
      .toDatum();
}

Datum ingot::unwrapOptional(const Datum &datum) {
  if (!datum.container || !isOptional(datum.container->kind))
    return datum;
  const Container &optional = *datum.container;
  GraphBuilder &b = optional.isPresent.getBuilder();
  Dim isPresent =
      b.bind(b.read(optional.isPresent, {}), b.dim(0), b.dim(1), "present");
  b.require(ne(isPresent, 0), Message() << "reads an optional that is empty");
  if (holdsSequence(optional.kind))
    return Container{ValueKind::Sequence, optional.sequence, {}}.toDatum();
  return optional.sequence.at(b.dim(0));
}

Datum ingot::matchOptional(GraphBuilder &b, const Datum &datum,
                           const DeclaredType &declared) {
  if (!datum || !declared.type)
    return datum;
  if (!isOptional(declared.kind))
    return unwrapOptional(datum);
  Container contents = Container::of(datum);
  return isOptional(contents.kind) || contents.rank
             ? datum
             : makeOptional(b, contents.kind, contents.sequence, true);
}
