//===- Tensors.cpp - From ONNX's tensors to blobs -------------------------===//

#include "compiler/Import/Reader/Source.h"

#include "dialects/Graph/GraphOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace ingot;

/// Keeps every count of bits within 64 bits.
constexpr int64_t maxElements = int64_t{1} << 48;
/// A sparse tensor is stored densely, so a tiny file could ask for any amount.
constexpr int64_t maxSparseBytes = int64_t{1} << 31;

std::string ingot::getOnnxTypeName(int64_t number) {
  if (number < 0 || number > onnx::TensorProto::DataType_MAX)
    return "type " + std::to_string(number);
  return StringRef(onnx::TensorProto::DataType_Name(static_cast<int>(number)))
      .lower();
}

static int64_t countElements(ArrayRef<int64_t> shape) {
  if (std::ssize(shape) > maxRank)
    throw FileError("it has " + Twine(shape.size()) +
                    " axes, and the limit is " + Twine(maxRank));
  int64_t count = 1;
  for (int64_t size : shape) {
    if (size < 0)
      throw FileError("its shape has the negative size " + Twine(size));
    if (llvm::MulOverflow(count, std::max<int64_t>(size, 1), count) ||
        count > maxElements)
      throw FileError("its shape is too large");
  }
  return llvm::is_contained(shape, 0) ? 0 : count;
}

static Bytes readExternal(const onnx::TensorProto &tensor, Source &source,
                          uint64_t needed) {
  StringRef location;
  uint64_t offset = 0, length = needed;
  for (const onnx::StringStringEntryProto &entry : tensor.external_data()) {
    StringRef key = entry.key(), value = entry.value();
    if (key == "location")
      location = value;
    else if ((key == "offset" || key == "length") &&
             value.getAsInteger(10, key == "offset" ? offset : length))
      throw FileError("its external data has the " + key + " '" + value + "'");
  }
  Bytes bytes = mapExternalData(source, location);
  // Some writers give a length of 0 to mean that it follows from the shape.
  if (length == 0)
    length = needed;
  uint64_t size = bytes.data.size();
  if (offset > size || length > size - offset)
    throw FileError("the external data file '" + location +
                    "' is too short: it has " + Twine(size) + " bytes, but " +
                    Twine(length) + " are needed at offset " + Twine(offset));
  bytes.data = bytes.data.slice(offset, length);
  return bytes;
}

/// Keeps the low `width` bytes of each entry of a typed field.
template <class T>
static Bytes readEntries(const google::protobuf::RepeatedField<T> &entries,
                         size_t width) {
  return Bytes::create(entries.size() * width, [&](MutableArrayRef<char> out) {
    for (auto [i, entry] : llvm::enumerate(entries))
      std::memcpy(&out[i * width], &entry, width);
  });
}

static Bytes numberStrings(const onnx::TensorProto &tensor,
                           StringTable &table) {
  google::protobuf::RepeatedField<uint32_t> numbers;
  for (const std::string &text : tensor.string_data())
    numbers.Add(table.add(text));
  return readEntries(numbers, sizeof(uint32_t));
}

/// The elements as `raw_data` would hold them.
static Bytes readPacked(const onnx::TensorProto &tensor, DType type,
                        uint64_t needed,
                        const std::shared_ptr<Source> &source) {
  if (type == DType::String)
    return numberStrings(tensor, *source->strings);
  if (tensor.data_location() == onnx::TensorProto::EXTERNAL)
    return readExternal(tensor, *source, needed);
  StringRef file(source->bytes.data.data(), source->bytes.data.size());
  if (std::optional<StringRef> data = getDetachedData(tensor, file))
    return {{data->data(), data->size()}, source->bytes.owner};
  if (const std::string &raw = tensor.raw_data(); !raw.empty())
    return Bytes::create(raw.size(), [&](MutableArrayRef<char> out) {
      llvm::copy(raw, out.begin());
    });
  switch (type) {
  case DType::F32:
    return readEntries(tensor.float_data(), 4);
  case DType::F64:
    return readEntries(tensor.double_data(), 8);
  case DType::I64:
    return readEntries(tensor.int64_data(), 8);
  case DType::U32:
  case DType::U64:
    return readEntries(tensor.uint64_data(), getByteWidth(type));
  default:
    return readEntries(tensor.int32_data(), getByteWidth(type));
  }
}

