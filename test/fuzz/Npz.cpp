//===- Npz.cpp - Each array of an archive has the size of its shape -------===//

#include "test/fuzz/Fuzz.h"
#include "tools/ingot/Data/Npy.h"

using namespace ingot;

void fuzz(StringRef input) {
  Expected<std::vector<PortData>> entries = parseNpz(input);
  if (!entries)
    return llvm::consumeError(entries.takeError());
  for (const PortData &entry : *entries)
    for (const Array &array : entry.arrays)
      require(getByteCount(array.type, array.shape) == array.bytes.size());
}
