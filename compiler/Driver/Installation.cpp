//===- Installation.cpp - Ingot's own files -------------------------------===//

#include "compiler/Driver/Installation.h"

#include "compiler/Driver/Config.h"
#include "compiler/Driver/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace ingot;

std::string ingot::getVersion() { return INGOT_VERSION; }

std::string ingot::getExecutablePath() {
  return llvm::sys::fs::getMainExecutable("ingot", nullptr);
}

static std::string getPrefix() {
  using llvm::sys::path::parent_path;
  return parent_path(parent_path(getExecutablePath())).str();
}

std::string ingot::getDataDirectory() {
  return joinPath(getPrefix(), "share/ingot");
}

static std::string findOwnClang() {
  for (const std::string &prefix :
       {getPrefix(), std::string(INGOT_TOOLCHAIN_PREFIX)}) {
    std::string clang = joinPath(prefix, "bin/clang++");
    if (llvm::sys::fs::can_execute(clang) &&
        llvm::sys::fs::can_execute(joinPath(prefix, "bin/ld.lld")))
      return clang;
  }
  return "";
}

OwnCompilers ingot::findOwnCompilers() {
  if (const char *zig = std::getenv("INGOT_ZIG"); zig && *zig)
    return {"", getAbsolutePath(zig)};
  bool hasZig = llvm::sys::fs::can_execute(INGOT_TOOLCHAIN_ZIG);
  return {findOwnClang(), hasZig ? INGOT_TOOLCHAIN_ZIG : ""};
}
