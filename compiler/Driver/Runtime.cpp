//===- Runtime.cpp - The source files that ship inside models -------------===//

#include "compiler/Driver/Runtime.h"

#include "codegen/Library/CText.h"
#include "compiler/Driver/Files.h"
#include "compiler/Driver/Installation.h"
#include "llvm/ADT/DenseSet.h"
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

std::string ingot::getRuntimeNamespace(StringRef architecture) {
  return toCWord(("ingot_rt " + getVersion() + " " + architecture).str());
}

Expected<Runtime> Runtime::load(bool bareMetal) {
  Runtime runtime;
  std::string root = joinPath(getDataDirectory(), "runtime");
  if (bareMetal)
    runtime.includeFlags.push_back("-I" + joinPath(root, "firmware"));
  runtime.includeFlags.push_back("-I" + root);
  std::error_code code;
  for (fs::recursive_directory_iterator it(root, code), end; !code && it != end;
       it.increment(code)) {
    StringRef path = it->path();
    if (!path.ends_with(".h") && !path.ends_with(".cpp"))
      continue;
    StringRef name = path.drop_front(root.size() + 1);
    bool isFirmware = name.consume_front("firmware/");
    if (bareMetal ? name == "core/parallel.cpp" ||
                        (!isFirmware && runtime.files.contains(name))
                  : isFirmware)
      continue;
    Expected<std::string> text = readFile(path);
    if (!text)
      return text.takeError();
    runtime.files[name.str()] = {path.str(), *text, findIncludes(*text)};
  }
  if (code)
    return makeFileError("read Ingot's runtime in", root, code);
  // The headers that the compiler shares name each other without their folder.
  for (auto &[name, file] : runtime.files)
    for (std::string &included : file.includes)
      if (std::string sibling =
              joinPath(StringRef(name).rsplit('/').first, included);
          runtime.files.contains(sibling))
        included = sibling;
  for (StringRef file : {"api/abi.h", "api/wrapper.h", kernelsHeader.data()})
    if (!runtime.files.contains(file))
      return makeError("'" + joinPath(root, file) +
                       "' is missing; install Ingot again");
  return runtime;
}

StringRef Runtime::getText(StringRef file) const {
  return files.at(file.str()).text;
}

void Runtime::addClosure(const std::string &file, FileSet &set) const {
  auto found = files.find(file);
  if (found == files.end() || !set.insert(file).second)
    return;
  for (const std::string &included : found->second.includes)
    addClosure(included, set);
}

Runtime::FileSet Runtime::getClosure(StringRef file) const {
  FileSet closure;
  addClosure(file.str(), closure);
  return closure;
}

Runtime::FileSet Runtime::getIncludedBy(StringRef text) const {
  FileSet closure;
  // Names with a folder, as a model's own header could be called anything.
  for (const std::string &file : findIncludes(text))
    if (StringRef(file).contains('/'))
      addClosure(file, closure);
  return closure;
}

std::string Runtime::getFingerprint(StringRef file) const {
  std::string fingerprint = file.str();
  for (const std::string &part : getClosure(file))
    fingerprint += " " + llvm::utohexstr(llvm::xxh3_64bits(getText(part)));
  return fingerprint;
}

static bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

static llvm::DenseSet<StringRef> findWords(StringRef text) {
  llvm::DenseSet<StringRef> words;
  while (!(text = text.drop_until(isWordCharacter)).empty()) {
    StringRef word = text.take_while(isWordCharacter);
    words.insert(word);
    text = text.drop_front(word.size());
  }
  return words;
}

/// Looks at the word before the first parenthesis of each unindented line.
static bool declaresAny(StringRef header,
                        const llvm::DenseSet<StringRef> &names) {
  return llvm::any_of(llvm::split(header, '\n'), [&](StringRef line) {
    if (line.empty() || !llvm::isAlpha(line.front()) || !line.contains('('))
      return false;
    StringRef head = line.split('(').first;
    size_t start = head.size();
    while (start > 0 && isWordCharacter(head[start - 1]))
      --start;
    return names.contains(head.drop_front(start));
  });
}

Runtime::FileSet Runtime::getNeededSources(StringRef api,
                                           StringRef kernels) const {
  FileSet used = getIncludedBy(api);
  llvm::DenseSet<StringRef> words = findWords(kernels);
  for (const std::string &header : getClosure(kernelsHeader))
    if (header != kernelsHeader && declaresAny(getText(header), words))
      addClosure(header, used);

  FileSet sources;
  for (bool grew = true; grew;) {
    grew = false;
    for (const auto &[name, file] : files) {
      if (!StringRef(name).ends_with(".cpp") || sources.contains(name) ||
          file.includes.empty() || !used.contains(file.includes.front()))
        continue;
      sources.insert(name);
      addClosure(name, used);
      grew = true;
    }
  }
  return sources;
}

bool Runtime::isPerInstructionSet(StringRef file) {
  return !file.starts_with("core/") && !file.starts_with("api/");
}
