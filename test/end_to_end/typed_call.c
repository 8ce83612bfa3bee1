// RUN: rm -rf %t && ingot compile %S/Inputs/lookup.onnxtxt -o %t/liblookup.so \
// RUN:   --dim batch=2 --dim seq=0..8
// RUN: %cc %s -I %t %t/liblookup.so -Wl,-rpath,%t -o %t/main
// RUN: %t/main | FileCheck %s

#include "Inputs/check.h"
#include "lookup.h"

#include <string.h>

// Counts the allocations of the whole process.
static int allocations;
void *__libc_malloc(size_t bytes);
void *malloc(size_t bytes) {
  ++allocations;
  return __libc_malloc(bytes);
}

static char workspace[LOOKUP_WORKSPACE_BYTES + 1];
static int64_t ids[] = {0, 1, 2, 3, -1, 0};
static const float scale[] = {1, 2};
static float rows[LOOKUP_OUTPUT_0_ELEMENTS], totals[LOOKUP_OUTPUT_1_ELEMENTS];
static ingot_context context;

static void expect(ingot_status wanted, ingot_status status) {
  REQUIRE(status == wanted);
  puts(context.message);
}

static ingot_status run(int64_t batch, int64_t seq) {
  const lookup_dims dims = {.batch = batch, .seq = seq};
  return lookup_run(&context, &dims, ids, scale, rows, totals);
}

static void test_plan(void) {
  REQUIRE(LOOKUP_OUTPUT_0_BYTES == 2 * 8 * 2 * sizeof(float));
  for (int64_t seq = LOOKUP_MIN_seq; seq <= LOOKUP_MAX_seq; ++seq) {
    // Zero stands for a pinned dimension's value.
    const lookup_dims dims = {.seq = seq};
    lookup_sizes sizes;
    REQUIRE(lookup_plan(&context, &dims, &sizes) == INGOT_OK);
    REQUIRE(sizes.workspace_bytes <= LOOKUP_WORKSPACE_BYTES);
    REQUIRE(sizes.output_ranks[0] == 3 && sizes.output_shapes[0][0] == 2);
    REQUIRE(sizes.output_shapes[0][1] == seq && sizes.output_bytes[1] == 8);
  }
}

static void test_run(void) {
  const int before = allocations;
  REQUIRE(run(2, 3) == INGOT_OK);
  REQUIRE(allocations == before);
  REQUIRE(rows[2] == 10 && rows[11] == 2);
  REQUIRE(totals[0] == 63 && totals[1] == 246);

  // Empty tensors may be null.
  const lookup_dims empty = {.seq = 0};
  REQUIRE(lookup_run(&context, &empty, NULL, scale, NULL, totals) == INGOT_OK);
  REQUIRE(totals[0] == 0);
}

static void test_errors(void) {
  // CHECK: dimension 'seq' is 9, but the model was compiled for 0..8
  expect(INGOT_ERROR_SHAPE, run(2, 9));
  // CHECK: dimension 'batch' is 1, but the model was compiled for 2
  expect(INGOT_ERROR_SHAPE, run(1, 3));
  // CHECK: dimension 'seq' is negative: -1
  expect(INGOT_ERROR_SHAPE, run(2, -1));

  const lookup_dims dims = {.seq = 3};
  // CHECK: input 'scale' is null
  expect(INGOT_ERROR_ARGUMENT,
         lookup_run(&context, &dims, ids, NULL, rows, totals));
  // CHECK: output 'rows' is null
  expect(INGOT_ERROR_ARGUMENT,
         lookup_run(&context, &dims, ids, scale, NULL, totals));
  // CHECK: the dimensions are null
  expect(INGOT_ERROR_ARGUMENT,
         lookup_run(&context, NULL, ids, scale, rows, totals));
  REQUIRE(lookup_plan(NULL, &dims, NULL) == INGOT_ERROR_ARGUMENT);

  // CHECK: Gather 'pick'{{.*}}77
  ids[4] = 77;
  expect(INGOT_ERROR_VALUE, run(2, 3));
  ids[4] = -1;
}

int main(void) {
  context.workspace = workspace + 1;
  context.workspace_bytes = LOOKUP_WORKSPACE_BYTES;
  test_plan();
  test_run();
  test_errors();
  test_run();
  REQUIRE(strlen(context.message) == 0);
  return 0;
}
