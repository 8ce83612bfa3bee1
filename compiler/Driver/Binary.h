//===- Binary.h - Building a shared or a static library ---------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_BINARY_H
#define INGOT_COMPILER_DRIVER_BINARY_H

#include "codegen/Library/Library.h"
#include "compiler/Driver/Files.h"
#include "compiler/Driver/Runtime.h"
#include "compiler/Driver/Toolchain.h"

namespace ingot {

struct BinaryOptions {
  std::string path;
  ApiOptions api;
  /// The library will run on this machine alone and has one instruction set, so
  /// all of its code can be one file, compiled by one process.
  bool singleFile = false;
  /// Where to leave the generated source; empty for nowhere.
  std::string keepDirectory;
  std::vector<std::string> linkedFiles;
  function_ref<void(StringRef)> progress;
};

/// Adds the library to `outputs`, and for Windows its import library.
Error buildBinary(const Library &library, StringRef header,
                  const BinaryOptions &options, const Runtime &runtime,
                  const Toolchain &toolchain, StagedFiles &outputs);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_BINARY_H
