// A model with a state and one without share a source file.
// RUN: rm -rf %t
// RUN: ingot compile %S/Inputs/tally.onnxtxt -o %t/libtally.so --cpu native \
// RUN:   --state past=present
// RUN: ingot compile %S/Inputs/scale.onnxtxt -o %t/libscale.so --cpu native
// RUN: %cxx %s -I %t %t/libtally.so %t/libscale.so -Wl,-rpath,%t -o %t/main
// RUN: %t/main

#include "Inputs/check.h"
#include "scale.h"
#include "tally.h"

#include <vector>

int main() {
  tally_model model;
  tally_state state, other, limited(/*capacity=*/2);
  const int64_t ids[] = {1, 2, 3};
  for (int64_t turn = 1; turn <= 100; ++turn) {
    REQUIRE(model.run(state, {1, 3}, ids) == INGOT_OK);
    REQUIRE(model.out_sum()[0] == float(6 * turn));
  }
  REQUIRE(model.run(limited, {1, 3}, ids) == INGOT_ERROR_FULL);
  REQUIRE(limited.copy_from(state) == INGOT_ERROR_FULL);

  size_t bytes = 0;
  REQUIRE(state.save(nullptr, &bytes) == INGOT_OK);
  std::vector<char> saved(bytes);
  REQUIRE(state.save(saved.data(), &bytes) == INGOT_OK);
  state.reset();
  REQUIRE(other.load(saved.data(), bytes) == INGOT_OK);
  REQUIRE(other.truncate(4) == INGOT_OK && state.copy_from(other) == INGOT_OK);
  REQUIRE(model.run(state, {1, 1}, ids) == INGOT_OK && model.out_sum()[0] == 8);
  REQUIRE(state.length() == 5 && other.length() == 4);

  scale_model triple;
  REQUIRE(triple.run({2}, model.out_sum().data()) == INGOT_OK);
  REQUIRE(triple.out_y()[0] == 24);
}
