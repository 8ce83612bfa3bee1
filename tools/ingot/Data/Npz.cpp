//===- Npz.cpp - NumPy's zip archive of arrays ----------------------------===//

#include "tools/ingot/Data/Npy.h"

#include <zip.h>

using namespace ingot;

/// Grows with the data, so that a false size in the directory costs nothing.
static Expected<Array> readMember(zip_t *archive, zip_uint64_t index) {
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
      zip_fopen_index(archive, index, 0), zip_fclose);
  if (!member)
    return makeError(zip_strerror(archive));
  std::string contents;
  char buffer[1 << 16];
  while (zip_int64_t count = zip_fread(member.get(), buffer, sizeof(buffer))) {
    if (count < 0)
      return makeError(Twine("it is damaged: ") +
                       zip_file_strerror(member.get()));
    contents.append(buffer, count);
  }
  return parseNpy(contents);
}

Expected<std::vector<PortData>> ingot::parseNpz(StringRef contents) {
  zip_source_t *source =
      zip_source_buffer_create(contents.data(), contents.size(), 0, nullptr);
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (!archive)
    zip_source_free(source);
  if (!archive || contents.empty())
    return makeError("it is truncated, or is not a zip archive");
  std::vector<PortData> arrays;
  for (zip_int64_t i : llvm::seq(zip_get_num_entries(archive.get(), 0))) {
    StringRef name = zip_get_name(archive.get(), i, 0);
    name.consume_back(".npy");
    Expected<Array> array = readMember(archive.get(), i);
    if (!array)
      return makeError("array '" + name +
                       "': " + llvm::toString(array.takeError()));
    arrays.push_back({name.str(), INGOT_TENSOR, {std::move(*array)}});
  }
  return arrays;
}
