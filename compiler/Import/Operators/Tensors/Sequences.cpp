//===- Sequences.cpp - Sequences and optionals ----------------------------===//

#include "compiler/Import/Control/Draft.h"
#include "compiler/Import/Control/Lists.h"
#include "compiler/Import/Control/Repeat.h"
#include "compiler/Import/Control/Sequence.h"
#include "compiler/Import/Operators/Support.h"

using namespace ingot;

static Datum toDatum(const Sequence &sequence) {
  return Container{ValueKind::Sequence, sequence, {}}.toDatum();
}

static Sequence getSequence(Node &n, size_t index) {
  Datum datum = n.datum(index);
  if (!datum.container || datum.container->kind != ValueKind::Sequence)
    n.fail("needs a sequence as its input " + Twine(index));
  return datum.container->sequence;
}

/// A position from `-length` to `last`, with a negative one counted from the
/// end.
static Dim bindPosition(Expr operand, Dim length, Dim last) {
  GraphBuilder &b = operand.getBuilder();
  Dim position = bindSingle(operand, "a position");
  b.require(ge(position, -length) & le(position, last),
            Message() << "uses position " << position << " in a sequence of "
                      << length << " items");
  return b.facts.simplify(select(lt(position, 0), position + length, position));
}

static void requireItems(GraphBuilder &b, const Sequence &sequence) {
  b.require(ge(sequence.getLength(), 1),
            Message() << "reads from a sequence of " << sequence.getLength()
                      << " items");
}

static void checkItemType(Node &n, DType type, Expr item) {
  if (item.getType() != type)
    n.fail("puts a tensor of " + getName(item.getType()) +
           " into a sequence of " + getName(type));
}

static Datum importConstruct(Node &n, GraphBuilder &b) {
  DType type = n.input(0).getType();
  for (Expr item : n.inputs())
    checkItemType(n, type, item);
  return toDatum(Sequence::ofItems(b, type, n.inputs()));
}

static Datum importInsert(Node &n, GraphBuilder &) {
  Sequence sequence = getSequence(n, 0);
  checkItemType(n, sequence.getType(), n.input(1));
  Dim length = sequence.getLength();
  Expr position = n.optionalInput(2);
  return toDatum(sequence.insert(
      position ? bindPosition(position, length, length) : length, n.input(1)));
}

static Datum importErase(Node &n, GraphBuilder &b) {
  Sequence sequence = getSequence(n, 0);
  Dim length = sequence.getLength();
  if (Expr position = n.optionalInput(1))
    return toDatum(sequence.erase(bindPosition(position, length, length - 1)));
  requireItems(b, sequence);
  return toDatum(sequence.erase(length - 1));
}

static Expr importAt(Node &n, GraphBuilder &) {
  Sequence sequence = getSequence(n, 0);
  Dim length = sequence.getLength();
  return sequence.at(bindPosition(n.input(1), length, length - 1));
}

static Expr importConcat(Node &n, GraphBuilder &b) {
  Sequence sequence = getSequence(n, 0);
  requireItems(b, sequence);
  if (n.getFlag("new_axis"))
    return sequence.stack(n.getAxis(sequence.getRank() + 1));
  return sequence.concat(n.getAxis(sequence.getRank()));
}

/// The last piece may be shorter.
static Sequence splitEvenly(GraphBuilder &b, Expr x, int64_t axis, Dim step,
                            bool keepsAxis) {
  Dim total = x.getSize(axis);
  b.require(ge(step, 1), Message() << "splits into parts of size " << step);
  bool isEven = b.facts.proves(eq(mod(total, step), 0));
  Shape shape = x.getShape();
  shape[axis] = isEven ? step : Dim();
  if (!keepsAxis)
    shape.erase(shape.begin() + axis);
  auto getPiece = [=, &b](Dim index) {
    Dim size = isEven ? step : min(step, total - index * step);
    Expr piece = b.slice(x, axis, index * step, size);
    return keepsAxis ? piece : squeeze(piece, {axis});
  };
  return Sequence::ofRule(b, x.getType(), ceilDiv(total, step),
                          ItemShape::of(shape), getPiece);
}

/// Splits into pieces of the sizes in a vector of any length.
static Sequence splitBySizes(GraphBuilder &b, Expr x, int64_t axis,
                             Expr sizes) {
  auto requireTotal = [&](Dim total) {
    b.require(eq(total, x.getSize(axis)),
              Message() << "splits an axis of size " << x.getSize(axis)
                        << " into parts that add up to " << total);
  };
  auto getPiece = [&](Dim start, Dim size) {
    b.require(ge(size, 0) & le(start + size, x.getSize(axis)),
              Message() << "takes " << size << " elements at " << start
                        << " from an axis of size " << x.getSize(axis));
    return b.slice(x, axis, start, size);
  };
  if (std::optional<Number> same = b.getSplat(sizes);
      same && same->getInteger() > 0) {
    requireTotal(sizes.getCount() * same->getInteger());
    return splitEvenly(b, x, axis, b.dim(same->getInteger()),
                       /*keepsAxis=*/true);
  }
  if (sizes.getCount().getConstant()) {
    SmallVector<Expr> pieces;
    Dim start = b.dim(0);
    for (Dim size : b.bindAll(sizes)) {
      pieces.push_back(getPiece(start, size));
      start = start + size;
    }
    requireTotal(start);
    return Sequence::ofItems(b, x.getType(), pieces);
  }

  Expr list = callFor(b, rt::Function::NewList, {});
  auto turn = [&](Dim index, ArrayRef<Expr> carried) {
    Dim start = b.bind(carried[0], b.dim(0)), size = b.bind(sizes[{index}]);
    insertItem(list, index, getPiece(start, size));
    return GraphBuilder::Exprs{b.scalar(start + size)};
  };
  requireTotal(
      b.bind(b.loop(b.dim(0), sizes.getCount(), b.scalar(b.dim(0)), turn)[0]));
  Shape shape = x.getShape();
  shape[axis] = {};
  return Sequence::ofList(x.getType(), list, sizes.getCount(),
                          ItemShape::of(shape));
}

