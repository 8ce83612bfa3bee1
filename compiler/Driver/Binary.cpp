//===- Binary.cpp - Building a shared or a static library -----------------===//

#include "compiler/Driver/Binary.h"

#include "codegen/Library/Weights.h"
#include "compiler/Driver/Cache.h"
#include "compiler/Driver/Installation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace ingot;

namespace {
class BinaryBuilder {
public:
  BinaryBuilder(const Library &library, const BinaryOptions &options,
                const Runtime &runtime, const Toolchain &toolchain,
                const ScratchDirectory &scratch)
      : library(library), options(options), runtime(runtime),
        toolchain(toolchain), scratch(scratch),
        cache(scratch.getPath("cache")) {}

  Error compileAll(StringRef header);
  Error link(StagedFiles &outputs);

private:
  bool wantsHugePages() const;
  std::string getSourcePath(StringRef suffix) const;
  Error compile(const InstructionSet *set, ArrayRef<std::string> arguments,
                StringRef output) const;
  Expected<std::string> getCached(const InstructionSet *set, StringRef file,
                                  bool precompile) const;
  Expected<std::string> compileGenerated(const InstructionSet *set,
                                         StringRef suffix) const;
  Expected<std::string> compileLinked(StringRef path, size_t index) const;
  Error checkKeptFiles() const;
  Error writeWeightBytes() const;
  void addObject(std::function<Expected<std::string>()> build);

  const Library &library;
  const BinaryOptions &options;
  const Runtime &runtime;
  const Toolchain &toolchain;
  const ScratchDirectory &scratch;
  Cache cache;
  std::vector<std::function<Error()>> jobs;
  std::vector<std::string> objects;
};
} // namespace

std::string BinaryBuilder::getSourcePath(StringRef suffix) const {
  if (options.keepDirectory.empty())
    return scratch.getPath(library.name + suffix);
  return getAbsolutePath(
      joinPath(options.keepDirectory, library.name + suffix));
}

Error BinaryBuilder::compile(const InstructionSet *set,
                             ArrayRef<std::string> arguments,
                             StringRef output) const {
  Command command = toolchain.getCompileCommand(set);
  llvm::append_values(command, "-c", "-o", output.str());
  llvm::append_range(command, arguments);
  return runToWrite(command, output);
}

Expected<std::string> BinaryBuilder::getCached(const InstructionSet *set,
                                               StringRef file,
                                               bool precompile) const {
  std::string source = Runtime::getPath(file);
  std::string key = llvm::join(toolchain.getCompileCommand(set), "\n") +
                    toolchain.getFingerprint() + runtime.getFingerprint(file);
  if (!precompile)
    return cache.get(key, ".o", [&](StringRef path) {
      return compile(set, {source}, path);
    });
  // A precompiled header refers to its files by their paths.
  return cache.get(key + source, ".pch", [&](StringRef path) {
    return compile(set,
                   {"-fpch-instantiate-templates", "-Xclang",
                    "-fno-pch-timestamp", "-x", "c++-header", source},
                   path);
  });
}

Expected<std::string> BinaryBuilder::compileGenerated(const InstructionSet *set,
                                                      StringRef suffix) const {
  std::string source = getSourcePath((suffix + ".cpp").str());
  std::string object = scratch.getPath(library.name + suffix +
                                       (set ? "_" + set->name : "") + ".o");
  if (set && toolchain.isClang()) {
    Expected<std::string> header = getCached(set, kernelsHeader, true);
    if (!header)
      return header.takeError();
    Error error = compile(set, {"-include-pch", *header, source}, object);
    if (!error)
      return object;
    // It goes stale when a system header changes.
    std::string message = llvm::toString(std::move(error));
    if (!StringRef(message).contains("precompiled"))
      return makeError(message);
    (void)llvm::sys::fs::remove(*header);
  }
  if (Error error = compile(set, {source}, object))
    return error;
  return object;
}

