//===- Script.h - Ingot's helpers in Python ---------------------*- C++ -*-===//

#ifndef INGOT_TOOLS_INGOT_SCRIPT_H
#define INGOT_TOOLS_INGOT_SCRIPT_H

#include "compiler/Driver/Process.h"

namespace ingot {

/// Runs a script of the installation, and gives what it printed. `purpose`
/// says what cannot be done without Python.
Expected<std::string> runScript(StringRef name, const Command &arguments,
                                StringRef purpose);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_SCRIPT_H
