//===- DetachWeights.cpp - Leaving weights in the mapped file -------------===//
//
// protobuf copies every string that it parses. So before it sees a model, one
// walk over the wire format swaps the data of each large tensor for two fields
// that ONNX does not define: its offset and its length in the file.
//
//===----------------------------------------------------------------------===//

#include "compiler/Import/Reader/Source.h"

#include "llvm/Support/LEB128.h"

using namespace ingot;

namespace {

enum class Message : uint8_t {
  Model,
  Function,
  Graph,
  Node,
  Attribute,
  Tensor
};
enum WireType : uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

struct Nesting {
  Message outer;
  uint64_t field;
  Message inner;
};

/// The ways from a model to its tensors.
constexpr Nesting nestings[] = {
    {Message::Model, onnx::ModelProto::kGraphFieldNumber, Message::Graph},
    {Message::Model, onnx::ModelProto::kFunctionsFieldNumber,
     Message::Function},
    {Message::Function, onnx::FunctionProto::kNodeFieldNumber, Message::Node},
    {Message::Graph, onnx::GraphProto::kNodeFieldNumber, Message::Node},
    {Message::Graph, onnx::GraphProto::kInitializerFieldNumber,
     Message::Tensor},
    {Message::Node, onnx::NodeProto::kAttributeFieldNumber, Message::Attribute},
    {Message::Attribute, onnx::AttributeProto::kTFieldNumber, Message::Tensor},
    {Message::Attribute, onnx::AttributeProto::kGFieldNumber, Message::Graph},
};

constexpr int offsetField = 100001, lengthField = 100002;
/// Smaller messages are copied whole.
constexpr size_t minDetachedBytes = 1024;
/// protobuf's own limit.
constexpr int maxDepth = 100;

struct Field {
  uint64_t number = 0;
  /// With its tag.
  StringRef whole;
  /// Empty unless the field is delimited.
  StringRef contents;
};

} // namespace

static std::optional<uint64_t> takeVarint(StringRef &rest) {
  StringRef longest = rest.take_front(10);
  unsigned length = 0;
  const char *error = nullptr;
  uint64_t value = llvm::decodeULEB128(longest.bytes_begin(), &length,
                                       longest.bytes_end(), &error);
  if (error)
    return std::nullopt;
  rest = rest.drop_front(length);
  return value;
}

static std::optional<Field> takeField(StringRef &rest) {
  StringRef start = rest;
  std::optional<uint64_t> tag = takeVarint(rest), length;
  if (!tag)
    return std::nullopt;
  uint64_t type = *tag & 7;
  if (type == Delimited)
    length = takeVarint(rest);
  else if (type == Fixed64 || type == Fixed32)
    length = type == Fixed64 ? 8 : 4;
  else if (type == Varint && takeVarint(rest))
    length = 0;
  if (!length || *length > rest.size())
    return std::nullopt;
  StringRef contents = type == Delimited ? rest.take_front(*length) : "";
  rest = rest.drop_front(*length);
  return Field{*tag >> 3, start.drop_back(rest.size()), contents};
}

static void writeField(std::string &out, uint64_t number, WireType type,
                       uint64_t value) {
  llvm::raw_string_ostream os(out);
  llvm::encodeULEB128(number << 3 | type, os);
  llvm::encodeULEB128(value, os);
}

/// Packed floats are laid out as raw data is, unless they come in pieces.
static bool isWholeData(const Field &field, StringRef tensor) {
  if (field.number == onnx::TensorProto::kRawDataFieldNumber)
    return true;
  if (field.number != onnx::TensorProto::kFloatDataFieldNumber)
    return false;
  int pieces = 0;
  while (std::optional<Field> other = takeField(tensor))
    pieces += other->number == field.number;
  return pieces == 1;
}

static bool copyMessage(StringRef message, Message kind, StringRef file,
                        int depth, std::string &out) {
  for (StringRef rest = message; !rest.empty();) {
    std::optional<Field> field = takeField(rest);
    if (!field)
      return false;
    const Nesting *nesting = llvm::find_if(nestings, [&](const Nesting &entry) {
      return entry.outer == kind && entry.field == field->number;
    });
    bool isLarge = field->contents.size() >= minDetachedBytes;
    if (isLarge && kind == Message::Tensor && isWholeData(*field, message)) {
      writeField(out, offsetField, Varint,
                 field->contents.data() - file.data());
      writeField(out, lengthField, Varint, field->contents.size());
    } else if (isLarge && nesting != std::end(nestings) && depth < maxDepth) {
      std::string inner;
      if (!copyMessage(field->contents, nesting->inner, file, depth + 1, inner))
        return false;
      writeField(out, field->number, Delimited, inner.size());
      out += inner;
    } else {
      out += field->whole;
    }
  }
  return true;
}

std::optional<std::string> ingot::detachWeights(StringRef file) {
  std::string light;
  if (!copyMessage(file, Message::Model, file, 0, light))
    return std::nullopt;
  return light;
}

std::optional<StringRef> ingot::getDetachedData(const onnx::TensorProto &tensor,
                                                StringRef file) {
  std::optional<uint64_t> offset, length;
  const google::protobuf::UnknownFieldSet &fields = tensor.unknown_fields();
  for (int i = 0; i < fields.field_count(); ++i) {
    const google::protobuf::UnknownField &field = fields.field(i);
    if (field.type() != google::protobuf::UnknownField::TYPE_VARINT)
      continue;
    if (field.number() == offsetField)
      offset = field.varint();
    if (field.number() == lengthField)
      length = field.varint();
  }
  if (!offset || !length)
    return std::nullopt;
  return file.substr(*offset, *length);
}
