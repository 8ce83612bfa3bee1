//===- Toolchain.h - The C++ compiler and its flags -------------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_TOOLCHAIN_H
#define INGOT_COMPILER_DRIVER_TOOLCHAIN_H

#include "compiler/Driver/Compiler.h"

namespace ingot {

struct ToolchainOptions {
  /// `--cxx` and `--sysroot`; empty for the default.
  std::string compiler, sysroot;
  /// `--cxxflags`, for compiling and linking.
  std::vector<std::string> flags;
};

class Toolchain {
public:
  static Expected<Toolchain> find(const ToolchainOptions &options,
                                  const Target &target);

  /// Lacks only the input and the output. `set` is null for code that all
  /// instruction sets share.
  Command getCompileCommand(const InstructionSet *set) const;
  /// The same for a file of `--link`, which may include `ingot.h`.
  Command getLinkedFileCommand(StringRef path) const;
  Command getLinkCommand(ArrayRef<std::string> objects, StringRef output,
                         StringRef libraryName) const;
  /// Runs such a command, which writes `path`.
  Error link(const Command &command, StringRef path) const;
  Expected<Command> getArchiveCommand(ArrayRef<std::string> objects,
                                      StringRef output) const;

  /// Adds what else a build reads: a compiler that is not Ingot's own, and the
  /// headers of `linkedFiles`.
  Error addInputs(ArrayRef<std::string> linkedFiles,
                  std::vector<std::string> &inputs) const;

  /// Changes when the compiler or Highway does.
  std::string getFingerprint() const;
  bool isClang() const { return compiler.isClang; }
  /// What to install if a build for another machine fails; else empty.
  StringRef getCrossCompilingHint() const { return compiler.hint; }

private:
  void addCommonFlags(Command &command, bool isC) const;
  void addElfFlags(Command &command, StringRef libraryName) const;

  Compiler compiler;
  std::vector<std::string> flags;
  Target target;
};

inline bool isObjectFile(StringRef path) {
  return path.ends_with(".o") || path.ends_with(".obj");
}

/// What the runtime and generated code are compiled with, by any compiler.
ArrayRef<const char *> getLanguageFlags();

/// The macros, with their values, that fit the runtime to a target.
std::vector<std::pair<std::string, std::string>>
getDefinitions(const Target &target);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_TOOLCHAIN_H
