//===- Npy.cpp - NumPy's file for one array -------------------------------===//

#include "tools/ingot/Data/Npy.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/EndianStream.h"

using namespace ingot;

static constexpr StringLiteral magic = "\x93NUMPY";

static constexpr std::pair<StringLiteral, DType> typeCodes[] = {
    {"f2", DType::F16}, {"f4", DType::F32}, {"f8", DType::F64},
    {"i1", DType::I8},  {"i2", DType::I16}, {"i4", DType::I32},
    {"i8", DType::I64}, {"u1", DType::U8},  {"u2", DType::U16},
    {"u4", DType::U32}, {"u8", DType::U64}, {"b1", DType::Bool}};

/// The text from a key's value to the end of the header's Python dictionary.
static StringRef findEntry(StringRef header, StringRef key) {
  return header.split(key).second.split(':').second.ltrim();
}

static Error parseType(StringRef code, Array &array) {
  StringRef bare = code.ltrim("<>|=");
  array.untyped = bare == "V1" || bare == "f1" || bare == "V2";
  if (array.untyped)
    bare = bare.back() == '1' ? "u1" : "u2";
  for (auto [known, type] : typeCodes) {
    if (bare == known) {
      array.type = type;
      return Error::success();
    }
  }
  if (bare == "O")
    return makeError("it holds Python objects; save strings with astype(str)");
  return makeError("its elements are not numbers of a supported type (NumPy's "
                   "type is '" +
                   code + "')");
}

static bool parseShape(StringRef text, std::vector<int64_t> &shape) {
  if (!text.consume_front("(") || !text.contains(')'))
    return false;
  StringRef sizes = text.split(')').first.rtrim(", ");
  return sizes.empty() ||
         llvm::all_of(llvm::split(sizes, ','), [&](StringRef size) {
           return !size.trim(" L").getAsInteger(10, shape.emplace_back());
         });
}

/// The last `innerAxes` belong to one element.
static void reorderFromFortran(Array &array, size_t innerAxes) {
  ArrayRef<int64_t> shape = ArrayRef(array.shape).drop_back(innerAxes);
  size_t width =
      getByteWidth(array.type) *
      ShapedType::getNumElements(ArrayRef(array.shape).take_back(innerAxes));
  std::vector<char> reordered(array.bytes.size());
  for (size_t to = 0; to * width < reordered.size(); ++to) {
    size_t from = 0, rest = to;
    for (int64_t size : llvm::reverse(shape)) {
      from = from * size + rest % size;
      rest /= size;
    }
    std::memcpy(&reordered[to * width], &array.bytes[from * width], width);
  }
  array.bytes = std::move(reordered);
}

/// Takes elements of type uint32 whose last axis holds each string's
/// characters, with zeros after them.
static Error decodeStrings(Array &array) {
  std::vector<llvm::UTF32> all(array.size());
  llvm::copy(array.bytes, reinterpret_cast<char *>(all.data()));
  size_t room = array.shape.back();
  for (ArrayRef<llvm::UTF32> rest = all; !rest.empty();
       rest = rest.drop_front(room)) {
    ArrayRef<llvm::UTF32> characters = rest.take_front(room);
    while (!characters.empty() && characters.back() == 0)
      characters = characters.drop_back();
    if (!llvm::convertUTF32ToUTF8String(characters,
                                        array.strings.emplace_back()))
      return makeError("it holds text that is not Unicode");
  }
  array.type = DType::String;
  array.shape.pop_back();
  array.bytes.clear();
  return Error::success();
}

