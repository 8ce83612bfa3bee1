//===- Attributes.cpp - From ONNX's attributes and types to plain data ----===//

#include "compiler/Import/Reader/Source.h"

using namespace ingot;
using onnx::AttributeProto;

DeclaredType ingot::convertType(const onnx::TypeProto &type) {
  const onnx::TypeProto *inner = &type;
  bool isOptional = inner->has_optional_type();
  if (isOptional)
    inner = &inner->optional_type().elem_type();
  bool isSequence = inner->has_sequence_type();
  if (isSequence)
    inner = &inner->sequence_type().elem_type();

  DeclaredType result;
  if (isOptional)
    result.kind =
        isSequence ? ValueKind::OptionalSequence : ValueKind::OptionalTensor;
  else if (isSequence)
    result.kind = ValueKind::Sequence;

  if (!inner->has_tensor_type()) {
    if (type.has_map_type() && type.map_type().value_type().has_tensor_type()) {
      result.keyType = getDTypeFromOnnx(type.map_type().key_type());
      result.type = convertType(type.map_type().value_type()).type;
    }
    if (inner->has_map_type())
      result.unsupported = "map";
    else if (inner->has_sparse_tensor_type())
      result.unsupported = "sparse tensor";
    else if (inner->value_case() != onnx::TypeProto::VALUE_NOT_SET)
      result.unsupported = "nested or opaque";
    return result;
  }

  const onnx::TypeProto::Tensor &tensor = inner->tensor_type();
  result.type = getDTypeFromOnnx(tensor.elem_type());
  if (!result.type && tensor.elem_type() != onnx::TensorProto::UNDEFINED)
    result.unsupported = getOnnxTypeName(tensor.elem_type());
  if (!tensor.has_shape())
    return result;
  std::vector<DeclaredSize> &shape = result.shape.emplace();
  for (const onnx::TensorShapeProto::Dimension &dim : tensor.shape().dim()) {
    DeclaredSize &size = shape.emplace_back();
    // Exporters write an unknown size as -1 or "?".
    if (dim.has_dim_value() && dim.dim_value() >= 0)
      size.value = dim.dim_value();
    else if (dim.dim_param() != "?" && dim.dim_param() != "-1")
      size.name = dim.dim_param();
  }
  return result;
}

/// The earliest files do not state an attribute's type.
static AttributeProto::AttributeType getType(const AttributeProto &attribute) {
  if (attribute.type() != AttributeProto::UNDEFINED)
    return attribute.type();
  if (attribute.has_i())
    return AttributeProto::INT;
  if (attribute.has_f())
    return AttributeProto::FLOAT;
  if (attribute.has_s())
    return AttributeProto::STRING;
  if (attribute.has_t())
    return AttributeProto::TENSOR;
  if (!attribute.strings().empty())
    return AttributeProto::STRINGS;
  return attribute.floats().empty() ? AttributeProto::INTS
                                    : AttributeProto::FLOATS;
}

static decltype(AttributeDef::value)
convertValue(const AttributeProto &attribute,
             const std::shared_ptr<Source> &source) {
  switch (getType(attribute)) {
  case AttributeProto::INT:
    return attribute.i();
  case AttributeProto::FLOAT:
    return static_cast<double>(attribute.f());
  case AttributeProto::STRING:
    return attribute.s();
  case AttributeProto::INTS:
    return SmallVector<int64_t>(attribute.ints().begin(),
                                attribute.ints().end());
  case AttributeProto::FLOATS:
    return SmallVector<double>(attribute.floats().begin(),
                               attribute.floats().end());
  case AttributeProto::STRINGS:
    return std::vector<std::string>(attribute.strings().begin(),
                                    attribute.strings().end());
  case AttributeProto::TENSOR:
    return readTensor(attribute.t(), source);
  case AttributeProto::SPARSE_TENSOR:
    return readTensor(attribute.sparse_tensor(), source);
  case AttributeProto::TYPE_PROTO:
    return convertType(attribute.tp());
  default:
    throw FileError("no operator takes an attribute of its type");
  }
}

AttributeDef ingot::convertAttribute(const AttributeProto &attribute,
                                     const std::shared_ptr<Source> &source) {
  try {
    return {attribute.name(), convertValue(attribute, source)};
  } catch (const FileError &error) {
    return {attribute.name(), Unreadable{error.what()}};
  }
}
