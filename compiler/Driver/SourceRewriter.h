//===- SourceRewriter.h - Fitting source for another build ------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_SOURCEREWRITER_H
#define INGOT_COMPILER_DRIVER_SOURCEREWRITER_H

#include "codegen/Target.h"
#include "compiler/Driver/Runtime.h"

namespace ingot {

/// Where a source folder keeps the runtime's headers, clear of the user's own.
inline constexpr StringLiteral runtimeFolder = "ingot_runtime";

/// The header that every source file of the folder includes first. It stands in
/// for the macros that Ingot passes when it calls the compiler itself.
inline constexpr StringLiteral buildConfigHeader = "build_config.h";
std::string printBuildConfig(const Target &target);

/// Points includes of `headers` into `runtimeFolder`.
std::string relocateIncludes(StringRef text, const Runtime::FileSet &headers);

/// Puts the include of `buildConfigHeader` before all other code.
std::string includeBuildConfig(StringRef text);

/// Makes the external functions of a runtime source weak, so that the copies in
/// several models' folders link as one. It relies on the runtime's formatting:
/// a definition starts unindented, after a blank line or a comment.
std::string makeDefinitionsWeak(StringRef text);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_SOURCEREWRITER_H
