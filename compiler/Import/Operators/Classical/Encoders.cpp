//===- Encoders.cpp - Looking values up in a vocabulary -------------------===//

#include "compiler/Import/Operators/Classical/Learning.h"
#include "compiler/Import/Operators/Classical/Lookup.h"

using namespace ingot;
using Index = GraphBuilder::Index;

/// The keys or the values of a LabelEncoder, from whichever attribute has them.
static SmallVector<Number> getEntries(Node &n, const std::string &prefix) {
  SmallVector<Number> entries = getStringElements(n, prefix + "_strings");
  if (n.has(prefix + "_tensor"))
    entries.append(getElements(n, prefix + "_tensor"));
  entries.append(getIntegerElements(n, prefix + "_int64s"));
  for (double entry : n.getFloats(prefix + "_floats"))
    entries.push_back(Number::ofReal(DType::F32, entry));
  if (entries.empty() || entries.front().getType() != entries.back().getType())
    n.fail("needs exactly one list of " + prefix);
  return entries;
}

static Number getDefault(Node &n, DType type) {
  double real = n.getFloat("default_float", -0.0);
  int64_t integer = n.getInt("default_int64", -1);
  StringRef text = n.getString("default_string", "_Unused");
  if (n.has("default_tensor")) {
    SmallVector<Number> given = getElements(n, "default_tensor");
    if (given.size() != 1 || given[0].getType() != type)
      n.fail("needs one default of the type of its values");
    return given[0];
  }
  if (type == DType::String)
    return n.toElement(text);
  return isFloat(type) ? Number::ofReal(type, real)
                       : Number::ofInteger(type, integer);
}

/// Replaces each key in the node's input by its value.
static Expr translate(Node &n, ArrayRef<Number> keys,
                      SmallVector<Number> values) {
  GraphBuilder &b = n.getBuilder();
  if (keys.empty())
    n.fail("has no keys");
  checkLength(n, "values", values.size(), keys.size());
  DType type = values[0].getType();
  values.push_back(getDefault(n, type));
  // The specification has a rule from version 4 on. This is onnxruntime's.
  bool takesFirst = n.getDef().op == "LabelEncoder" && n.getOpset() < 4 &&
                    !n.has("classes_strings");
  Expr positions = findPositions(n.input(0), keys, std::ssize(keys),
                                 takesFirst ? Repeated::First : Repeated::Last);
  return b.gather(b.constant(type, std::ssize(values), values), positions, 0);
}

/// From strings to integers or back, whichever the input asks for.
static Expr translateEitherWay(Node &n, const SmallVector<Number> &strings,
                               const SmallVector<Number> &integers) {
  return n.input(0).getType() == DType::String
             ? translate(n, strings, integers)
             : translate(n, integers, strings);
}

static Expr importLabelEncoder(Node &n, GraphBuilder &) {
  if (!n.has("classes_strings")) {
    SmallVector<Number> keys = getEntries(n, "keys");
    return translate(n, keys, getEntries(n, "values"));
  }
  SmallVector<Number> classes = getStringElements(n, "classes_strings");
  return translateEitherWay(
      n, classes,
      llvm::map_to_vector(llvm::seq(std::ssize(classes)), [](int64_t i) {
        return Number::ofInteger(DType::I64, i);
      }));
}

static Expr importCategoryMapper(Node &n, GraphBuilder &) {
  return translateEitherWay(n, getStringElements(n, "cats_strings"),
                            getIntegerElements(n, "cats_int64s"));
}

static Expr importOneHotEncoder(Node &n, GraphBuilder &b) {
  SmallVector<Number> categories = getStringElements(n, "cats_strings");
  if (SmallVector<Number> integers = getIntegerElements(n, "cats_int64s");
      categories.empty())
    categories = integers;
  Expr x = n.input(0);
  bool isText = x.getType() == DType::String;
  if (!isText)
    x = b.cast(x, DType::I64);
  Expr positions = b.cast(findPositions(x, categories, -1), DType::I32);
  if (isText && !n.getFlag("zeros")) {
    b.call(rt::Function::RequireCategories, {x, positions, x.getCount()});
  } else if (!n.getFlag("zeros")) {
    positions = b.generate(x.getShape(), [&](Index index) {
      Dim value = b.bind(x[index]);
      b.require(ge(b.bind(positions[index]), 0),
                Message() << "meets " << value << ", which is not a category");
      return positions[index];
    });
  }
  Expr columns = b.iota(DType::I32, b.dim(std::ssize(categories)), 0);
  return b.cast(eq(unsqueeze(positions, x.getRank()), columns), DType::F32);
}

namespace ingot {
void addEncodersOperators(OperatorTable &table) {
  table.add("ai.onnx.ml.LabelEncoder", importLabelEncoder)
      .looksUpStrings()
      .scalar();
  table.add("ai.onnx.ml.CategoryMapper", importCategoryMapper)
      .looksUpStrings()
      .scalar();
  table.add("ai.onnx.ml.OneHotEncoder", importOneHotEncoder)
      .looksUpStrings()
      .scalar();
}
} // namespace ingot
