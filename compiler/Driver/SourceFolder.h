//===- SourceFolder.h - A model as source that stands alone -----*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_SOURCEFOLDER_H
#define INGOT_COMPILER_DRIVER_SOURCEFOLDER_H

#include "codegen/Library/Library.h"
#include "compiler/Driver/Files.h"
#include "compiler/Driver/Runtime.h"

namespace ingot {

/// Adds the folder's files to `outputs`. It replaces or removes those that an
/// earlier run wrote there, and touches no others.
Error writeSourceFolder(const Library &library, StringRef header,
                        ApiOptions api, StringRef folder,
                        const Runtime &runtime, StagedFiles &outputs);

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_SOURCEFOLDER_H
