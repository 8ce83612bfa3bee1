// A loop's use of the allocator does not grow with its turns, and a run frees
// everything wherever the allocator fails.
// RUN: rm -rf %t
// RUN: ingot compile %S/../Inputs/queue.onnxtxt -o %t/libqueue.a --cpu native
// RUN: %cc %s -I %t %t/libqueue.a -lm -pthread -o %t/main && %t/main

#include "../Inputs/check.h"
#include "queue.h"

static int live, peak, allowed;

static void *allocate(void *user, size_t bytes) {
  (void)user;
  if (allowed-- == 0)
    return NULL;
  if (++live > peak)
    peak = live;
  return malloc(bytes);
}

static void release(void *user, void *memory) {
  (void)user;
  --live;
  free(memory);
}

static ingot_status run(int64_t turns, int allocations) {
  static char workspace[1 << 16];
  ingot_context context = {.workspace = workspace,
                           .workspace_bytes = sizeof workspace,
                           .allocate = allocate,
                           .release = release};
  const queue_dims dims = {1};
  const float x = 1;
  const int64_t size = 3;
  float y[6];
  ingot_value result = {.data = y, .capacity = sizeof y};
  peak = 0;
  allowed = allocations;
  const ingot_status status =
      queue_run(&context, &dims, &x, &turns, &size, &result);
  REQUIRE(live == 0);
  REQUIRE(status || (result.shape[0] == 6 && y[5] == 1 + (float)turns / 2));
  return status;
}

int main(void) {
  REQUIRE(run(4, -1) == INGOT_OK);
  const int few = peak;
  REQUIRE(run(1000, -1) == INGOT_OK && peak == few);

  int allocations = 0;
  while (run(4, allocations) == INGOT_ERROR_MEMORY)
    ++allocations;
  REQUIRE(allocations > few && run(4, allocations) == INGOT_OK);
  return 0;
}
