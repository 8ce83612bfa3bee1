//===- Toolchain.cpp - The C++ compiler and its flags ---------------------===//

#include "compiler/Driver/Toolchain.h"

#include "codegen/Library/CText.h"
#include "compiler/Driver/Config.h"
#include "compiler/Driver/Files.h"
#include "compiler/Driver/Installation.h"
#include "compiler/Driver/Runtime.h"
#include "llvm/Support/FileSystem.h"

using namespace ingot;
namespace fs = llvm::sys::fs;

ArrayRef<const char *> ingot::getLanguageFlags() {
  static const char *const flags[] = {INGOT_RUNTIME_FLAGS};
  return flags;
}

std::vector<std::pair<std::string, std::string>>
ingot::getDefinitions(const Target &target) {
  // Models of one release and target share the runtime's code, and others can
  // still be linked into the same program.
  std::string space = toCWord("ingot_rt " + getVersion() + " " +
                              target.triple.getArchName().str());
  return {{"ingot_rt", space},
          {"INGOT_HOSTED", target.hasSystem() ? "1" : "0"},
          {"INGOT_VECTORS", target.has(rt::Capability::Vectors) ? "1" : "0"}};
}

Expected<Toolchain> Toolchain::find(const ToolchainOptions &options,
                                    const Target &target) {
  Toolchain toolchain;
  toolchain.flags = options.flags;
  toolchain.target = target;
  if (Error error = findCompiler(options.compiler, options.sysroot, target)
                        .moveInto(toolchain.compiler))
    return error;
  return toolchain;
}

void Toolchain::addCommonFlags(Command &command, bool isC) const {
  llvm::append_values(command, "-O2", "-fvisibility=hidden", "-isystem",
                      joinPath(getDataDirectory(), "include"));
  for (const auto &[name, value] : getDefinitions(target))
    command.push_back("-D" + name + "=" + value);
  if (isC) {
    llvm::append_values(command, "-x", "c");
  } else {
    command.push_back("-std=c++17");
    llvm::append_range(command, getLanguageFlags());
  }
  if (!target.hasSystem())
    command.push_back("-ffreestanding");
  else if (!target.triple.isOSWindows() && !target.triple.isWasm())
    command.push_back("-fPIC");
}

Command Toolchain::getCompileCommand(const InstructionSet *set) const {
  Command command = compiler.compile;
  addCommonFlags(command, /*isC=*/false);
  llvm::append_range(command, set ? target.getFlags(*set) : target.commonFlags);
  if (set)
    command.push_back("-DINGOT_ISA=" + set->name);
  llvm::append_range(command, flags);
  return command;
}

Command Toolchain::getLinkedFileCommand(StringRef path) const {
  Command command = compiler.compileLinked;
  addCommonFlags(command, /*isC=*/path.ends_with(".c"));
  // Another driver would not know the flags.
  if (compiler.compileLinked == compiler.compile)
    llvm::append_range(command, target.commonFlags);
  llvm::append_range(command, flags);
  command.push_back("-I" + Runtime::getPath(""));
  return command;
}

void Toolchain::addElfFlags(Command &command, StringRef libraryName) const {
  llvm::append_values(command, "-shared", "-Wl,--gc-sections",
                      "-Wl,--as-needed,-Bsymbolic,-z,noexecstack", "-Xlinker",
                      "-soname=" + libraryName.str());
  // A sanitizer's runtime belongs to the program, not to the library.
  if (llvm::none_of(
          flags, [](StringRef flag) { return flag.starts_with("-fsanitize"); }))
    command.push_back("-Wl,-z,defs");
  if (target.triple.isAndroid())
    command.push_back("-Wl,-z,max-page-size=16384");
}

Command Toolchain::getLinkCommand(ArrayRef<std::string> objects,
                                  StringRef output,
                                  StringRef libraryName) const {
  const llvm::Triple &triple = target.triple;
  Command command = compiler.link;
  llvm::append_values(command, "-o", output.str());
  if (triple.isWasm())
    // The loader calls through the table, as ingot_model holds pointers.
    llvm::append_values(command, "-mexec-model=reactor", "-Wl,--export-table",
                        "-Wl,--export=ingot_get_model",
                        "-Wl,--export=malloc,--export=free",
                        "-Wl,-z,stack-size=1048576");
  else if (triple.isOSDarwin())
    llvm::append_values(command, "-shared", "-Wl,-dead_strip", "-Xlinker",
                        "-install_name", "-Xlinker",
                        "@rpath/" + libraryName.str());
  else if (triple.isOSWindows())
    llvm::append_values(command, "-shared", "-Wl,--gc-sections");
  else
    addElfFlags(command, libraryName);
  llvm::append_range(command, objects);
  if (triple.isOSLinux() && !triple.isAndroid())
    llvm::append_values(command, "-lm", "-pthread");
  llvm::append_range(command, flags);
  return command;
}

Error Toolchain::link(const Command &command, StringRef path) const {
  // With the user's flags, a missing routine might not fail the link.
  if (!compiler.linkShortcut.empty() && flags.empty()) {
    Command quick = command;
    quick.push_back(compiler.linkShortcut);
    if (!llvm::errorToBool(runToWrite(quick, path)))
      return Error::success();
  }
  return runToWrite(command, path);
}

Expected<Command> Toolchain::getArchiveCommand(ArrayRef<std::string> objects,
                                               StringRef output) const {
  Command command = compiler.archive;
  if (command.empty())
    return makeError("found no archiver; install llvm-ar or binutils");
  llvm::append_values(command, "qcsD", output.str());
  llvm::append_range(command, objects);
  return command;
}

Error Toolchain::addInputs(ArrayRef<std::string> linkedFiles,
                           std::vector<std::string> &inputs) const {
  if (!compiler.isOwn)
    inputs.push_back(compiler.path);
  for (StringRef path : linkedFiles) {
    if (isObjectFile(path))
      continue;
    Command command = getLinkedFileCommand(path);
    llvm::append_values(command, "-E", "-H", "-o", "/dev/null",
                        getAbsolutePath(path));
    Expected<std::string> tree = runCommand(command);
    if (!tree)
      return tree.takeError();
    // Each header has a line, with a dot for each level of inclusion.
    for (StringRef line : llvm::split(*tree, '\n'))
      if (StringRef header = line.ltrim('.');
          header != line && header.consume_front(" ") &&
          !llvm::is_contained(inputs, header))
        inputs.push_back(header.str());
  }
  return Error::success();
}

std::string Toolchain::getFingerprint() const {
  std::string fingerprint;
  for (const std::string &path :
       {compiler.path, joinPath(getDataDirectory(), "include/hwy/base.h")}) {
    fs::file_status status;
    if (!fs::status(path, status))
      fingerprint += llvm::formatv(
          "{0} {1} ", status.getSize(),
          status.getLastModificationTime().time_since_epoch().count());
  }
  return fingerprint;
}
