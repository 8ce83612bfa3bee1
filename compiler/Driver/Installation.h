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

/// Either may be empty.
struct OwnCompilers {
  std::string clang, zig;
};

/// `$INGOT_ZIG` alone if that is set, as the wheel's command does. Otherwise
/// the `clang++` beside the executable, and those that Ingot was built with.
OwnCompilers findOwnCompilers();

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_INSTALLATION_H