Expected<std::string> BinaryBuilder::compileLinked(StringRef path,
                                                   size_t index) const {
  std::string source = getAbsolutePath(path);
  if (isObjectFile(path))
    return source;
  std::string object = scratch.getPath("linked_" + Twine(index) + ".o");
  Command command = toolchain.getLinkedFileCommand(path);
  llvm::append_values(command, "-c", "-o", object, source);
  if (Error error = runToWrite(command, object))
    return error;
  return object;
}

Error BinaryBuilder::checkKeptFiles() const {
  for (auto [suffix, mark] :
       {std::pair(".h", headerMark), std::pair("_api.cpp", sourceMark),
        std::pair("_kernels.cpp", sourceMark)})
    if (Error error = checkReplaceable(getSourcePath(suffix), mark))
      return error;
  // Raw weights bear no mark, but never stand alone.
  return llvm::sys::fs::exists(getSourcePath("_kernels.cpp"))
             ? Error::success()
             : checkReplaceable(getSourcePath("_weights.bin"), sourceMark);
}

Error BinaryBuilder::writeWeightBytes() const {
  return writeFile(getSourcePath("_weights.bin"),
                   [&](raw_ostream &os) { writeWeights(library.program, os); });
}

void BinaryBuilder::addObject(std::function<Expected<std::string>()> build) {
  jobs.push_back([this, build = std::move(build), index = objects.size()] {
    return build().moveInto(objects[index]);
  });
  objects.emplace_back();
}

/// Linux can keep a file in huge pages, and then maps it with a fraction of the
/// page faults, which are most of the time to a first result. It does so for a
/// file that was written in large pieces, or read on request.
bool BinaryBuilder::wantsHugePages() const {
  const llvm::Triple &triple = library.target.triple;
  return options.api.sharedLibrary && library.embedsWeights() &&
         triple.isOSLinux() && !triple.isAndroid() &&
         library.program.weightBytes >= 4 * hugePageBytes;
}

static Error copyInHugePages(StringRef from, StringRef to) {
  namespace fs = llvm::sys::fs;
  Expected<fs::file_t> file = fs::openNativeFileForRead(from);
  if (!file)
    return file.takeError();
  std::vector<char> page(hugePageBytes);
  std::error_code code;
  Error error = writeFile(to, [&](llvm::raw_fd_ostream &os) {
    os.SetUnbuffered();
    while (true) {
      Expected<size_t> count = fs::readNativeFile(*file, page);
      code = llvm::errorToErrorCode(count.takeError());
      if (code || *count == 0)
        return;
      os.write(page.data(), *count);
    }
  });
  (void)fs::closeFile(*file);
  if (error)
    return error;
  if (code)
    return makeFileError("read", from, code);
  // As a linker leaves it. Some file systems have no permissions.
  (void)fs::setPermissions(
      to, static_cast<fs::perms>(fs::all_all & ~fs::getUmask()));
  return Error::success();
}