static Datum importSplit(Node &n, GraphBuilder &b) {
  Expr x = n.inputOfMinRank(0, 1), split = n.optionalInput(1);
  int64_t axis = n.getAxis(x.getRank());
  bool keepsAxis = n.getFlag("keepdims");
  if (split && split.getRank() > 0)
    return toDatum(splitBySizes(b, x, axis, n.input(1, 1)));
  Dim step = split ? bindSingle(split, "a size") : b.dim(1);
  // PyTorch writes `unbind` as a split of 1 without keepdims, which onnxruntime
  // honours although the specification says to ignore it.
  return toDatum(splitEvenly(b, x, axis, step, keepsAxis || !step.is(1)));
}

static void importMap(Node &n, GraphBuilder &b) {
  const GraphDef &body = n.getGraph("body");
  if (body.outputs.size() < n.getNumResults())
    n.fail("has more outputs than its body");
  Dim length = getSequence(n, 0).getLength();
  for (size_t i : llvm::seq(n.getNumInputs())) {
    if (n.datum(i).tensor)
      continue;
    Dim other = getSequence(n, i).getLength();
    length = b.requireEqual(length, other,
                            Message() << "maps sequences of " << length
                                      << " and " << other << " items together");
  }

  auto mapItem = [&](Dim index) {
    Data inputs;
    for (size_t i : llvm::seq(n.getNumInputs()))
      inputs.emplace_back(n.datum(i).tensor ? n.input(i)
                                            : getSequence(n, i).at(index));
    SmallVector<Expr> items;
    for (auto [output, declared] :
         llvm::zip(n.importGraph(body, inputs), body.outputs))
      if (!items.emplace_back(requireRank(output, declared.type).tensor))
        n.fail("has a body whose outputs are not all tensors");
    return items;
  };
  auto turn = [&](Dim index, ArrayRef<Datum> sequences) {
    Turn result;
    for (auto [datum, item] : llvm::zip(sequences, mapItem(index))) {
      const Sequence &sequence = datum.container->sequence;
      checkItemType(n, sequence.getType(), item);
      result.states.push_back(
          toDatum(sequence.insert(sequence.getLength(), item)));
    }
    return result;
  };

  auto types = llvm::map_to_vector(
      body.outputs, [](const ValueDef &output) { return output.type.type; });
  if (llvm::is_contained(types, std::nullopt))
    Draft(b).build([&] {
      for (auto [type, item] : llvm::zip(types, mapItem(b.dim(0))))
        type = item.getType();
    });
  Data results;
  for (size_t i : llvm::seq(n.getNumResults()))
    results.push_back(
        toDatum(Sequence::ofItems(b, types[i].value_or(DType::F32), {})));
  Sequence first = getSequence(n, 0);
  if (const auto &items = first.getItems()) {
    for (int64_t i : llvm::seq(std::ssize(*items)))
      results = turn(b.dim(i), results).states;
  } else {
    results = repeat(b, length, results, turn).states;
  }
  for (auto [i, result] : llvm::enumerate(results))
    n.setResult(i, result);
}

static Datum importOptional(Node &n, GraphBuilder &b) {
  if (Datum datum = n.datum(0)) {
    n.ignore("type");
    Container contents = Container::of(datum);
    if (isOptional(contents.kind))
      n.fail("cannot hold another optional");
    return makeOptional(b, contents.kind, contents.sequence, true);
  }
  const DeclaredType &type = n.getType("type");
  if (!type.type || !type.unsupported.empty())
    n.fail("has a type that is not supported");
  return makeOptional(b, type.kind, Sequence::ofItems(b, *type.type, {}),
                      false);
}

static Expr importHasElement(Node &n, GraphBuilder &b) {
  Datum datum = n.datum(0);
  if (datum.container && isOptional(datum.container->kind))
    return datum.container->isPresent;
  return b.splat(DType::Bool, static_cast<bool>(datum));
}

namespace ingot {
void addSequencesOperators(OperatorTable &table) {
  table.add("ConcatFromSequence", importConcat);
  table.add("Optional", importOptional);
  table.add("OptionalGetElement",
            [](Node &n, GraphBuilder &) { return unwrapOptional(n.datum(0)); });
  table.add("OptionalHasElement", importHasElement).readsShapeOf({0});
  table.add("SequenceAt", importAt)
      .sizedBy({1})
      .note("The items must have one rank, unless the position is a constant.");
  table.add("SequenceConstruct", importConstruct);
  table.add("SequenceEmpty", [](Node &n, GraphBuilder &b) {
    return toDatum(Sequence::ofItems(b, n.getDType("dtype", DType::F32), {}));
  });
  table.add("SequenceErase", importErase).sizedBy({1});
  table.add("SequenceInsert", importInsert).sizedBy({2});
  table
      .add("SequenceLength",
           [](Node &n, GraphBuilder &b) {
             return b.splat(
                 Number::ofSize(DType::I64, getSequence(n, 0).getLength()));
           })
      .readsShapeOf({0});
  table.add("SequenceMap", importMap).sizedByValues();
  table.add("SplitToSequence", importSplit)
      .sizedBy({1})
      .note("As in onnxruntime, `keepdims` also applies to a constant split of "
            "1.");
}
} // namespace ingot
