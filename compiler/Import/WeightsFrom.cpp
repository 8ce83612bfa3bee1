//===- WeightsFrom.cpp - Initializers from a safetensors file -------------===//

#include "compiler/Import/Learned.h"

#include "compiler/Import/Names.h"
#include "compiler/Import/Reader/Reader.h"
#include "compiler/Transform/Training.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

#include <map>

using namespace ingot;
namespace json = llvm::json;

namespace {
struct Entry {
  std::string dtype;
  std::vector<int64_t> shape, offsets;
};

bool fromJSON(const json::Value &value, Entry &entry, json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("dtype", entry.dtype) &&
         object.map("shape", entry.shape) &&
         object.map("data_offsets", entry.offsets) && entry.offsets.size() == 2;
}
} // namespace

static std::optional<DType> parseType(StringRef name) {
  return llvm::StringSwitch<std::optional<DType>>(name)
      .Case("F64", DType::F64)
      .Case("F32", DType::F32)
      .Case("F16", DType::F16)
      .Case("BF16", DType::BF16)
      .Case("I64", DType::I64)
      .Case("I32", DType::I32)
      .Case("I16", DType::I16)
      .Case("I8", DType::I8)
      .Case("U8", DType::U8)
      .Case("BOOL", DType::Bool)
      .Default(std::nullopt);
}

static std::string describe(StringRef type, ArrayRef<int64_t> shape) {
  auto sizes =
      llvm::map_range(shape, [](int64_t x) { return std::to_string(x); });
  return type.str() + " [" + llvm::join(sizes, ", ") + "]";
}

void ingot::replaceWeights(GraphDef &graph, StringRef path) {
  std::string subject = "--weights-from '" + path.str() + "' ";
  auto opened = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!opened)
    throw FileError(subject + "cannot be read: " + opened.getError().message());
  std::shared_ptr<llvm::MemoryBuffer> file = std::move(*opened);
  StringRef data = file->getBuffer();
  if (!data.substr(sizeof(uint64_t)).starts_with("{"))
    throw FileError(subject + "is not a safetensors file");
  uint64_t headerBytes = llvm::support::endian::read64le(data.data());
  data = data.drop_front(sizeof headerBytes);
  if (headerBytes > data.size())
    throw FileError(subject + "is cut short within its header");
  llvm::Expected<json::Value> header =
      json::parse(data.take_front(headerBytes));
  if (!header)
    throw FileError(subject + "has a damaged header: " +
                    llvm::toString(header.takeError()));
  data = data.drop_front(headerBytes);
  header->getAsObject()->erase("__metadata__");
  std::map<std::string, Entry> entries;
  if (json::Path::Root root; !fromJSON(*header, entries, root))
    throw FileError(subject +
                    "has a damaged header: " + llvm::toString(root.getError()));

  llvm::StringMap<TensorDef *> weights;
  std::vector<std::string> names;
  for (InitializerDef &initializer : graph.initializers)
    if (auto *tensor = std::get_if<TensorDef>(&initializer.value))
      weights[names.emplace_back(initializer.name)] = tensor;
  for (const auto &[name, entry] : entries) {
    auto [begin, end] = std::pair(entry.offsets[0], entry.offsets[1]);
    if (end > std::ssize(data))
      throw FileError(subject + "is cut short within '" + name + "'");
    TensorDef *weight = weights.lookup(name);
    if (!weight && StringRef(name).starts_with(optimizerPrefix))
      continue;
    if (!weight)
      throw FileError(subject + "has '" + name +
                      "', which is no initializer of the model" +
                      suggest(name, names));
    std::optional<DType> type = parseType(entry.dtype);
    if (!type || !llvm::equal(entry.shape, weight->shape) ||
        (type != weight->type && !(isFloat(*type) && isFloat(weight->type))))
      throw FileError(subject + "has '" + name + "' as " +
                      describe(entry.dtype, entry.shape) +
                      ", and the model as " +
                      describe(getName(weight->type), weight->shape));
    int64_t size = weight->blob->getSize() / getByteWidth(weight->type) *
                   getByteWidth(*type);
    if (begin < 0 || begin > end || end - begin != size)
      throw FileError(subject + "has a damaged header: the offsets of '" +
                      name + "' do not fit its shape");
    Bytes bytes{ArrayRef(data.data() + begin, size), file};
    weight->blob =
        convertFloats({name, *type, weight->shape,
                       std::make_shared<Blob>(size, [=] { return bytes; })},
                      weight->type);
  }
}
