//===- Compiler.h - Finding a C++ compiler for a target ---------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_COMPILER_H
#define INGOT_COMPILER_DRIVER_COMPILER_H

#include "codegen/Target.h"
#include "compiler/Driver/Process.h"

namespace ingot {

/// The words that start a compiler, and point it to a target and its C library.
struct Compiler {
  std::string path;
  /// For Ingot's source, which needs no C++ library, and for the user's.
  Command compile, compileLinked;
  Command link;
  /// Makes a link much quicker, or else fail. May be empty.
  std::string linkShortcut;
  /// Empty if there is no archiver.
  Command archive;
  bool isClang = true;
  /// Whether it came with Ingot.
  bool isOwn = false;
  /// What to install if a build fails; may be empty.
  std::string hint;
};

/// Takes the first there is of `chosen`, Ingot's own compilers, `$CXX`, and one
/// on the PATH. `chosen` and `sysroot` may be empty.
Expected<Compiler> findCompiler(StringRef chosen, StringRef sysroot,
                                const Target &target);

/// The clang inside zig, with the C library that zig has for the target.
Expected<Compiler> getZigCompiler(const std::string &zig, const Target &target);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_COMPILER_H
