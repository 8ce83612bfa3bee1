//===- Npy.cpp - An array that is read is written and read again ----------===//

#include "tools/ingot/Data/Npy.h"
#include "test/fuzz/Fuzz.h"

using namespace ingot;

void fuzz(StringRef input) {
  Expected<Array> array = parseNpy(input);
  if (!array)
    return llvm::consumeError(array.takeError());
  std::string written;
  llvm::raw_string_ostream os(written);
  writeNpy(*array, os);
  Expected<Array> again = parseNpy(written);
  require(again && again->shape == array->shape &&
          again->bytes == array->bytes);
}
