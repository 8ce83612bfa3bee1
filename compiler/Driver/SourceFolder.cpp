//===- SourceFolder.cpp - A model as source that stands alone -------------===//

#include "compiler/Driver/SourceFolder.h"

#include "codegen/Library/Template.h"
#include "codegen/Library/Weights.h"
#include "compiler/Driver/Installation.h"
#include "compiler/Driver/Toolchain.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace ingot;

/// Names all the files that Ingot wrote in the folder.
static constexpr StringLiteral manifestName = ".ingot-files";
/// Beyond this a C++ compiler takes too long over an array.
static constexpr int64_t largestArray = 4 << 20;

namespace {
class FolderWriter {
public:
  FolderWriter(const Library &library, StringRef folder, const Runtime &runtime)
      : library(library), folder(folder), runtime(runtime) {}

  void addModel(StringRef header, const ApiOptions &api);
  void addWeights();
  Error addHighway();
  void addBuildFiles();
  Error write(StagedFiles &outputs);

private:
  void addText(const std::string &name, std::string text) {
    files[name] = [text = std::move(text)](raw_ostream &os) { os << text; };
  }
  void addSource(const Twine &suffix, std::string text, bool perSet);
  std::string printSettings() const;
  void addCompactRuntime(const Runtime::FileSet &needed);
  std::string expandIncludes(StringRef text, std::set<std::string> &seen) const;
  std::string useOneHeader(StringRef text) const;
  Error addHighwayHeader(const std::string &name);
  std::set<std::string> readManifest() const;

  const Library &library;
  StringRef folder;
  const Runtime &runtime;
  std::map<std::string, std::function<void(raw_ostream &)>> files;
  std::vector<std::string> commonSources, perSetSources;
};
} // namespace

void FolderWriter::addSource(const Twine &suffix, std::string text,
                             bool perSet) {
  std::string name = (library.name + "_" + suffix).str();
  addText(name, std::move(text));
  (perSet ? perSetSources : commonSources).push_back(name);
}

void FolderWriter::addModel(StringRef header, const ApiOptions &options) {
  addText(library.name + ".h", header.str());
  Runtime::FileSet needed = runtime.getNeededFiles(library);
  std::string api = printApi(library, options),
              kernels = printKernels(library, options);
  bool isCompact = !library.target.has(rt::Capability::Vectors);
  addSource("api.cpp", isCompact ? useOneHeader(api) : api, false);
  addSource("kernels.cpp", isCompact ? useOneHeader(kernels) : kernels, true);
  if (isCompact)
    return addCompactRuntime(needed);
  addText(joinPath(runtimeFolder, settingsHeader),
          printSettings() + "#include \"source_folder.h\"\n");
  needed.insert("source_folder.h");
  for (std::string name : needed) {
    std::string text = runtime.getText(name).str();
    // A source is built through a file that has the model's name, so that the
    // objects of two models differ. No build should find it a second time.
    if (Runtime::isSource(name)) {
      std::string flat = name;
      llvm::replace(flat, '/', '_');
      name.replace(name.rfind('.'), std::string::npos, ".inc");
      addSource(flat, printIncludes(name, options),
                Runtime::isPerInstructionSet(name));
    }
    addText(joinPath(runtimeFolder, name), text);
  }
}

std::string FolderWriter::printSettings() const {
  std::string text = "// Settings for all source files of this folder.\n\n";
  for (const auto &[name, value] : getDefinitions(library.target))
    text += "#define " + name + " " + value + "\n";
  return text + "#ifndef INGOT_ISA\n#define INGOT_ISA " +
         library.target.instructionSets.back().name + "\n#endif\n\n";
}

/// The file of the runtime that a line includes, if any.
static StringRef getIncluded(StringRef line) {
  return line.consume_front("#include \"") && line.consume_front(runtimeFolder)
             ? line.drop_front().split('"').first
             : "";
}

/// Puts each file where it is first included, and a table wherever it is.
std::string FolderWriter::expandIncludes(StringRef text,
                                         std::set<std::string> &seen) const {
  std::string result;
  for (StringRef line : llvm::split(text.rtrim(), '\n')) {
    StringRef name = getIncluded(line);
    if (name.empty())
      result += line.str() + "\n";
    else if (!name.contains("/vector/") &&
             (name.ends_with(".def") || seen.insert(name.str()).second))
      result += expandIncludes(runtime.getText(name), seen) + "\n";
  }
  return result;
}

