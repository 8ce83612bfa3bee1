//===- Weights.cpp - Weight files against a sanitized library -------------===//
//
// INGOT_FUZZ_LIBRARY names a library with external weights.
//
//===----------------------------------------------------------------------===//

#include "ingot_runtime/api/abi.h"
#include "test/fuzz/Fuzz.h"

#include <dlfcn.h>

static const ingot_model &loadModel() {
  void *library = dlopen(std::getenv("INGOT_FUZZ_LIBRARY"), RTLD_NOW);
  require(library);
  return *reinterpret_cast<ingot_get_model_function *>(
      dlsym(library, "ingot_get_model"))();
}

void fuzz(llvm::StringRef input) {
  static const ingot_model &model = loadModel();
  void *file = nullptr;
  require(posix_memalign(&file, 64, input.size()) == 0);
  std::copy(input.begin(), input.end(), static_cast<char *>(file));
  ingot_context context = {};
  context.weights = file;
  context.weights_bytes = input.size();
  ingot_status status = model.check_weights(&context);
  require(status == INGOT_OK ||
          (status == INGOT_ERROR_WEIGHTS && context.message[0]));
  std::free(file);
}
