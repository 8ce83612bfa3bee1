//===- Installation.h - Ingot's own files -----------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_INSTALLATION_H
#define INGOT_COMPILER_DRIVER_INSTALLATION_H

#include <string>

namespace ingot {

/// `0.1.0`.
std::string getVersion();

std::string getExecutablePath();

/// `share/ingot`, beside the executable's folder. It holds the runtime and
/// Highway's headers in `include`.
std::string getDataDirectory();

/// The `clang++` beside the executable, or else the one that Ingot was built
/// with; empty if neither is there.
std::string findOwnCompiler();

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_INSTALLATION_H
