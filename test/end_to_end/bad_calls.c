// No dimension or element raises a signal, and many runs leak nothing.
// RUN: rm -rf %t && mkdir %t
// RUN: ingot compile %demo_model -o %t/libdemo.a --cpu native
// RUN: ingot compile %S/Inputs/divide.onnxtxt -o %t/libdivide.a --cpu native
// RUN: ingot compile %S/Inputs/nonzero.onnxtxt -o %t/libnonzero.a --cpu native
// RUN: %cc %s -I %t %t/libdemo.a %t/libdivide.a %t/libnonzero.a -lm -pthread \
// RUN:   -o %t/main && %t/main

#include "Inputs/check.h"
#include "demo.h"
#include "divide.h"
#include "nonzero.h"

#include <malloc.h>

static char workspace[1 << 16];
static ingot_context context = {.workspace = workspace,
                                .workspace_bytes = sizeof workspace};

static ingot_status classify(int64_t batch, int64_t seq) {
  const int64_t ids[] = {3, 1, 4};
  const demo_dims dims = {batch, seq};
  float probabilities[3];
  return demo_run(&context, &dims, ids, probabilities);
}

static void test_dimensions(void) {
  const int64_t sizes[] = {INT64_MIN,        -1,
                           (int64_t)1 << 31, (int64_t)1 << 32,
                           INT64_MAX / 3,    INT64_MAX};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; ++i) {
    REQUIRE(classify(sizes[i], sizes[i]) == INGOT_ERROR_SHAPE);
    REQUIRE(classify(1, sizes[i]) != INGOT_OK);
    const ingot_status status = classify(sizes[i], 3);
    REQUIRE(status == INGOT_ERROR_SHAPE || status == INGOT_ERROR_WORKSPACE);
    REQUIRE(classify(1, 3) == INGOT_OK);
  }
}

static void test_division(void) {
  const int32_t x[] = {7, INT32_MIN, -7}, y[] = {0, -1, 2};
  const divide_dims dims = {3};
  int32_t quotients[3], remainders[3];
  int64_t wide[3];
  REQUIRE(divide_run(&context, &dims, x, y, quotients, remainders, wide) == 0);
  REQUIRE(quotients[0] == 0 && remainders[0] == 0 && wide[0] == 0);
  REQUIRE(quotients[1] == INT32_MIN && remainders[1] == 0);
  REQUIRE(quotients[2] == -3 && remainders[2] == 1 && wide[2] == -3);
}

static void run_and_release(int turn) {
  const float x[] = {1, 0, (float)(turn % 2)};
  const nonzero_dims dims = {3};
  ingot_value found = {.flags = INGOT_VALUE_ALLOCATE};
  REQUIRE(nonzero_run(&context, &dims, x, &found) == INGOT_OK);
  REQUIRE(found.shape[1] == 1 + turn % 2);
  nonzero_release(&context, &found);
  REQUIRE((classify(1, turn % 2 ? 3 : -3) == INGOT_OK) == turn % 2);
}

static void test_leaks(void) {
  context.pool = demo_pool_create(2);
  for (int turn = 0; turn < 10; ++turn)
    run_and_release(turn);
  const int before = mallinfo().uordblks;
  for (int turn = 0; turn < 100000; ++turn)
    run_and_release(turn);
  REQUIRE(mallinfo().uordblks == before);
  demo_pool_destroy(context.pool);
}

int main(void) {
  test_dimensions();
  test_division();
  test_leaks();
  return 0;
}
