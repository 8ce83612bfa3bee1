//===- Containers.cpp - Sequences and optionals as inputs and outputs -----===//

#include "compiler/Import/Control/Lists.h"
#include "compiler/Import/Control/Sequence.h"

using namespace ingot;

/// The items of a sequence may differ in every size, whatever is declared.
static ItemShape getDeclaredShape(GraphBuilder &b, const DeclaredType &type) {
  if (!type.shape)
    return ItemShape::ofAnyRank();
  Shape sizes;
  for (const DeclaredSize &size : *type.shape)
    sizes.push_back(size.value && !holdsSequence(type.kind) ? b.dim(*size.value)
                                                            : Dim());
  return ItemShape::of(sizes);
}

Datum ingot::importContainerInput(GraphBuilder &b, int64_t index,
                                  const ValueDef &input) {
  const DeclaredType &type = input.type;
  Expr list = callFor(b, rt::Function::InputList, {b.dim(index)});
  Container container{type.kind,
                      Sequence::ofList(type.type.value_or(DType::F32), list, {},
                                       getDeclaredShape(b, type)),
                      {}};
  if (isOptional(type.kind)) {
    Dim present =
        b.bind(callFor(b, rt::Function::IsInputPresent, {b.dim(index)}),
               b.dim(0), b.dim(1), "present");
    container.isPresent = b.splat(Number::ofSize(DType::Bool, present));
  }
  return container.toDatum();
}

static void writeContents(GraphBuilder &b, Dim index,
                          const Container &container) {
  const Sequence &sequence = container.sequence;
  const auto &items = sequence.getItems();
  if (!holdsSequence(container.kind) && items && items->size() == 1) {
    b.call(rt::Function::WriteOutput,
           {index, items->front(), items->front().getShape()});
    return;
  }
  if (!holdsSequence(container.kind) || !items) {
    b.call(holdsSequence(container.kind) ? rt::Function::WriteList
                                         : rt::Function::WriteOnlyItem,
           {index, sequence.getList()});
    return;
  }
  b.call(rt::Function::SetOutputLength, {index, sequence.getLength()});
  for (auto [i, item] : llvm::enumerate(*items))
    b.call(rt::Function::WriteOutputItem,
           {index, b.dim(static_cast<int64_t>(i)), item, item.getShape()});
}

void ingot::exportContainer(GraphBuilder &b, int64_t index,
                            const Container &container, Port &port) {
  port.kind = container.kind;
  port.type = container.sequence.getType();
  if (!isOptional(container.kind))
    return writeContents(b, b.dim(index), container);
  auto ifPresent = [&] {
    writeContents(b, b.dim(index), container);
    return GraphBuilder::Exprs();
  };
  auto ifAbsent = [&] {
    b.call(rt::Function::SetOutputNone, {b.dim(index)});
    return GraphBuilder::Exprs();
  };
  b.branch(b.read(container.isPresent, {}), ifPresent, ifAbsent);
}
