//===- Depfile.h - The list of inputs for Make and Ninja --------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_DEPFILE_H
#define INGOT_COMPILER_DRIVER_DEPFILE_H

#include "compiler/Driver/Errors.h"

namespace ingot {

/// A rule that makes `target` depend on `inputs`, which are absolute, and an
/// empty rule for each input, so that one that is gone causes a new build and
/// no error.
Expected<std::string> printDepfile(StringRef target,
                                   ArrayRef<std::string> inputs);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_DEPFILE_H
