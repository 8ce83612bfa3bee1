// Two models share a source file, and a program.
// RUN: rm -rf %t
// RUN: ingot compile %S/Inputs/lookup.onnxtxt -o %t/liblookup.so --cpu native
// RUN: ingot compile %S/Inputs/scale.onnxtxt -o %t/libscale.so --cpu native
// RUN: %cxx %s -I %t %t/liblookup.so %t/libscale.so -Wl,-rpath,%t -o %t/main
// RUN: %t/main

#include "Inputs/check.h"
#include "lookup.h"
#include "scale.h"

#include <string>
#include <vector>

int main() {
  lookup_model lookup;
  scale_model triple(/*threads=*/2);
  const int64_t ids[] = {1, 2, 3, 4};
  const float scale[] = {1};

  for (int64_t seq : {1, 3, 0, 2}) {
    REQUIRE(lookup.run({1, seq}, ids, scale) == INGOT_OK);
    REQUIRE(lookup.out_rows().shape()[1] == seq);
    REQUIRE(lookup.out_rows().size() == size_t(seq) * 2);
  }
  REQUIRE(triple.run({4}, lookup.out_rows().data()) == INGOT_OK);
  const std::vector<float> got(triple.out_y().begin(), triple.out_y().end());
  REQUIRE(got == std::vector<float>({30, 33, 60, 63}));

  REQUIRE(lookup.run({1, 4}, ids, scale) == INGOT_ERROR_VALUE);
  REQUIRE(std::string(lookup.message()).find("pick") != std::string::npos);
  REQUIRE(lookup.out_rows().begin() == lookup.out_rows().end());
}