std::string FolderWriter::useOneHeader(StringRef text) const {
  std::string result, include = "#include \"" + library.name + "_runtime.h\"\n";
  for (StringRef line : llvm::split(text.rtrim(), '\n')) {
    StringRef name = getIncluded(line);
    result += name.empty()             ? line.str() + "\n"
              : name.ends_with(".def") ? runtime.getText(name).str()
                                       : std::exchange(include, "");
  }
  return result;
}

/// A firmware project gets few files and no folders: all headers are one.
void FolderWriter::addCompactRuntime(const Runtime::FileSet &needed) {
  std::vector<std::string> headers = {"source_folder.h"};
  for (std::string name : needed) {
    if (StringRef(name).ends_with(".h"))
      headers.push_back(name);
    if (!Runtime::isSource(name))
      continue;
    std::string text = useOneHeader(runtime.getText(name));
    bool isPerSet = Runtime::isPerInstructionSet(name);
    llvm::replace(name, '/', '_');
    addSource(name, text, isPerSet);
  }
  std::set<std::string> seen;
  addText(library.name + "_runtime.h",
          printSettings() + expandIncludes(printIncludes(headers, {}), seen));
}

void FolderWriter::addWeights() {
  if (!library.embedsWeights())
    return;
  std::string source = library.name + "_weights.cpp";
  commonSources.push_back(source);
  if (library.program.weightBytes <= largestArray) {
    files[source] = [&](raw_ostream &os) { printWeightsAsArray(library, os); };
    return;
  }
  std::string bytes = library.name + "_weights.bin";
  files[bytes] = [&](raw_ostream &os) { writeWeights(library.program, os); };
  addText(source, printWeightsAsInclusion(library, bytes));
}

/// Highway includes the file for another processor only when building for it.
static bool suitsTarget(StringRef header, const llvm::Triple &triple) {
  if (!header.consume_front("hwy/ops/"))
    return true;
  if (header.starts_with("x86"))
    return triple.isX86();
  if (header.starts_with("arm"))
    return triple.isAArch64() || triple.isARM() || triple.isThumb();
  if (header.starts_with("wasm"))
    return triple.isWasm() && header.starts_with("wasm_128");
  return llvm::none_of(
      std::array{"loongarch", "ppc", "rvv"},
      [&](StringRef family) { return header.starts_with(family); });
}

Error FolderWriter::addHighwayHeader(const std::string &name) {
  if (!StringRef(name).starts_with("hwy/") || files.contains(name) ||
      !suitsTarget(name, library.target.triple))
    return Error::success();
  Expected<std::string> text =
      readFile(joinPath(getDataDirectory(), "include/" + name));
  if (!text)
    return text.takeError();
  addText(name, *text);
  for (const std::string &included : findIncludes(*text))
    if (Error error = addHighwayHeader(included))
      return error;
  return Error::success();
}

Error FolderWriter::addHighway() {
  if (Error error = addHighwayHeader("hwy/highway.h"))
    return error;
  Expected<std::string> licence =
      readFile(joinPath(getDataDirectory(), "licenses/highway.txt"));
  if (!licence)
    return licence.takeError();
  addText("hwy/LICENSE", *licence);
  return Error::success();
}

