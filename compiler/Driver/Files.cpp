//===- Files.cpp - Writing files whole or not at all ----------------------===//

#include "compiler/Driver/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace ingot;
namespace fs = llvm::sys::fs;

std::string ingot::joinPath(StringRef directory, const Twine &name) {
  SmallString<256> path(directory);
  llvm::sys::path::append(path, name);
  return path.str().str();
}

std::string ingot::getAbsolutePath(StringRef path) {
  SmallString<256> absolute(path);
  if (fs::make_absolute(absolute))
    return path.str();
  llvm::sys::path::remove_dots(absolute);
  return absolute.str().str();
}

Expected<std::string> ingot::readFile(StringRef path) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return makeFileError("read", path, buffer.getError());
  return (*buffer)->getBuffer().str();
}

static std::error_code
tryToWrite(StringRef path, function_ref<void(llvm::raw_fd_ostream &)> write) {
  std::error_code code;
  llvm::raw_fd_ostream os(getAbsolutePath(path), code);
  if (code)
    return code;
  write(os);
  os.close();
  code = os.error();
  os.clear_error();
  return code;
}

Error ingot::writeFile(StringRef path,
                       function_ref<void(llvm::raw_fd_ostream &)> write) {
  if (std::error_code code = tryToWrite(path, write))
    return makeFileError("write", path, code);
  return Error::success();
}

Error ingot::writeFile(StringRef path, StringRef text) {
  return writeFile(path, [&](raw_ostream &os) { os << text; });
}

Error ingot::checkReplaceable(StringRef path, StringRef mark) {
  if (!fs::is_regular_file(path))
    return Error::success();
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file)
    return makeFileError("read", path, file.getError());
  StringRef contents = (*file)->getBuffer();
  if (contents.empty() || contents.split('\n').first.contains(mark))
    return Error::success();
  return makeError("'" + path +
                   "' exists, and Ingot did not write it; move it, or choose "
                   "another --name");
}

Error ScratchDirectory::create() {
  SmallString<256> created;
  if (std::error_code code = fs::createUniqueDirectory("ingot", created))
    return makeFileError("create the temporary folder", created, code);
  path = getAbsolutePath(created);
  return Error::success();
}

ScratchDirectory::~ScratchDirectory() {
  if (!path.empty())
    (void)fs::remove_directories(path);
}

StagedFiles::~StagedFiles() {
  if (committed)
    return;
  for (const File &file : files)
    (void)fs::remove(file.temporary);
  // This leaves a folder in which another process has put something.
  for (const std::string &folder : llvm::reverse(newFolders))
    (void)fs::remove(folder);
}

Error StagedFiles::createFolder(StringRef path) {
  if (path.empty() || fs::is_directory(path))
    return Error::success();
  if (Error error = createFolder(llvm::sys::path::parent_path(path)))
    return error;
  std::error_code code = fs::create_directory(path, /*IgnoreExisting=*/false);
  if (!code)
    newFolders.push_back(path.str());
  else if (!fs::is_directory(path))
    return makeFileError("create the folder", path, code);
  return Error::success();
}

Error StagedFiles::checkNotInput(StringRef verb, StringRef path) const {
  for (const std::string &input : inputs)
    if (fs::equivalent(input, path))
      return makeError("cannot " + verb + " '" + path + "': it is an input");
  return Error::success();
}

Error StagedFiles::remove(StringRef path) {
  obsolete.push_back(path.str());
  return checkNotInput("remove", path);
}

Expected<std::string> StagedFiles::add(StringRef path) {
  if (fs::exists(path) && !fs::is_regular_file(path))
    return makeError("cannot write '" + path + "': it is not a regular file");
  if (Error error = checkNotInput("write", path))
    return error;
  for (const File &file : files)
    if (getAbsolutePath(file.path) == getAbsolutePath(path))
      return makeUsageError("two outputs would both be '" + path + "'");

  StringRef folder = llvm::sys::path::parent_path(path);
  if (Error error = createFolder(folder))
    return error;
  if (std::error_code code =
          fs::access(folder.empty() ? "." : folder, fs::AccessMode::Write))
    return makeFileError("write", path, code);
  SmallString<32> name;
  fs::createUniquePath(".ingot-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
  files.push_back({path.str(), getAbsolutePath(joinPath(folder, name))});
  return files.back().temporary;
}

Error StagedFiles::write(StringRef path,
                         function_ref<void(llvm::raw_fd_ostream &)> write) {
  Expected<std::string> temporary = add(path);
  if (!temporary)
    return temporary.takeError();
  if (std::error_code code = tryToWrite(*temporary, write))
    return makeFileError("write", path, code);
  return checkInterrupt();
}

Error StagedFiles::write(StringRef path, StringRef text) {
  return write(path, [&](raw_ostream &os) { os << text; });
}

Error StagedFiles::commit() {
  if (Error error = checkInterrupt())
    return error;
  for (const File &file : files)
    if (std::error_code code = fs::rename(file.temporary, file.path))
      return makeFileError("write", file.path, code);
  for (const std::string &path : obsolete)
    (void)fs::remove(path);
  committed = true;
  return Error::success();
}

std::vector<std::string> StagedFiles::getPaths() const {
  std::vector<std::string> paths;
  for (const File &file : files)
    paths.push_back(file.path);
  return paths;
}
