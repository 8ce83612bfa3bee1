//===- Compile.h - From an ONNX file to a library ---------------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_COMPILE_H
#define INGOT_COMPILER_DRIVER_COMPILE_H

#include "compiler/Driver/Emit.h"
#include "compiler/Import/Import.h"

namespace ingot {

/// What `--print-ir-after` takes.
inline constexpr const char *stageNames[] = {"import", "optimize", "schedule",
                                             "lower"};

struct CompileOptions {
  std::string model;
  /// Empty to take it from the output's name.
  std::string name;
  std::string triple, cpu;
  /// No instruction set has a higher number, unless this is 0.
  int32_t maxIsa = 0;
  ImportOptions import;
  EmitOptions emit;
  /// `--precision` and `--weights-type`; empty for the defaults.
  std::string precision, weightsType;
  /// The most bytes of workspace.
  std::optional<uint64_t> maxRam;
  bool warningsAreErrors = false;
  /// Builds the slow reference that tests compare with.
  bool unoptimized = false;
  std::vector<std::string> printAfter;
  /// Hears of each step as it starts, and of an empty one before IR is printed.
  std::function<void(StringRef)> progress = [](StringRef) {};
};

struct CompileResult {
  /// The library, or for source the header, comes first.
  std::vector<std::string> outputs;
  int64_t weightBytes = 0;
  /// At one thread; empty unless every dimension is bounded.
  std::optional<int64_t> workspaceBytes;
};

/// Prints the model's own errors and warnings as it goes.
Expected<CompileResult> compileModel(const CompileOptions &options);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_COMPILE_H
