//===- Toolchain.cpp - The C++ compiler and its flags ---------------------===//

#include "compiler/Driver/Toolchain.h"

#include "codegen/Library/CText.h"
#include "compiler/Driver/Config.h"
#include "compiler/Driver/Files.h"
#include "compiler/Driver/Installation.h"
#include "compiler/Driver/Runtime.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace ingot;
namespace fs = llvm::sys::fs;
using llvm::sys::path::parent_path;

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

static std::string findProgram(StringRef name) {
  auto path = llvm::sys::findProgramByName(name);
  return path && fs::can_execute(*path) ? getAbsolutePath(*path) : "";
}

static Expected<std::string> findOtherCompiler(StringRef chosen) {
  const char *variable = std::getenv("CXX");
  if (chosen.empty() && variable)
    chosen = variable;
  if (!chosen.empty()) {
    std::string path = findProgram(chosen);
    if (path.empty())
      return makeError("cannot find the C++ compiler '" + chosen +
                       "'; install it, or name another with --cxx");
    return path;
  }
  for (StringRef name : {"clang++", "g++", "c++"})
    if (std::string path = findProgram(name); !path.empty())
      return path;
  return makeError("found no C++ compiler; install clang++ or g++, name one "
                   "with --cxx or CXX, or use --emit source");
}

Expected<Toolchain> Toolchain::find(const ToolchainOptions &options,
                                    const Target &target) {
  Toolchain toolchain;
  toolchain.options = options;
  toolchain.target = target;
  std::string &compiler = toolchain.options.compiler;
  std::string &sysroot = toolchain.options.sysroot;
  if (!sysroot.empty() && !fs::is_directory(sysroot))
    return makeError("the sysroot '" + sysroot + "' is not a folder");
  if (!sysroot.empty())
    sysroot = getAbsolutePath(sysroot);

  if (compiler.empty() && !(compiler = findOwnCompiler()).empty()) {
    toolchain.own = toolchain.clang = true;
    if (sysroot.empty() && target.triple.isAndroid())
      return makeError("building for Android needs --sysroot, with the NDK's "
                       "toolchains/llvm/prebuilt/*/sysroot");
    // Its old glibc keeps the library loadable on old systems.
    std::string bundled =
        joinPath(parent_path(parent_path(compiler)),
                 target.triple.getArchName() + "-conda-linux-gnu/sysroot");
    if (sysroot.empty() && target.triple.isOSGlibc() &&
        fs::is_directory(bundled))
      sysroot = bundled;
    return toolchain;
  }

  if (Error error = findOtherCompiler(compiler).moveInto(compiler))
    return error;
  Expected<std::string> version = runCommand({compiler, "--version"});
  if (!version)
    return version.takeError();
  toolchain.clang = StringRef(*version).contains("clang");
  if (toolchain.clang)
    return toolchain;

  Expected<std::string> machine = runCommand({compiler, "-dumpmachine"});
  if (!machine)
    return machine.takeError();
  llvm::Triple built(llvm::Triple::normalize(StringRef(*machine).trim()));
  if ((built.getArch() != target.triple.getArch() &&
       !(built.isARM() && target.triple.isThumb())) ||
      built.isOSWindows() != target.triple.isOSWindows())
    return makeError("'" + compiler + "' builds for " + built.str() +
                     ", not for " + target.triple.str() +
                     "; pass a matching --target or --cxx");
  return toolchain;
}

Command Toolchain::getDriverCommand() const {
  Command command = {options.compiler};
  // conda's defaults would add an RPATH and libstdc++.
  if (own)
    command.push_back("--no-default-config");
  if (clang && !target.isHost())
    command.push_back("--target=" + target.triple.str());
  if (!options.sysroot.empty())
    command.push_back("--sysroot=" + options.sysroot);
  else if (own && !target.isHost())
    command.push_back(target.triple.isOSWindows() ? "--sysroot=/usr"
                                                  : "--sysroot=/");
  return command;
}

