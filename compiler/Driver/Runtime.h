//===- Runtime.h - The source files that ship inside models -----*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_RUNTIME_H
#define INGOT_COMPILER_DRIVER_RUNTIME_H

#include "compiler/Driver/Errors.h"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace ingot {

/// The header that generated kernels include.
inline constexpr StringLiteral kernelsHeader = "generated.h";

/// The files of `runtime_support`, named by their paths within it.
class Runtime {
public:
  using FileSet = std::set<std::string>;

  /// For bare metal, each file in `firmware` has the name of its path within
  /// that folder, and takes the place of any other of that name.
  static Expected<Runtime> load(bool bareMetal);

  /// `-I` options, in order.
  ArrayRef<std::string> getIncludeFlags() const { return includeFlags; }
  StringRef getPath(StringRef file) const { return files.at(file.str()).path; }
  StringRef getText(StringRef file) const;

  /// `file` and all that it includes from the runtime, directly or not.
  FileSet getClosure(StringRef file) const;
  /// The same for the includes of a generated text.
  FileSet getIncludedBy(StringRef text) const;
  /// Changes whenever a file of the closure does.
  std::string getFingerprint(StringRef file) const;

  /// The source files that a model must be linked with. A source belongs to the
  /// header that it includes first, and is needed if that header is used: by an
  /// include or, for `kernelsHeader`'s includes, by naming one of its
  /// functions.
  FileSet getNeededSources(StringRef api, StringRef kernels) const;

  static bool isPerInstructionSet(StringRef file);

private:
  struct File {
    std::string path, text;
    std::vector<std::string> includes;
  };

  void addClosure(const std::string &file, FileSet &set) const;

  std::vector<std::string> includeFlags;
  std::map<std::string, File, std::less<>> files;
};

/// The names in the `#include` lines of a text, in quotes or angle brackets.
std::vector<std::string> findIncludes(StringRef text);

/// `ingot_rt_0_1_0_x86_64`, which replaces `ingot_rt` so that models of
/// different releases can be linked together.
std::string getRuntimeNamespace(StringRef architecture);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_RUNTIME_H
