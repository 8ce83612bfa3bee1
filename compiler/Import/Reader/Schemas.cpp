//===- Schemas.cpp - What libonnx knows about the standard operators ------===//

#include "compiler/Import/Reader/Source.h"

#include "onnx/defs/schema.h"

#include <mutex>

using namespace ingot;
using onnx::OpSchema;

std::optional<int> ingot::getNewestOpset(const std::string &domain) {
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
  parameter.isOptional = formal.GetOption() != OpSchema::Single;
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
  schema.definition = &definition;
  llvm::transform(definition.inputs(), std::back_inserter(schema.inputs),
                  convertParameter);
  llvm::transform(definition.outputs(), std::back_inserter(schema.outputs),
                  convertParameter);
  schema.minInputs = definition.min_input();
  schema.maxInputs = definition.max_input();
  schema.maxOutputs = definition.max_output();
  for (const auto &[name, attribute] : definition.attributes()) {
    schema.attributes.push_back(name);
    if (attribute.default_value.has_name())
      schema.defaults.push_back(
          convertAttribute(attribute.default_value, nullptr));
  }
  schema.hasFunction =
      definition.HasFunction() || definition.HasContextDependentFunction();
  return schema;
}

const Schema *ingot::lookupSchema(const NodeDef &node) {
  const OpSchema *definition = nullptr;
  int newest = getNewestOpset(node.domain).value_or(0);
  for (int opset = node.opset; !definition && opset <= newest; ++opset)
    definition = onnx::OpSchemaRegistry::Schema(node.op, opset, node.domain);
  if (!definition)
    return nullptr;

  static std::mutex mutex;
  static std::map<const OpSchema *, Schema> schemas;
  std::scoped_lock lock(mutex);
  auto [entry, isNew] = schemas.try_emplace(definition);
  if (isNew)
    entry->second = convertSchema(*definition);
  return &entry->second;
}

static onnx::TypeProto toProto(const DeclaredType &declared) {
  onnx::TypeProto proto;
  if (!declared.type)
    return proto;
  onnx::TypeProto::Tensor &tensor = *proto.mutable_tensor_type();
  tensor.set_elem_type(static_cast<int>(*declared.type));
  if (!declared.shape)
    return proto;
  onnx::TensorShapeProto &shape = *tensor.mutable_shape();
  for (const DeclaredSize &size : *declared.shape) {
    onnx::TensorShapeProto::Dimension &dim = *shape.add_dim();
    if (size.value)
      dim.set_dim_value(*size.value);
  }
  return proto;
}

GraphDef ingot::getFunctionBody(const NodeDef &node, const Schema &schema,
                                ArrayRef<DeclaredType> inputs) {
  const OpSchema &definition = *schema.definition;
  int opset = std::max(node.opset, definition.since_version());
  const onnx::FunctionProto *function = nullptr;
  if (definition.HasContextDependentFunction()) {
    std::vector<onnx::TypeProto> types;
    llvm::transform(inputs, std::back_inserter(types), toProto);
    auto *built = google::protobuf::Arena::Create<onnx::FunctionProto>(
        &node.source->arena);
    if (definition.BuildContextDependentFunction(
            onnx::FunctionBodyBuildContextImpl(*node.proto, types), *built,
            opset))
      function = built;
  } else {
    function = definition.GetFunction(opset);
  }
  if (!function)
    throw FileError("ONNX does not define it for these inputs and attributes");

  SmallVector<const onnx::AttributeProto *> defaults;
  for (const auto &[name, attribute] : definition.attributes())
    if (attribute.default_value.has_name())
      defaults.push_back(&attribute.default_value);
  return convertFunction(*function, node, defaults);
}