Command Toolchain::getCompileCommand(const InstructionSet *set,
                                     bool isC) const {
  Command command = getDriverCommand();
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
  else if (!target.triple.isOSWindows())
    command.push_back("-fPIC");
  llvm::append_range(command, set ? target.getFlags(*set) : target.commonFlags);
  if (set)
    command.push_back("-DINGOT_ISA=" + set->name);
  llvm::append_range(command, options.flags);
  return command;
}

Command Toolchain::getLinkedFileCommand(StringRef path) const {
  Command command = getCompileCommand(nullptr, /*isC=*/path.ends_with(".c"));
  command.push_back("-I" + Runtime::getPath(""));
  return command;
}

Command Toolchain::getLinkCommand(ArrayRef<std::string> objects,
                                  StringRef output,
                                  StringRef libraryName) const {
  Command command = getDriverCommand();
  llvm::append_values(command, "-shared", "-o", output.str(),
                      "-Wl,--gc-sections");
  if (own)
    command.push_back("-fuse-ld=lld");
  // Through a mapping, a full disk would be a signal and not an error.
  if (own && !target.triple.isOSWindows())
    command.push_back("-Wl,--no-mmap-output-file");
  if (clang)
    command.push_back("-nostdlib++");
  if (!target.triple.isAndroid())
    command.push_back("-static-libgcc");
  if (!target.triple.isOSWindows())
    llvm::append_values(command, "-Wl,--as-needed,-Bsymbolic,-z,noexecstack",
                        "-Xlinker", "-soname=" + libraryName.str());
  // A sanitizer's runtime belongs to the program, not to the library.
  bool sanitized = llvm::any_of(options.flags, [](StringRef flag) {
    return flag.starts_with("-fsanitize");
  });
  if (!target.triple.isOSWindows() && !sanitized)
    command.push_back("-Wl,-z,defs");
  if (target.triple.isAndroid())
    command.push_back("-Wl,-z,max-page-size=16384");
  llvm::append_range(command, objects);
  if (target.triple.isOSLinux() && !target.triple.isAndroid())
    llvm::append_values(command, "-lm", "-pthread");
  llvm::append_range(command, options.flags);
  return command;
}

Expected<Command> Toolchain::getArchiveCommand(ArrayRef<std::string> objects,
                                               StringRef output) const {
  StringRef prefix = options.compiler;
  std::string sibling =
      prefix.consume_back("g++") && !clang
          ? (prefix + "ar").str()
          : joinPath(parent_path(options.compiler), "llvm-ar");
  for (StringRef name : {sibling.c_str(), "llvm-ar", "ar"}) {
    Command command = {findProgram(name), "qcsD", output.str()};
    if (command.front().empty())
      continue;
    llvm::append_range(command, objects);
    return command;
  }
  return makeError("found no archiver; install llvm-ar or binutils");
}

Error Toolchain::addInputs(ArrayRef<std::string> linkedFiles,
                           std::vector<std::string> &inputs) const {
  if (!own)
    inputs.push_back(options.compiler);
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
       {options.compiler, joinPath(getDataDirectory(), "include/hwy/base.h")}) {
    fs::file_status status;
    if (!fs::status(path, status))
      fingerprint += llvm::formatv(
          "{0} {1} ", status.getSize(),
          status.getLastModificationTime().time_since_epoch().count());
  }
  return fingerprint;
}

std::string Toolchain::getCrossCompilingHint() const {
  if (target.isHost() || !own || !options.sysroot.empty())
    return "";
  StringRef package = target.triple.isOSWindows() ? "g++-mingw-w64-x86-64"
                      : !target.hasSystem() && target.triple.isArch32Bit()
                          ? "gcc-arm-none-eabi"
                      : target.triple.isAArch64() ? "g++-aarch64-linux-gnu"
                      : target.triple.isX86()     ? "g++-x86-64-linux-gnu"
                                                  : "g++-arm-linux-gnueabihf";
  return ("building for " + target.triple.str() +
          " needs its C library: install a cross toolchain (Debian's " +
          package + "), or pass --cxx or --sysroot")
      .str();
}
