// Calls a compiled model through its C++ class, which owns the buffers.

#include "classifier.h"

#include <cstdio>
#include <vector>

int main() {
  classifier_model model(/*threads=*/2);
  const std::vector<int64_t> ids = {2, 7, 1, 8, 2, 8};
  if (model.run({/*batch=*/2, /*seq=*/3}, ids.data()) != INGOT_OK) {
    std::fprintf(stderr, "%s\n", model.message());
    return 1;
  }
  for (float probability : model.out_probabilities())
    std::printf("%.3f ", probability);
  std::printf("\n");
}
