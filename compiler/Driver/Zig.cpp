//===- Zig.cpp - The clang and the C libraries that zig brings ------------===//
//
// `zig cc` reads -march in a way of its own, and keeps a copy of each object.
// So Ingot's source goes to the plain clang inside, with the flags of any
// other.
//
//===----------------------------------------------------------------------===//

#include "compiler/Driver/Compiler.h"
#include "compiler/Driver/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace ingot;
using llvm::Triple;

/// The oldest that knows the processor, so that old systems load the library.
static std::string getGlibcMinor(const Triple &triple) {
  return triple.isRISCV() ? "27" : "17";
}

static std::string getZigTarget(const Triple &triple) {
  std::string arch = triple.isX86()
                         ? "x86_64"
                         : Triple::getArchTypeName(triple.getArch()).str();
  if (triple.isWasm())
    return arch + "-wasi";
  if (triple.isOSWindows())
    return arch + "-windows-gnu";
  if (triple.isMacOSX())
    return arch + "-macos." + triple.getOSVersion().getAsString();
  std::string environment =
      Triple::getEnvironmentTypeName(triple.getEnvironment()).str();
  return arch + "-linux-" + environment +
         (triple.isGNUEnvironment() ? ".2." + getGlibcMinor(triple) : "");
}

Expected<Compiler> ingot::getZigCompiler(const std::string &zig,
                                         const Target &target) {
  const Triple &triple = target.triple;
  SmallString<256> real;
  if (std::error_code code = llvm::sys::fs::real_path(zig, real))
    return makeFileError("run", zig, code);
  if (triple.isWindowsMSVCEnvironment())
    return makeError("building for " + triple.str() +
                     " needs Microsoft's headers; pass --target " +
                     triple.getArchName() +
                     "-windows-gnu, whose DLL any "
                     "compiler can call");

  Compiler compiler;
  compiler.path = zig;
  compiler.archive = {zig, "ar"};
  compiler.compile = {
      zig,
      "clang",
      "--target=" + triple.str(),
      "-nostdinc",
      "-isystem",
      joinPath(llvm::sys::path::parent_path(real), "lib/include")};
  compiler.compileLinked = compiler.compile;
  if (!target.hasSystem())
    return compiler;

  std::string name = getZigTarget(triple);
  // `zig libc` would list them too, but first takes minutes to build itself.
  Expected<std::string> log = runCommand(
      {zig, "cc", "-target", name, "-E", "-v", "-x", "c", "/dev/null"});
  if (!log)
    return log.takeError();
  StringRef folders = StringRef(*log)
                          .split("<...> search starts here:")
                          .second.split("End of search list.")
                          .first;
  // They may be relative, and are part of the key of each cached object.
  for (StringRef folder : llvm::split(folders.trim(), '\n'))
    if (!llvm::sys::fs::real_path(folder.trim(), real))
      llvm::append_values(compiler.compile, "-isystem", real.str().str());
  if (triple.isOSLinux() && triple.isGNUEnvironment())
    compiler.compile.push_back("-D__GLIBC_MINOR__=" + getGlibcMinor(triple));
  // Clang would call helper routines if this machine had a cross g++.
  if (triple.isAArch64())
    compiler.compile.push_back("-mno-outline-atomics");
  if (triple.isOSWindows())
    llvm::append_values(compiler.compile, "-D__MSVCRT_VERSION__=0xE00",
                        "-D_WIN32_WINNT=0x0a00");
  compiler.compileLinked = {zig, "c++", "-target", name};
  compiler.link = {zig, "cc", "-target", name, "-O2", "-s"};
  // Most libraries call none of the compiler's helper routines, which zig takes
  // over a minute to build for each target.
  if (triple.isArch64Bit())
    compiler.linkShortcut = "-rtlib=none";
  return compiler;
}