Error BinaryBuilder::compileAll(StringRef header) {
  if (Error error = checkKeptFiles())
    return error;
  std::string api = printApi(library, options.api);
  std::string kernels = printKernels(library, options.api);
  if (library.embedsWeights())
    api +=
        "\n" + printWeightsAsInclusion(library, getSourcePath("_weights.bin"));
  if (wantsHugePages())
    api += "\n" + printHugePageRequest(library);
  if (options.singleFile)
    kernels += "\n" + std::exchange(api, "");
  for (auto [suffix, text] :
       {std::pair(".h", header), std::pair("_api.cpp", StringRef(api)),
        std::pair("_kernels.cpp", StringRef(kernels))})
    if (Error error = text.empty() ? Error::success()
                                   : writeFile(getSourcePath(suffix), text))
      return error;

  // The longest jobs start first.
  const InstructionSet *first = &library.target.instructionSets.front();
  addObject([this, first]() -> Expected<std::string> {
    if (Error error =
            library.embedsWeights() ? writeWeightBytes() : Error::success())
      return error;
    return options.singleFile ? compileGenerated(first, "_kernels")
                              : compileGenerated(nullptr, "_api");
  });
  if (!options.singleFile)
    for (const InstructionSet &set : library.target.instructionSets)
      addObject([this, &set] { return compileGenerated(&set, "_kernels"); });
  for (const std::string &source : runtime.getNeededFiles(library)) {
    if (!Runtime::isSource(source))
      continue;
    if (!Runtime::isPerInstructionSet(source)) {
      addObject([this, source] { return getCached(nullptr, source, false); });
      continue;
    }
    for (const InstructionSet &set : library.target.instructionSets)
      addObject(
          [this, &set, source] { return getCached(&set, source, false); });
  }
  for (size_t i = 0; i < options.linkedFiles.size(); ++i)
    addObject([this, i] { return compileLinked(options.linkedFiles[i], i); });
  return runInParallel(jobs, [&](size_t done) {
    options.progress(
        llvm::formatv("compile C++, {0} of {1} files", done, jobs.size())
            .str());
  });
}

Error BinaryBuilder::link(StagedFiles &outputs) {
  options.progress("link");
  Expected<std::string> output = outputs.add(options.path);
  if (!output)
    return output.takeError();
  if (!options.api.sharedLibrary) {
    Expected<Command> command = toolchain.getArchiveCommand(objects, *output);
    return command ? runToWrite(*command, options.path) : command.takeError();
  }

  StringRef name = llvm::sys::path::filename(options.path);
  if (const llvm::Triple &triple = library.target.triple;
      triple.isWasm() || triple.isOSDarwin())
    return toolchain.link(toolchain.getLinkCommand(objects, *output, name),
                          options.path);
  if (!library.target.triple.isOSWindows()) {
    // Hidden visibility leaves the C library's start-up symbols exported.
    std::string script = scratch.getPath("exports");
    if (Error error = writeFile(script, "{ global: ingot_get_model; " +
                                            library.name + "_*; local: *; };"))
      return error;
    std::string linked = wantsHugePages() ? scratch.getPath("linked") : *output;
    Command command = toolchain.getLinkCommand(objects, linked, name);
    llvm::append_values(command, "-Xlinker", "--version-script=" + script);
    if (Error error =
            toolchain.link(command, wantsHugePages() ? linked : options.path))
      return error;
    return wantsHugePages() ? copyInHugePages(linked, *output)
                            : Error::success();
  }

  // An import library records the name under which the DLL was linked.
  Expected<std::string> imports = outputs.add(options.path + ".a");
  if (!imports)
    return imports.takeError();
  std::string linked = scratch.getPath(name);
  Command command = toolchain.getLinkCommand(objects, linked, name);
  llvm::append_values(command, "-Xlinker", "--out-implib=" + *imports);
  if (Error error = toolchain.link(command, linked))
    return error;
  if (std::error_code code = llvm::sys::fs::copy_file(linked, *output))
    return makeFileError("write", options.path, code);
  return Error::success();
}

Error ingot::buildBinary(const Library &library, StringRef header,
                         const BinaryOptions &options, const Runtime &runtime,
                         const Toolchain &toolchain, StagedFiles &outputs) {
  ScratchDirectory scratch;
  if (Error error = scratch.create())
    return error;
  if (!options.keepDirectory.empty())
    if (auto code = llvm::sys::fs::create_directories(options.keepDirectory))
      return makeFileError("create the folder", options.keepDirectory, code);

  BinaryBuilder builder(library, options, runtime, toolchain, scratch);
  Error error = builder.compileAll(header);
  if (!error)
    error = builder.link(outputs);
  StringRef hint = toolchain.getCrossCompilingHint();
  if (error && !hint.empty())
    return makeError(llvm::toString(std::move(error)) + "\nnote: " + hint);
  return error;
}
