//===- Script.cpp - Ingot's helpers in Python -----------------------------===//

#include "tools/ingot/Script.h"

#include "compiler/Driver/Files.h"
#include "compiler/Driver/Installation.h"
#include "llvm/Support/Program.h"

using namespace ingot;

Expected<std::string> ingot::runScript(StringRef name, const Command &arguments,
                                       StringRef purpose) {
  // The wheel's launcher names its own interpreter.
  const char *named = std::getenv("INGOT_PYTHON");
  auto python = llvm::sys::findProgramByName(named ? named : "python3");
  if (!python)
    return makeError(purpose + " needs python3 on the PATH");
  Command command = {*python, joinPath(getDataDirectory(), name)};
  llvm::append_range(command, arguments);
  return runCommand(command);
}
