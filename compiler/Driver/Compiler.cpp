//===- Compiler.cpp - Finding a C++ compiler for a target -----------------===//

#include "compiler/Driver/Compiler.h"

#include "compiler/Driver/Files.h"
#include "compiler/Driver/Installation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace ingot;
namespace fs = llvm::sys::fs;
using llvm::sys::path::parent_path;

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

static Command findArchiver(const Compiler &compiler) {
  StringRef prefix = compiler.path;
  std::string sibling = prefix.consume_back("g++") && !compiler.isClang
                            ? (prefix + "ar").str()
                            : joinPath(parent_path(compiler.path), "llvm-ar");
  for (StringRef name : {sibling.c_str(), "llvm-ar", "ar"})
    if (std::string path = findProgram(name); !path.empty())
      return {path};
  return {};
}

/// For a compiler that links with the same words as it compiles.
static Compiler describe(Command command, bool isClang, StringRef sysroot,
                         const Target &target) {
  if (isClang && !target.isHost())
    command.push_back("--target=" + target.triple.str());
  if (!sysroot.empty())
    command.push_back("--sysroot=" + getAbsolutePath(sysroot));
  Compiler compiler;
  compiler.path = command.front();
  compiler.isClang = isClang;
  compiler.compile = compiler.compileLinked = compiler.link = command;
  if (isClang)
    compiler.link.push_back("-nostdlib++");
  if (!target.triple.isAndroid() && !target.triple.isOSDarwin() &&
      !target.triple.isWasm())
    compiler.link.push_back("-static-libgcc");
  compiler.archive = findArchiver(compiler);
  return compiler;
}

/// What Debian calls its cross toolchain for a target; empty if it has none.
static std::string getCrossName(const llvm::Triple &triple) {
  std::string arch = triple.getArchTypeName(triple.getArch()).str();
  if (triple.isX86())
    arch = "x86_64";
  if (triple.isOSWindows())
    return arch + "-w64-mingw32";
  if (!triple.isOSLinux() || !triple.isGNUEnvironment())
    return "";
  return (triple.isArch32Bit() ? "arm" : arch) + "-linux-" +
         triple.getEnvironmentTypeName(triple.getEnvironment()).str();
}

/// Where Ingot's clang finds the C library: empty for its default, and nothing
/// if this machine has none for the target.
static std::optional<std::string> findSysroot(StringRef clang,
                                              const Target &target) {
  const llvm::Triple &triple = target.triple;
  // Its old glibc keeps the library loadable on old systems.
  std::string bundled =
      joinPath(parent_path(parent_path(clang)),
               triple.getArchName() + "-conda-linux-gnu/sysroot");
  if (triple.isOSLinux() && triple.isGNUEnvironment() &&
      fs::is_directory(bundled))
    return bundled;
  if (target.isHost())
    return "";
  if (!target.hasSystem())
    return "/";
  std::string cross = getCrossName(triple);
  if (cross.empty() || findProgram(cross + "-gcc").empty())
    return std::nullopt;
  return triple.isOSWindows() ? "/usr" : "/";
}

static Compiler getOwnClang(const std::string &clang, StringRef sysroot,
                            const Target &target) {
  // conda's defaults would add an RPATH and libstdc++.
  Compiler compiler =
      describe({clang, "--no-default-config"}, true, sysroot, target);
  compiler.isOwn = true;
  compiler.link.push_back("-fuse-ld=lld");
  // Through a mapping, a full disk would be a signal and not an error.
  if (target.triple.isOSBinFormatELF())
    compiler.link.push_back("-Wl,--no-mmap-output-file");
  if (!target.hasSystem() && target.triple.isArch32Bit() && sysroot == "/")
    compiler.hint = "building for " + target.triple.str() +
                    " needs its C library: install a cross toolchain "
                    "(Debian's gcc-arm-none-eabi), or pass --cxx or --sysroot";
  return compiler;
}

static Expected<Compiler> getOtherCompiler(StringRef chosen, StringRef sysroot,
                                           const Target &target) {
  Expected<std::string> path = findOtherCompiler(chosen);
  if (!path)
    return path.takeError();
  if (llvm::sys::path::filename(*path) == "zig")
    return getZigCompiler(*path, target);
  Expected<std::string> version = runCommand({*path, "--version"});
  if (!version)
    return version.takeError();
  if (StringRef(*version).contains("clang"))
    return describe({*path}, /*isClang=*/true, sysroot, target);

  Expected<std::string> machine = runCommand({*path, "-dumpmachine"});
  if (!machine)
    return machine.takeError();
  llvm::Triple built(llvm::Triple::normalize(StringRef(*machine).trim()));
  if ((built.getArch() != target.triple.getArch() &&
       !(built.isARM() && target.triple.isThumb())) ||
      built.getObjectFormat() != target.triple.getObjectFormat())
    return makeError("'" + *path + "' builds for " + built.str() +
                     ", not for " + target.triple.str() +
                     "; pass a matching --target or --cxx");
  return describe({*path}, /*isClang=*/false, sysroot, target);
}

Expected<Compiler> ingot::findCompiler(StringRef chosen, StringRef sysroot,
                                       const Target &target) {
  if (!sysroot.empty() && !fs::is_directory(sysroot))
    return makeError("the sysroot '" + sysroot + "' is not a folder");
  if (!chosen.empty())
    return getOtherCompiler(chosen, sysroot, target);

  auto [clang, zig] = findOwnCompilers();
  if (!sysroot.empty() && !clang.empty())
    return getOwnClang(clang, sysroot, target);
  if (!sysroot.empty() || (clang.empty() && zig.empty()))
    return getOtherCompiler("", sysroot, target);
  if (target.triple.isAndroid())
    return makeError("building for Android needs --sysroot, with the NDK's "
                     "toolchains/llvm/prebuilt/*/sysroot");
  if (auto found = clang.empty() ? std::nullopt : findSysroot(clang, target))
    return getOwnClang(clang, *found, target);
  if (zig.empty())
    return makeError("building for " + target.triple.str() +
                     " needs its C library: set INGOT_ZIG to the program in "
                     "PyPI's ziglang, or pass --cxx or --sysroot");
  Expected<Compiler> compiler = getZigCompiler(zig, target);
  if (compiler)
    compiler->isOwn = true;
  return compiler;
}