/// Gives each element a byte of its own. The first is in the lowest bits.
static Bytes unpack(const Bytes &packed, DType type, int64_t count) {
  return Bytes::create(count, [&](MutableArrayRef<char> out) {
    if (type == DType::Bool) {
      llvm::transform(packed.data, out.begin(), [](char c) { return c != 0; });
      return;
    }
    unsigned bits = getBitWidth(type), mask = (1U << bits) - 1;
    unsigned sign = isSigned(type) ? 1U << (bits - 1) : 0;
    for (size_t i = 0; i < out.size(); ++i) {
      unsigned byte = static_cast<uint8_t>(packed.data[i * bits / 8]);
      unsigned value = byte >> (i * bits % 8) & mask;
      out[i] = static_cast<char>((value ^ sign) - sign);
    }
  });
}

TensorDef ingot::readTensor(const onnx::TensorProto &tensor,
                            const std::shared_ptr<Source> &source) {
  std::optional<DType> type = getDTypeFromOnnx(tensor.data_type());
  if (!type)
    throw FileError("tensors of " + getOnnxTypeName(tensor.data_type()) +
                    " are not supported");
  SmallVector<int64_t> shape(tensor.dims().begin(), tensor.dims().end());
  int64_t count = countElements(shape);
  unsigned bits = *type == DType::Bool ? 8 : getBitWidth(*type);
  uint64_t needed = llvm::divideCeil(count * bits, 8);

  Bytes packed = readPacked(tensor, *type, needed, source);
  if (packed.data.size() != needed)
    throw FileError("it has " + Twine(packed.data.size()) +
                    " bytes of data, but " + Twine(count) + " elements of " +
                    getName(*type) + " take " + Twine(needed) + " bytes");
  auto blob = std::make_shared<Blob>(
      count * getByteWidth(*type), [packed, type = *type, count] {
        return getBitWidth(type) < 8 ? unpack(packed, type, count) : packed;
      });
  return {tensor.name(), *type, shape, blob};
}

/// The row-major position of each stored element of a sparse tensor.
static std::vector<int64_t> getPositions(const TensorDef &indices,
                                         int64_t stored,
                                         ArrayRef<int64_t> shape) {
  SmallVector<int64_t> extents(shape);
  if (indices.shape == SmallVector<int64_t>{stored})
    extents = {countElements(shape)};
  else if (indices.shape != SmallVector<int64_t>{stored, std::ssize(shape)})
    throw FileError("its indices do not match its values");
  if (indices.type != DType::I64)
    throw FileError("its indices are not int64");

  Bytes bytes = indices.blob->read();
  std::vector<int64_t> positions(stored);
  int64_t next = 0;
  for (int64_t &position : positions)
    for (int64_t extent : extents) {
      uint64_t index = graph::loadBits(bytes.data, DType::I64, next++);
      if (index >= static_cast<uint64_t>(extent))
        throw FileError("one of its indices is out of range");
      position = position * extent + static_cast<int64_t>(index);
    }
  return positions;
}

TensorDef ingot::readTensor(const onnx::SparseTensorProto &tensor,
                            const std::shared_ptr<Source> &source) {
  TensorDef values = readTensor(tensor.values(), source);
  if (values.shape.size() != 1)
    throw FileError("its values are not a vector");
  SmallVector<int64_t> shape(tensor.dims().begin(), tensor.dims().end());
  int64_t width = getByteWidth(values.type),
          size = countElements(shape) * width;
  if (size > maxSparseBytes)
    throw FileError("it takes " + Twine(size) +
                    " bytes when stored densely, and "
                    "the limit for a sparse tensor is " +
                    Twine(maxSparseBytes));
  std::vector<int64_t> positions;
  if (values.shape[0] > 0)
    positions = getPositions(readTensor(tensor.indices(), source),
                             values.shape[0], shape);

  auto blob = std::make_shared<Blob>(size, [=] {
    Bytes stored = values.blob->read();
    return Bytes::create(size, [&](MutableArrayRef<char> out) {
      for (auto [i, position] : llvm::enumerate(positions))
        std::memcpy(&out[position * width], &stored.data[i * width], width);
    });
  });
  return {values.name, values.type, shape, blob};
}
