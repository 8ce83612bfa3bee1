//===- Cache.cpp - Compiled parts of the runtime, kept for reuse ----------===//
//
// Beside each file is a stamp. It is the lock under which the file is built,
// then holds the file's checksum, and its time is that of the last use.
//
//===----------------------------------------------------------------------===//

#include "compiler/Driver/Cache.h"

#include "compiler/Driver/Files.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace ingot;
namespace fs = llvm::sys::fs;

static constexpr uint64_t sizeLimit = uint64_t(1) << 30;
static constexpr StringLiteral stampSuffix = ".stamp";

static std::string getUserCache() {
  if (const char *chosen = std::getenv("INGOT_CACHE_DIR"); chosen && *chosen)
    return chosen;
  SmallString<256> path;
  return llvm::sys::path::cache_directory(path) ? joinPath(path, "ingot") : "";
}

Cache::Cache(StringRef fallback) {
  for (const std::string &root : {getUserCache(), fallback.str()}) {
    directory = getAbsolutePath(joinPath(root, "runtime"));
    if (!root.empty() && !fs::create_directories(directory) &&
        fs::can_write(directory))
      return;
  }
}

static std::optional<uint64_t> getChecksum(StringRef path) {
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!buffer)
    return std::nullopt;
  return llvm::xxh3_64bits((*buffer)->getBuffer());
}

Expected<std::string>
Cache::get(StringRef key, StringRef suffix,
           function_ref<Error(StringRef path)> build) const {
  llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits(llvm::arrayRefFromStringRef(key));
  std::string path =
      joinPath(directory, llvm::formatv("{0:x-16}{1:x-16}{2}", hash.high64,
                                        hash.low64, suffix));
  std::string stampPath = path + stampSuffix.str();
  int stamp = open(stampPath.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (stamp < 0)
    return makeFileError("write", stampPath, llvm::errnoAsErrorCode());
  auto unlock = llvm::make_scope_exit([&] { close(stamp); });
  // Without locks, as on some network drives, work is only repeated.
  flock(stamp, LOCK_EX);

  uint64_t recorded;
  if (pread(stamp, &recorded, sizeof(recorded), 0) == sizeof(recorded) &&
      getChecksum(path) == recorded) {
    futimens(stamp, nullptr);
    return path;
  }

  StagedFiles staged;
  Expected<std::string> temporary = staged.add(path);
  if (!temporary)
    return temporary.takeError();
  if (Error error = build(*temporary))
    return error;
  recorded = getChecksum(*temporary).value_or(0);
  if (Error error = staged.commit())
    return error;
  if (pwrite(stamp, &recorded, sizeof(recorded), 0) != sizeof(recorded))
    return makeFileError("write", stampPath, llvm::errnoAsErrorCode());
  prune();
  return path;
}

void Cache::prune() const {
  struct Entry {
    llvm::sys::TimePoint<> used;
    uint64_t size;
    std::string path;
  };
  std::vector<Entry> entries;
  uint64_t total = 0;
  std::error_code code;
  for (fs::directory_iterator it(directory, code), end; !code && it != end;
       it.increment(code)) {
    StringRef path = it->path();
    auto status = it->status();
    if (!status || !path.consume_back(stampSuffix))
      continue;
    uint64_t size = 0;
    (void)fs::file_size(path, size);
    entries.push_back({status->getLastModificationTime(), size, path.str()});
    total += size;
  }

  llvm::sort(entries, [](auto &a, auto &b) { return a.used < b.used; });
  // Another compile may still be about to read what it looked up lately.
  auto safe = std::chrono::system_clock::now() - std::chrono::minutes(10);
  for (const Entry &entry : entries) {
    if (total <= sizeLimit || entry.used > safe)
      break;
    (void)fs::remove(entry.path);
    (void)fs::remove(entry.path + stampSuffix);
    total -= entry.size;
  }
}
