// An output whose size depends on the input's elements.
// RUN: rm -rf %t
// RUN: ingot compile %S/Inputs/nonzero.onnxtxt -o %t/libnonzero.a --cpu native
// RUN: %cc %s -I %t %t/libnonzero.a -lm -pthread -o %t/main && %t/main

#include "Inputs/check.h"
#include "nonzero.h"

static int live, refuse;

static void *allocate(void *user, size_t bytes) {
  if (refuse)
    return NULL;
  ++*(int *)user;
  return malloc(bytes);
}

static void release(void *user, void *memory) {
  --*(int *)user;
  free(memory);
}

int main(void) {
  static char workspace[1 << 16];
  ingot_context context = {.workspace = workspace,
                           .workspace_bytes = sizeof workspace,
                           .allocate = allocate,
                           .release = release,
                           .allocator_user = &live};
  const nonzero_dims dims = {5};
  const float x[] = {0, 1, 0, 2, 3};
  nonzero_sizes sizes;
  REQUIRE(nonzero_plan(&context, &dims, &sizes) == INGOT_OK);
  REQUIRE(sizes.output_shapes[0][1] == 5);

  int64_t indices[3];
  ingot_value where = {.data = indices, .capacity = 2 * sizeof(int64_t)};
  REQUIRE(nonzero_run(&context, &dims, x, &where) == INGOT_ERROR_CAPACITY);
  REQUIRE(where.rank == 2 && where.shape[1] == 3);
  where.capacity = sizeof indices;
  REQUIRE(nonzero_run(&context, &dims, x, &where) == INGOT_OK);
  REQUIRE(indices[0] == 1 && indices[2] == 4 && live == 0);

  ingot_value owned = {.flags = INGOT_VALUE_ALLOCATE};
  refuse = 1;
  REQUIRE(nonzero_run(&context, &dims, x, &owned) == INGOT_ERROR_MEMORY);
  refuse = 0;
  for (int i = 0; i < 2; ++i)
    REQUIRE(nonzero_run(&context, &dims, x, &owned) == INGOT_OK && live == 1);
  REQUIRE(((int64_t *)owned.data)[1] == 3);
  nonzero_release(&context, &owned);
  REQUIRE(live == 0);
  return 0;
}
