//===- Maps.cpp - Operators that read a map -------------------------------===//

#include "compiler/Import/Operators/Classical/Learning.h"
#include "compiler/Import/Operators/Classical/Lookup.h"
#include "compiler/Import/Operators/Text/Text.h"

using namespace ingot;
using Index = GraphBuilder::Index;

static Expr getValues(Node &n) {
  if (n.getNumInputs() != 2)
    n.fail("needs a map that is an input of the model");
  return requireShape(n.input(1), n.input(0, 1).getSize(0), "values");
}

/// `size` copies of `fill`, with each value at its position if that is below.
static Expr spread(Expr positions, Expr values, Number fill, int64_t size) {
  GraphBuilder &b = values.getBuilder();
  return b.update(b.splat(fill, b.dim(size)), [&](ArrayRef<Expr> cells) {
    b.forEach(positions.getShape(), [&](Index i) {
      Dim position = b.bind(positions[i]);
      b.require(ge(position, 0), Message()
                                     << "meets the negative key " << position);
      b.when(b.scalar(lt(position, size)),
             [&] { b.write(cells[0], position, values[i]); });
    });
  })[0];
}

static Expr importDictVectorizer(Node &n, GraphBuilder &b) {
  Expr values = getValues(n);
  SmallVector<Number> keys = getStringElements(n, "string_vocabulary");
  if (SmallVector<Number> integers = getIntegerElements(n, "int64_vocabulary");
      keys.empty())
    keys = integers;
  int64_t size = std::ssize(keys);
  if (size == 0)
    n.fail("has no vocabulary");
  Expr row = spread(findPositions(n.input(0), keys, size), values,
                    Number::ofBits(values.getType(), 0), size);
  // A key that the vocabulary repeats has its value in each place.
  std::map<int64_t, int64_t> last;
  for (auto [i, key] : llvm::enumerate(keys))
    last[key.getInteger()] = static_cast<int64_t>(i);
  auto sources = llvm::map_to_vector(
      keys, [&](const Number &key) { return last[key.getInteger()]; });
  if (last.size() < keys.size())
    row = b.gather(row, makeIntegers(b, DType::I32, sources), 0);
  return unsqueeze(row, 0);
}

static Expr importCastMap(Node &n, GraphBuilder &b) {
  Expr values = getValues(n), keys = n.input(0);
  if (keys.getType() != DType::I64)
    n.fail("needs keys of int64, but gets " + getName(keys.getType()));
  StringRef to = n.getChoice("cast_to", {"TO_FLOAT", "TO_STRING", "TO_INT64"});
  DType type = to == "TO_FLOAT"   ? DType::F32
               : to == "TO_INT64" ? DType::I64
                                  : DType::String;
  bool isText = type == DType::String;
  values = isText == (values.getType() == DType::String)
               ? b.cast(values, type)
               : castText(n, values, type, /*isFixed=*/true);

  int64_t size = n.getInt("max_map", 1);
  if (n.getChoice("map_form", {"DENSE", "SPARSE"}) == "SPARSE") {
    if (size < 1)
      n.fail("needs a positive 'max_map'");
    Number zero = isText ? n.toElement("0.f") : Number::ofBits(type, 0);
    return unsqueeze(spread(keys, values, zero, size), 0);
  }
  Expr order = buildStandard(n, "TopK", {keys, b.sizes(keys.getShape())},
                             {{"largest", int64_t{0}}}, 2)[1];
  return unsqueeze(b.gather(values, order, 0), 0);
}

namespace ingot {
void addMapsOperators(OperatorTable &table) {
  StringRef note = "The map is [an input of the model](tabular.md#maps).";
  auto keepType = [](auto build) {
    return [build](Node &n, GraphBuilder &b) {
      Expr row = build(n, b);
      n.setResult(0, row, row.getType());
    };
  };
  table.add("ai.onnx.ml.CastMap", keepType(importCastMap))
      .onStrings()
      .note(note);
  table.add("ai.onnx.ml.DictVectorizer", keepType(importDictVectorizer))
      .onStrings()
      .note(note);
}
} // namespace ingot
