//===- Emit.h - From a printed program to files -----------------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_EMIT_H
#define INGOT_COMPILER_DRIVER_EMIT_H

#include "codegen/Library/Library.h"
#include "compiler/Driver/Toolchain.h"

namespace ingot {

enum class OutputKind : uint8_t { Shared, Static, Source };

struct EmitOptions {
  /// The library, or the folder for source.
  std::string output;
  OutputKind kind = OutputKind::Shared;
  bool externalWeights = false;
  std::string depfile;
  /// Where a library's generated source is left; empty for nowhere.
  std::string keepDirectory;
  /// `--link`: sources and objects that become part of the library.
  std::vector<std::string> linkedFiles;
  ToolchainOptions toolchain;
  /// The library is for this process to load, and is built in the quickest way.
  bool transient = false;
};

/// Writes all outputs or none, and gives their paths. `inputs` are the model's
/// files.
Expected<std::vector<std::string>>
emitLibrary(Library &library, const EmitOptions &options,
            std::vector<std::string> inputs,
            function_ref<void(StringRef)> progress);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_EMIT_H