Expected<Array> ingot::parseNpy(StringRef contents) {
  if (!contents.starts_with(magic))
    return makeError("it is not a NumPy array");
  llvm::DataExtractor reader(contents, /*IsLittleEndian=*/true, 8);
  llvm::DataExtractor::Cursor cursor(magic.size());
  unsigned version = reader.getU8(cursor);
  reader.skip(cursor, 1);
  uint32_t length =
      version == 1 ? reader.getU16(cursor) : reader.getU32(cursor);
  StringRef header = reader.getBytes(cursor, length);
  if (llvm::errorToBool(cursor.takeError()))
    return makeError("it is truncated within its header");

  Array array;
  StringRef code = findEntry(header, "descr").ltrim("'\"");
  code = code.substr(0, code.find_first_of("'\""));
  int64_t characters = 0;
  bool isText = code.ltrim("<>|=").starts_with("U") &&
                !code.split('U').second.getAsInteger(10, characters) &&
                characters > 0;
  if (Error error = parseType(isText ? "u4" : code, array))
    return error;
  bool hasShape = parseShape(findEntry(header, "shape"), array.shape);
  if (isText)
    array.shape.push_back(characters);
  std::optional<size_t> bytes = getByteCount(array.type, array.shape);
  if (!hasShape || !bytes)
    return makeError("its header has no valid shape");
  StringRef data = contents.drop_front(cursor.tell());
  if (data.size() < *bytes)
    return makeError("it is truncated: " + array.describe() + " needs " +
                     Twine(*bytes) + " bytes, but it has " +
                     Twine(data.size()));

  array.bytes.assign(data.begin(), data.begin() + *bytes);
  int width = int(getByteWidth(array.type));
  if (code.starts_with(">"))
    for (auto it = array.bytes.begin(); it != array.bytes.end(); it += width)
      std::reverse(it, it + width);
  if (array.type == DType::Bool)
    for (char &byte : array.bytes)
      byte = char(byte != 0);
  if (findEntry(header, "fortran_order").starts_with("True"))
    reorderFromFortran(array, isText ? 1 : 0);
  if (isText)
    if (Error error = decodeStrings(array))
      return error;
  return array;
}

static std::string getTypeCode(DType type) {
  if (isInteger(type) && getBitWidth(type) < 8)
    type = isSigned(type) ? DType::I8 : DType::U8;
  for (auto [code, known] : typeCodes)
    if (known == type)
      return (getByteWidth(type) == 1 ? "|" : "<") + code.str();
  return "|V" + std::to_string(getByteWidth(type));
}

/// Gives the type's code, and the strings in NumPy's form.
static std::string encodeStrings(ArrayRef<std::string> strings,
                                 std::vector<char> &bytes) {
  std::vector<std::vector<llvm::UTF32>> texts;
  size_t room = 1;
  for (StringRef text : strings) {
    std::vector<llvm::UTF32> &characters = texts.emplace_back(text.size());
    const llvm::UTF8 *from = text.bytes_begin();
    llvm::UTF32 *to = characters.data();
    llvm::ConvertUTF8toUTF32(&from, text.bytes_end(), &to, to + text.size(),
                             llvm::lenientConversion);
    characters.resize(to - characters.data());
    room = std::max(room, characters.size());
  }
  for (std::vector<llvm::UTF32> &characters : texts) {
    characters.resize(room);
    llvm::append_range(bytes,
                       ArrayRef(reinterpret_cast<char *>(characters.data()),
                                room * sizeof(llvm::UTF32)));
  }
  return "<U" + std::to_string(room);
}

void ingot::writeNpy(const Array &array, raw_ostream &os) {
  std::vector<char> text;
  std::string code = array.type == DType::String
                         ? encodeStrings(array.strings, text)
                         : getTypeCode(array.type);
  std::string header =
      "{'descr': '" + code + "', 'fortran_order': False, 'shape': (";
  for (int64_t size : array.shape)
    header += std::to_string(size) + ",";
  header += ")}";
  // The data starts at a multiple of 64, after a newline.
  size_t preamble = magic.size() + 4;
  header.resize(llvm::alignTo(preamble + header.size() + 1, 64) - preamble,
                ' ');
  header.back() = '\n';

  os << magic << '\1' << '\0';
  llvm::support::endian::write<uint16_t>(os, header.size(),
                                         llvm::endianness::little);
  os << header;
  os.write(array.bytes.data(), array.bytes.size());
  os.write(text.data(), text.size());
}
