//===- Runtime.h - The source files that ship inside models -----*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_RUNTIME_H
#define INGOT_COMPILER_DRIVER_RUNTIME_H

#include "codegen/Library/Library.h"
#include "compiler/Driver/Errors.h"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace ingot {

/// The files of `runtime_support`, named by their paths within it.
class Runtime {
public:
  using FileSet = std::set<std::string>;

  /// Leaves out the folders named `vector` if the target has no use for them.
  static Expected<Runtime> load(const Target &target);

  static std::string getPath(StringRef file);
  StringRef getText(StringRef file) const { return files.at(file.str()).text; }

  /// `roots` and all that they include from the runtime, directly or not.
  FileSet getClosure(ArrayRef<std::string> roots) const;
  /// Changes whenever a file of the closure does.
  std::string getFingerprint(StringRef file) const;

  /// The files that a library is built from. A source belongs to the header
  /// that it includes first, and is needed if that is.
  FileSet getNeededFiles(const Library &library) const;

  static bool isSource(StringRef file) { return file.ends_with(".cpp"); }
  static bool isPerInstructionSet(StringRef file);

private:
  struct File {
    std::string text;
    std::vector<std::string> includes;
  };

  void addClosure(const std::string &file, FileSet &set) const;

  std::map<std::string, File, std::less<>> files;
};

/// The names in the `#include` lines of a text, in quotes or angle brackets.
std::vector<std::string> findIncludes(StringRef text);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_RUNTIME_H
