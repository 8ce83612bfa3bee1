//===- Schemas.cpp - What libonnx knows about the standard operators ------===//

#include "compiler/Import/Reader/Source.h"

#include "onnx/defs/schema.h"

#include <mutex>

using namespace ingot;
using onnx::OpSchema;

/// Later than libonnx's newest. An operator that is new since then has no
/// schema, and its builder checks the types and knows the defaults.
constexpr int newestStandardOpset = 29;

namespace {
/// The types that a version later than libonnx's adds to an input.
struct Widening {
  StringLiteral op;
  int opset;
  StringLiteral input;
  std::initializer_list<DType> types;
};
} // namespace

static const Widening widenings[] = {
    {"BitShift", 28, "X", {DType::I8, DType::I16, DType::I32, DType::I64}},
    {"BitShift", 28, "Y", {DType::I8, DType::I16, DType::I32, DType::I64}},
    {"Celu", 28, "X", {DType::F16, DType::BF16, DType::F64}},
    {"Compress", 28, "input", {DType::BF16}},
    {"Einsum", 28, "Inputs", {DType::BF16}},
    {"GatherND", 29, "indices", {DType::I32}},
    {"OneHot", 28, "values", {DType::BF16}},
    {"ReverseSequence", 28, "input", {DType::BF16}},
    {"ScatterND", 29, "indices", {DType::I32}},
    {"Unique", 28, "X", {DType::BF16}}};

static void addLaterVersions(const NodeDef &node, Schema &schema) {
  for (Schema::Parameter &input : schema.inputs) {
    for (const Widening &widening : widenings)
      if (widening.op == node.op && widening.opset <= node.opset &&
          widening.input == input.name)
        for (DType type : widening.types)
          input.tensorTypes |= uint64_t{1} << static_cast<unsigned>(type);
    if (StringRef(node.op).starts_with("Optional") && node.opset >= 28)
      input.tensorTypes = UINT64_MAX;
  }
  if (node.op == "LinearAttention" && node.opset >= 29) {
    schema.outputs.push_back(schema.outputs.back());
    ++schema.maxOutputs;
  }
}

std::optional<int> ingot::getNewestOpset(const std::string &domain) {
  if (domain.empty())
    return newestStandardOpset;
  const auto &ranges =
      onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  auto range = ranges.find(domain);
  if (range == ranges.end())
    return std::nullopt;
  return range->second.second;
}

static Schema::Parameter
convertParameter(const OpSchema::FormalParameter &formal) {
  Schema::Parameter parameter;
  parameter.name = formal.GetName();
  if (formal.GetIsHomogeneous())
    parameter.typeVariable = formal.GetTypeStr();
  for (onnx::DataType type : formal.GetTypes()) {
    StringRef name = *type;
    onnx::TensorProto::DataType number{};
    if (name.consume_front("tensor(") && name.consume_back(")") &&
        onnx::TensorProto::DataType_Parse(name.upper(), &number))
      parameter.tensorTypes |= uint64_t{1} << number;
  }
  return parameter;
}

static Schema convertSchema(const OpSchema &definition) {
  Schema schema;
  llvm::transform(definition.inputs(), std::back_inserter(schema.inputs),
                  convertParameter);
  llvm::transform(definition.outputs(), std::back_inserter(schema.outputs),
                  convertParameter);
  schema.minInputs = definition.min_input();
  schema.maxInputs = definition.max_input();
  schema.maxOutputs = definition.max_output();
  for (const auto &[name, attribute] : definition.attributes())
    if (attribute.default_value.has_name())
      schema.defaults.push_back(
          convertAttribute(attribute.default_value, nullptr));
  return schema;
}

const Schema *ingot::lookupSchema(const NodeDef &node) {
  const OpSchema *definition = nullptr;
  int newest = getNewestOpset(node.domain).value_or(0);
  for (int opset = node.opset; !definition && opset <= newest; ++opset)
    definition = onnx::OpSchemaRegistry::Schema(node.op, opset, node.domain);
  if (!definition || readsMap(node))
    return nullptr;

  static std::mutex mutex;
  static std::map<std::pair<const OpSchema *, int>, Schema> schemas;
  std::scoped_lock lock(mutex);
  auto [entry, isNew] = schemas.try_emplace({definition, node.opset});
  if (isNew) {
    entry->second = convertSchema(*definition);
    addLaterVersions(node, entry->second);
  }
  return &entry->second;
}
