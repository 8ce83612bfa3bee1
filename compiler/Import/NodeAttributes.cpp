//===- NodeAttributes.cpp - The attributes of a node ----------------------===//

#include "compiler/Import/Node.h"

#include "compiler/Import/Reader/Reader.h"
#include "llvm/ADT/StringExtras.h"

using namespace ingot;

bool Node::has(StringRef name) const {
  return llvm::any_of(def.attributes, [&](const AttributeDef &attribute) {
    return attribute.name == name;
  });
}

void Node::ignore(StringRef name) { find(name); }

const AttributeDef *Node::find(StringRef name) {
  for (auto [attribute, read] : llvm::zip(def.attributes, wasRead))
    if (attribute.name == name) {
      read = true;
      return &attribute;
    }
  if (schema)
    for (const AttributeDef &attribute : schema->defaults)
      if (attribute.name == name)
        return &attribute;
  return nullptr;
}

template <class T>
const T *Node::lookup(StringRef name, StringRef kind, bool required) {
  const AttributeDef *attribute = find(name);
  if (!attribute) {
    if (required)
      fail("lacks the attribute '" + name + "'");
    return nullptr;
  }
  if (const auto *problem = std::get_if<Unreadable>(&attribute->value))
    fail("cannot use its attribute '" + name + "': " + problem->reason);
  const T *value = std::get_if<T>(&attribute->value);
  if (!value)
    fail("needs its attribute '" + name + "' to be " + kind);
  return value;
}

int64_t Node::getInt(StringRef name, std::optional<int64_t> fallback) {
  const auto *value = lookup<int64_t>(name, "an integer", !fallback);
  return value ? *value : fallback.value_or(0);
}

bool Node::getFlag(StringRef name, bool fallback) {
  return getInt(name, fallback) != 0;
}

double Node::getFloat(StringRef name, std::optional<double> fallback) {
  if (const AttributeDef *attribute = find(name))
    if (const auto *integer = std::get_if<int64_t>(&attribute->value))
      return static_cast<double>(*integer);
  const auto *value = lookup<double>(name, "a float", !fallback);
  return value ? *value : fallback.value_or(0);
}

StringRef Node::getString(StringRef name, std::optional<StringRef> fallback) {
  const auto *value = lookup<std::string>(name, "a string", !fallback);
  return value ? StringRef(*value) : fallback.value_or("");
}

StringRef Node::getChoice(StringRef name, ArrayRef<StringRef> choices) {
  StringRef value = getString(name, choices.front());
  if (!llvm::is_contained(choices, value))
    fail("has " + name + " = '" + value + "', but supports only '" +
         llvm::join(choices, "', '") + "'");
  return value;
}

DType Node::getDType(StringRef name, std::optional<DType> fallback) {
  const auto *number = lookup<int64_t>(name, "an integer", !fallback);
  std::optional<DType> type = number ? getDTypeFromOnnx(*number) : fallback;
  if (!type || (number && type == DType::String))
    fail("has " + name + " = " + getOnnxTypeName(*number) +
         ", which is not a supported element type");
  return *type;
}

SmallVector<int64_t> Node::getInts(StringRef name) {
  const auto *values =
      lookup<SmallVector<int64_t>>(name, "a list of integers", false);
  return values ? *values : SmallVector<int64_t>();
}

SmallVector<int64_t> Node::getInts(StringRef name, size_t count, int64_t fill) {
  SmallVector<int64_t> values = getInts(name);
  if (values.empty())
    values.assign(count, fill);
  if (values.size() != count)
    fail("has " + Twine(values.size()) + " entries in '" + name +
         "', but needs " + Twine(count));
  return values;
}

SmallVector<double> Node::getFloats(StringRef name) {
  const auto *values =
      lookup<SmallVector<double>>(name, "a list of floats", false);
  return values ? *values : SmallVector<double>();
}

std::vector<std::string> Node::getStrings(StringRef name) {
  const auto *values =
      lookup<std::vector<std::string>>(name, "a list of strings", false);
  return values ? *values : std::vector<std::string>();
}

const TensorDef &Node::getTensorDef(StringRef name) {
  return *lookup<TensorDef>(name, "a tensor", true);
}

Expr Node::getTensor(StringRef name) {
  const TensorDef &tensor = getTensorDef(name);
  return getBuilder().constant(
      tensor.type, tensor.shape, tensor.blob,
      def.outputs.empty() ? name : StringRef(def.outputs.front()));
}

const DeclaredType &Node::getType(StringRef name) {
  return *lookup<DeclaredType>(name, "a type", true);
}

const GraphDef &Node::getGraph(StringRef name) {
  return **lookup<std::shared_ptr<GraphDef>>(name, "a graph", true);
}

int64_t Node::normalizeAxis(int64_t axis, int64_t rank) const {
  if (axis < -rank || axis >= rank)
    fail("names axis " + Twine(axis) + " of a tensor of rank " + Twine(rank));
  return axis < 0 ? axis + rank : axis;
}

SmallVector<int64_t> Node::normalizeAxes(ArrayRef<int64_t> axes,
                                         int64_t rank) const {
  SmallVector<int64_t> normalized;
  for (int64_t written : axes) {
    int64_t axis = normalizeAxis(written, rank);
    if (llvm::is_contained(normalized, axis))
      fail("names axis " + Twine(axis) + " twice");
    normalized.push_back(axis);
  }
  return normalized;
}

int64_t Node::getAxis(int64_t rank, std::optional<int64_t> fallback) {
  return normalizeAxis(getInt("axis", fallback), rank);
}
