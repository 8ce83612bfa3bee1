//===- Files.h - Writing files whole or not at all --------------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_FILES_H
#define INGOT_COMPILER_DRIVER_FILES_H

#include "compiler/Driver/Process.h"
#include "llvm/Support/raw_ostream.h"

namespace ingot {

std::string joinPath(StringRef directory, const Twine &name);
std::string getAbsolutePath(StringRef path);

Expected<std::string> readFile(StringRef path);
Error writeFile(StringRef path,
                function_ref<void(llvm::raw_fd_ostream &)> write);
Error writeFile(StringRef path, StringRef text);

/// Fails if `path` is a file that Ingot did not write, as those that it writes
/// have `mark` in their first line. For a name that the user did not give.
Error checkReplaceable(StringRef path, StringRef mark);

/// A new folder for temporary files, removed with all that it holds.
class ScratchDirectory {
public:
  ScratchDirectory() = default;
  ~ScratchDirectory();

  Error create();
  std::string getPath(const Twine &name) const { return joinPath(path, name); }

private:
  DeferredInterrupts interrupts;
  std::string path;
};

/// Outputs that are written under temporary names, and then all renamed. Unless
/// they are committed, nothing is left of them or of the folders made for them.
class StagedFiles {
public:
  /// Refuses to replace any of `inputs`.
  explicit StagedFiles(std::vector<std::string> inputs = {})
      : inputs(std::move(inputs)) {}
  ~StagedFiles();

  /// Gives the temporary path, which does not exist yet, of a new output.
  Expected<std::string> add(StringRef path);
  Error write(StringRef path, function_ref<void(llvm::raw_fd_ostream &)> write);
  Error write(StringRef path, StringRef text);

  /// Removes a file of an earlier run when the others are committed.
  Error remove(StringRef path);

  Error commit();

  /// The outputs, in the order in which they were added.
  std::vector<std::string> getPaths() const;

private:
  struct File {
    std::string path, temporary;
  };

  Error checkNotInput(StringRef verb, StringRef path) const;
  Error createFolder(StringRef path);

  DeferredInterrupts interrupts;
  std::vector<std::string> inputs, newFolders, obsolete;
  std::vector<File> files;
  bool committed = false;
};

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_FILES_H
