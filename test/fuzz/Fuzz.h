//===- Fuzz.h - What the fuzzers share --------------------------*- C++ -*-===//

#ifndef INGOT_TEST_FUZZ_FUZZ_H
#define INGOT_TEST_FUZZ_FUZZ_H

#include "llvm/ADT/StringRef.h"

/// Each fuzzer defines this. It aborts on a finding.
void fuzz(llvm::StringRef input);

// NOLINTNEXTLINE(misc-definitions-in-headers): a fuzzer has one source.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz({reinterpret_cast<const char *>(data), size});
  return 0;
}

inline void require(bool condition) {
  if (!condition)
    std::abort();
}

#endif // INGOT_TEST_FUZZ_FUZZ_H