void FolderWriter::addBuildFiles() {
  std::string text = fillTemplate(
      R"(# Generated by @compiler@. Add this folder with add_subdirectory, and link
# the target @name@.
cmake_minimum_required(VERSION 3.16)
project(@name@ LANGUAGES CXX)

set(kernel_sources
  @kernels@)
add_library(@name@ STATIC
  @common@
  ${kernel_sources})
target_include_directories(@name@ PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>")
set(parts @name@)
)",
      {{"name", library.name},
       {"compiler", library.compiler},
       {"common", llvm::join(commonSources, "\n  ")},
       {"kernels", llvm::join(perSetSources, "\n  ")}});

  ArrayRef<InstructionSet> sets = library.target.instructionSets;
  // MSVC knows only the sets that others add to.
  auto getLevel = [](const InstructionSet *set) {
    while (set->products != rt::Products::Any)
      set = &set->getFallback();
    return StringRef(set->name).upper();
  };
  for (const InstructionSet &set : sets.drop_back())
    text += fillTemplate(
        R"(
add_library(@name@_@isa@ OBJECT ${kernel_sources})
target_include_directories(@name@_@isa@ PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(@name@_@isa@ PRIVATE INGOT_ISA=@isa@)
target_compile_options(@name@_@isa@ PRIVATE
  "$<IF:$<CXX_COMPILER_ID:MSVC>,/arch:@arch@,@flags@>")
target_compile_definitions(@name@ PRIVATE INGOT_WITH_@ISA@)
target_sources(@name@ PRIVATE $<TARGET_OBJECTS:@name@_@isa@>)
list(APPEND parts @name@_@isa@)
)",
        {{"name", library.name},
         {"isa", set.name},
         {"ISA", StringRef(set.name).upper()},
         {"arch", getLevel(&set)},
         {"flags", llvm::join(library.target.getFlags(set), ";")}});

  bool hosted = library.target.hasSystem();
  std::vector<std::string> flags = library.target.getFlags(sets[0]);
  if (hosted && sets.size() == 1 && !flags.empty())
    text += "set_source_files_properties(${kernel_sources} PROPERTIES\n"
            "  COMPILE_OPTIONS \"" +
            llvm::join(flags, ";") + "\")\n";
  text +=
      fillTemplate(R"(
foreach(part IN LISTS parts)
  target_compile_features(${part} PRIVATE cxx_std_17)
  if(NOT MSVC)
    target_compile_options(${part} PRIVATE @flags@)
  endif()
endforeach()
)",
                   {{"flags", (hosted ? "-O2\n    " : "\n    ") +
                                  llvm::join(getLanguageFlags(), "\n    ")}});
  if (library.target.has(rt::Capability::Threads))
    text += "\nset_target_properties(${parts} PROPERTIES\n"
            "  POSITION_INDEPENDENT_CODE ON)\n"
            "find_package(Threads REQUIRED)\n"
            "target_link_libraries(" +
            library.name + " PRIVATE Threads::Threads)\n";
  addText("CMakeLists.txt", text);
  addText("sources.txt", llvm::join(commonSources, "\n") + "\n" +
                             llvm::join(perSetSources, "\n") + "\n");
}

std::set<std::string> FolderWriter::readManifest() const {
  std::string text =
      llvm::expectedToOptional(readFile(joinPath(folder, manifestName)))
          .value_or("");
  std::set<std::string> names;
  for (StringRef name : llvm::split(text, '\n'))
    if (!name.empty() && llvm::sys::path::is_relative(name) &&
        !name.contains(".."))
      names.insert(name.str());
  return names;
}

Error FolderWriter::write(StagedFiles &outputs) {
  std::set<std::string> earlier = readManifest();
  std::string manifest;
  auto claim = [&](const std::string &name) -> Error {
    std::string path = joinPath(folder, name);
    manifest += name + "\n";
    if (earlier.erase(name) || !llvm::sys::fs::exists(path))
      return Error::success();
    return makeError("'" + path +
                     "' exists, and Ingot did not write it; move it, or "
                     "choose another folder");
  };
  for (const auto &[name, print] : files) {
    if (Error error = claim(name))
      return error;
    if (Error error = outputs.write(joinPath(folder, name), print))
      return error;
  }
  // The caller has added this one to `outputs`.
  if (!library.weightsFile.empty())
    if (Error error = claim(library.weightsFile))
      return error;
  for (const std::string &name : earlier)
    if (Error error = outputs.remove(joinPath(folder, name)))
      return error;
  return outputs.write(joinPath(folder, manifestName), manifest);
}

Error ingot::writeSourceFolder(const Library &library, StringRef header,
                               ApiOptions api, StringRef folder,
                               const Runtime &runtime, StagedFiles &outputs) {
  api.sourceFolder = true;
  FolderWriter writer(library, folder, runtime);
  writer.addModel(header, api);
  writer.addWeights();
  if (library.target.has(rt::Capability::Vectors))
    if (Error error = writer.addHighway())
      return error;
  writer.addBuildFiles();
  return writer.write(outputs);
}
