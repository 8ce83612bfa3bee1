//===- Loader.h - JavaScript around a WebAssembly module --------*- C++ -*-===//

#ifndef INGOT_CODEGEN_LIBRARY_LOADER_H
#define INGOT_CODEGEN_LIBRARY_LOADER_H

#include "codegen/Library/Library.h"

namespace ingot {

/// `NAME.mjs`. `shared` is the runtime's text, and `module` a file's name.
std::string printLoader(const Library &library, StringRef module,
                        StringRef shared);

/// `NAME.d.mts`.
std::string printLoaderTypes(const Library &library, StringRef shared);

} // namespace ingot

#endif // INGOT_CODEGEN_LIBRARY_LOADER_H
