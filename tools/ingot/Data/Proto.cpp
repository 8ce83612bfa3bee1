//===- Proto.cpp - ONNX's files for values --------------------------------===//

#include "tools/ingot/Data/Proto.h"

#include "compiler/Import/Reader/Source.h"
#include "onnx/onnx-data.pb.h"

using namespace ingot;

static Array toArray(const onnx::TensorProto &tensor) {
  if (tensor.data_location() == onnx::TensorProto::EXTERNAL)
    throw FileError("its elements are in another file");
  if (!tensor.has_data_type())
    throw FileError("it holds no tensor");
  TensorDef read = readTensor(tensor, std::make_shared<Source>());
  Array array = {read.type, {read.shape.begin(), read.shape.end()}, {}};
  if (read.type == DType::String)
    llvm::append_range(array.strings, tensor.string_data());
  else
    array.bytes = read.blob->read().data.vec();
  return array;
}

static PortData toData(const onnx::TensorProto &tensor) {
  return {tensor.name(), INGOT_TENSOR, {toArray(tensor)}};
}

static PortData toData(const onnx::SequenceProto &sequence) {
  if (sequence.sequence_values_size() > 0 || sequence.map_values_size() > 0 ||
      sequence.optional_values_size() > 0 ||
      sequence.sparse_tensor_values_size() > 0)
    throw FileError("it is not a sequence of tensors");
  PortData data = {sequence.name(), INGOT_SEQUENCE, {}};
  for (const onnx::TensorProto &tensor : sequence.tensor_values())
    data.arrays.push_back(toArray(tensor));
  return data;
}

static PortData toData(const onnx::OptionalProto &optional) {
  PortData data = {"", INGOT_NONE, {}};
  if (optional.has_tensor_value())
    data = toData(optional.tensor_value());
  else if (optional.has_sequence_value())
    data = toData(optional.sequence_value());
  data.name = optional.name();
  return data;
}

template <class Message>
static Expected<PortData> parseAs(StringRef contents, StringRef kind) {
  Message message;
  if (contents.size() > INT_MAX ||
      !message.ParseFromArray(contents.data(), int(contents.size())))
    return makeError("it is neither a NumPy file nor an ONNX " + kind +
                     ", or it is truncated");
  // Protobuf reads any message as any other, and keeps what it cannot place.
  if (!std::is_same_v<Message, onnx::TensorProto> &&
      !message.unknown_fields().empty())
    return makeError("it is not an ONNX " + kind);
  try {
    return toData(message);
  } catch (const FileError &error) {
    return makeError(error.what());
  }
}

Expected<PortData> ingot::parseProto(StringRef contents,
                                     const ingot_port &port) {
  if (port.flags & INGOT_PORT_OPTIONAL) {
    auto optional = parseAs<onnx::OptionalProto>(contents, "OptionalProto");
    if (optional)
      return optional;
    // The file may hold the value itself.
    llvm::consumeError(optional.takeError());
  }
  if (port.kind == INGOT_SEQUENCE)
    return parseAs<onnx::SequenceProto>(contents, "SequenceProto");
  return parseAs<onnx::TensorProto>(contents, "TensorProto");
}

static void appendRow(const onnx::MapProto &map,
                      const ingot_output_details &output, Array &rows) {
  for (size_t i = 0; i < output.key_count; ++i) {
    int64_t position = 0;
    if (output.key_type == INGOT_STRING) {
      ingot_string key = static_cast<const ingot_string *>(output.keys)[i];
      position =
          llvm::find(map.string_keys(), StringRef(key.data, key.length)) -
          map.string_keys().begin();
    } else {
      position =
          llvm::find(map.keys(), static_cast<const int64_t *>(output.keys)[i]) -
          map.keys().begin();
    }
    if (position >= map.values().tensor_values_size())
      throw FileError("one of its maps lacks a key of the model");
    Array value =
        toArray(map.values().tensor_values(static_cast<int>(position)));
    if (value.size() != 1 || !isFloat(value.type))
      throw FileError("one of its maps has a value that is not one float");
    llvm::append_range(rows.bytes, std::bit_cast<std::array<char, 4>>(
                                       static_cast<float>(value.getReal(0))));
  }
}

Expected<PortData> ingot::parseMaps(StringRef contents,
                                    const ingot_output_details &output) {
  onnx::SequenceProto maps;
  if (!maps.ParseFromString(contents) || maps.map_values().empty())
    return parseProto(contents, {});
  Array rows = {
      DType::F32, {maps.map_values_size(), int64_t(output.key_count)}, {}};
  try {
    for (const onnx::MapProto &map : maps.map_values())
      appendRow(map, output, rows);
  } catch (const FileError &error) {
    return makeError(error.what());
  }
  return PortData{maps.name(), INGOT_TENSOR, {std::move(rows)}};
}
