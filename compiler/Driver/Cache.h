//===- Cache.h - Compiled parts of the runtime, kept for reuse --*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_CACHE_H
#define INGOT_COMPILER_DRIVER_CACHE_H

#include "compiler/Driver/Errors.h"

#include <string>

namespace ingot {

/// A folder of files named for all that went into them. Threads and processes
/// may share it. A damaged file is built again, and the least recently used go
/// when the folder passes 1 GB.
class Cache {
public:
  /// Uses `$INGOT_CACHE_DIR`, or `ingot` in the user's cache folder, or
  /// `fallback` if that cannot be written.
  explicit Cache(StringRef fallback);

  /// Gives the path of the file for `key`, after calling `build` to write it if
  /// need be.
  Expected<std::string> get(StringRef key, StringRef suffix,
                            function_ref<Error(StringRef path)> build) const;

private:
  void prune() const;

  std::string directory;
};

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_CACHE_H
