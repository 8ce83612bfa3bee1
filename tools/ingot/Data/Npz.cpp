//===- Npz.cpp - NumPy's zip archive of arrays ----------------------------===//

#include "tools/ingot/Data/Npy.h"

#include <zlib.h>

using namespace ingot;

namespace {
/// Reads little-endian fields. Past the end it gives zeros, and `ok` is false.
class FieldReader {
public:
  FieldReader(StringRef data, uint64_t offset)
      : rest(data.substr(offset)), valid(offset <= data.size()) {}

  StringRef readBytes(uint64_t count) {
    valid &= count <= rest.size();
    StringRef bytes = rest.take_front(count);
    rest = rest.substr(count);
    return bytes;
  }
  uint64_t read(unsigned width) {
    uint64_t value = 0;
    llvm::copy(readBytes(width), reinterpret_cast<char *>(&value));
    return value;
  }
  void expect(StringRef signature) {
    StringRef found = readBytes(signature.size());
    valid &= found == signature;
  }
  bool ok() const { return valid; }

private:
  StringRef rest;
  bool valid;
};

struct Member {
  StringRef name;
  uint64_t method, checksum, storedSize, size, offset;
};
} // namespace

/// A 32-bit field with this value has its real one in a zip64 record.
static constexpr uint64_t escape = 0xffffffff;

static void readZip64Sizes(StringRef extras, Member &member) {
  for (FieldReader reader(extras, 0); reader.ok();) {
    uint64_t id = reader.read(2);
    FieldReader record(reader.readBytes(reader.read(2)), 0);
    for (uint64_t *field : {&member.size, &member.storedSize, &member.offset})
      if (id == 1 && *field == escape)
        *field = record.read(8);
  }
}

static std::optional<std::vector<Member>> readDirectory(StringRef archive) {
  size_t end = archive.rfind("PK\5\6");
  FieldReader trailer(archive, end);
  trailer.readBytes(10);
  uint64_t count = trailer.read(2);
  trailer.readBytes(4);
  uint64_t start = trailer.read(4);
  if (start == escape || count == 0xffff) {
    trailer = FieldReader(archive, archive.take_front(end).rfind("PK\6\6"));
    trailer.readBytes(32);
    count = trailer.read(8);
    trailer.readBytes(8);
    start = trailer.read(8);
  }

  std::vector<Member> members;
  FieldReader reader(archive, start);
  while (trailer.ok() && reader.ok() && members.size() < count) {
    Member &member = members.emplace_back();
    reader.expect("PK\1\2");
    reader.readBytes(6);
    member.method = reader.read(2);
    reader.readBytes(4);
    member.checksum = reader.read(4);
    member.storedSize = reader.read(4);
    member.size = reader.read(4);
    uint64_t nameSize = reader.read(2);
    uint64_t extrasSize = reader.read(2);
    uint64_t commentSize = reader.read(2);
    reader.readBytes(8);
    member.offset = reader.read(4);
    member.name = reader.readBytes(nameSize);
    readZip64Sizes(reader.readBytes(extrasSize), member);
    reader.readBytes(commentSize);
  }
  if (!trailer.ok() || !reader.ok())
    return std::nullopt;
  return members;
}

/// Grows with the data, so that a false size in the directory costs nothing.
static std::string inflateUpTo(StringRef compressed, uint64_t limit) {
  std::string result;
  z_stream stream = {};
  int status = inflateInit2(&stream, -MAX_WBITS);
  while (status == Z_OK && result.size() < limit) {
    char buffer[1 << 16];
    StringRef input = compressed.substr(stream.total_in, 1 << 30);
    stream.next_in = const_cast<Bytef *>(input.bytes_begin());
    stream.avail_in = input.size();
    stream.next_out = reinterpret_cast<Bytef *>(buffer);
    stream.avail_out = sizeof(buffer);
    status = inflate(&stream, Z_NO_FLUSH);
    result.append(buffer, sizeof(buffer) - stream.avail_out);
  }
  inflateEnd(&stream);
  return result;
}

static Expected<Array> readMember(StringRef archive, const Member &member) {
  FieldReader reader(archive, member.offset);
  reader.expect("PK\3\4");
  reader.readBytes(22);
  uint64_t nameSize = reader.read(2);
  reader.readBytes(nameSize + reader.read(2));
  StringRef contents = reader.readBytes(member.storedSize);

  std::string inflated;
  if (member.method == Z_DEFLATED)
    contents = inflated = inflateUpTo(contents, member.size);
  else if (member.method != 0)
    return makeError("it is compressed by a method other than deflate");
  if (!reader.ok() || contents.size() != member.size ||
      crc32_z(0, contents.bytes_begin(), contents.size()) != member.checksum)
    return makeError("it is damaged");
  return parseNpy(contents);
}

Expected<std::vector<PortData>> ingot::parseNpz(StringRef contents) {
  std::optional<std::vector<Member>> members = readDirectory(contents);
  if (!members)
    return makeError("it is truncated, or is not a zip archive");
  std::vector<PortData> arrays;
  for (const Member &member : *members) {
    StringRef name = member.name;
    name.consume_back(".npy");
    Expected<Array> array = readMember(contents, member);
    if (!array)
      return makeError("array '" + name +
                       "': " + llvm::toString(array.takeError()));
    arrays.push_back({name.str(), INGOT_TENSOR, {std::move(*array)}});
  }
  return arrays;
}
