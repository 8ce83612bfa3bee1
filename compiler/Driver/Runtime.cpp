//===- Runtime.cpp - The source files that ship inside models -------------===//

#include "compiler/Driver/Runtime.h"

#include "compiler/Driver/Files.h"
#include "compiler/Driver/Installation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

using namespace ingot;
namespace fs = llvm::sys::fs;

std::vector<std::string> ingot::findIncludes(StringRef text) {
  std::vector<std::string> names;
  for (StringRef line : llvm::split(text, '\n')) {
    if (!line.consume_front("#include "))
      continue;
    if (line.consume_front("\"") || line.consume_front("<"))
      names.push_back(line.substr(0, line.find_first_of("\">")).str());
  }
  return names;
}

std::string Runtime::getPath(StringRef file) {
  return joinPath(getDataDirectory(), "include/" + runtimeFolder + "/" + file);
}

Expected<Runtime> Runtime::load(const Target &target) {
  Runtime runtime;
  std::string root = getPath(""), prefix = runtimeFolder.str() + "/";
  std::error_code code;
  for (fs::recursive_directory_iterator it(root, code), end; !code && it != end;
       it.increment(code)) {
    StringRef name = StringRef(it->path()).drop_front(root.size());
    if (fs::is_directory(it->path()) ||
        (name.contains("/vector/") && !target.has(rt::Capability::Vectors)))
      continue;
    File &file = runtime.files[name.str()];
    if (Error error = readFile(it->path()).moveInto(file.text))
      return error;
    for (StringRef included : findIncludes(file.text))
      if (included.consume_front(prefix))
        file.includes.push_back(included.str());
  }
  if (code)
    return makeFileError("read Ingot's runtime in", root, code);
  for (StringRef file :
       {"api/abi.h", "api/wrapper.h", "api/state_wrapper.h", "web/loader.mjs",
        "web/loader.d.mts", kernelsHeader.data()})
    if (!runtime.files.contains(file))
      return makeError("'" + getPath(file) +
                       "' is missing; install Ingot again");
  return runtime;
}

void Runtime::addClosure(const std::string &file, FileSet &set) const {
  auto found = files.find(file);
  if (found == files.end() || !set.insert(file).second)
    return;
  for (const std::string &included : found->second.includes)
    addClosure(included, set);
}

Runtime::FileSet Runtime::getClosure(ArrayRef<std::string> roots) const {
  FileSet closure;
  for (const std::string &root : roots)
    addClosure(root, closure);
  return closure;
}

std::string Runtime::getFingerprint(StringRef file) const {
  std::string fingerprint = file.str();
  for (const std::string &part : getClosure(file.str()))
    fingerprint += " " + llvm::utohexstr(llvm::xxh3_64bits(getText(part)));
  return fingerprint;
}

Runtime::FileSet Runtime::getNeededFiles(const Library &library) const {
  FileSet needed = getClosure(getApiHeaders(library));
  needed.merge(getClosure(getKernelHeaders(library)));
  for (size_t count = 0; std::exchange(count, needed.size()) != needed.size();)
    for (const auto &[name, file] : files)
      if (isSource(name) && !file.includes.empty() &&
          needed.contains(file.includes.front()))
        addClosure(name, needed);
  return needed;
}

bool Runtime::isPerInstructionSet(StringRef file) {
  return !file.starts_with("core/") && !file.starts_with("api/");
}
