//===- Digest.h - Telling whether weights are equal -------------*- C++ -*-===//

#ifndef INGOT_COMPILER_SCHEDULE_MEMORY_DIGEST_H
#define INGOT_COMPILER_SCHEDULE_MEMORY_DIGEST_H

#include "dialects/Graph/Blob.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

namespace ingot {

using Digest = llvm::BLAKE3Result<>;

/// Follows the blob's recipe, so it costs as much as writing the weight.
inline Digest getDigest(const Blob &blob) {
  Bytes bytes = blob.read();
  return llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(
      StringRef(bytes.data.data(), bytes.data.size())));
}

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_MEMORY_DIGEST_H
