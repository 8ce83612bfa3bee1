// RUN: rm -rf %t
// RUN: ingot compile %demo_model -o %t/libdemo.a --cpu native
// RUN: ingot compile %S/Inputs/scale.onnxtxt -o %t/libscale.a --cpu native
// RUN: %cc %s -I %t %t/libdemo.a %t/libscale.a -lm -pthread -o %t/main
// RUN: %t/main

#define _POSIX_C_SOURCE 200809L

#include "Inputs/check.h"
#include "demo.h"
#include "scale.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 16, SEQ = 100, CALLERS = 4 };

static const demo_dims dims = {BATCH, SEQ};
static int64_t ids[BATCH * SEQ];
static float expected[BATCH * 3];

static ingot_status run(ingot_context context, size_t shortfall,
                        float *result) {
  demo_sizes sizes;
  REQUIRE(demo_plan(&context, &dims, &sizes) == INGOT_OK);
  context.workspace_bytes = sizes.workspace_bytes - shortfall;
  context.workspace = malloc(context.workspace_bytes);
  const ingot_status status = demo_run(&context, &dims, ids, result);
  free(context.workspace);
  return status;
}

static void *expect_same_bits(void *context) {
  for (int i = 0; i < 20; ++i) {
    float result[BATCH * 3];
    REQUIRE(run(*(ingot_context *)context, 0, result) == INGOT_OK);
    REQUIRE(memcmp(result, expected, sizeof result) == 0);
  }
  return NULL;
}

static void run_backwards(void *calls, int32_t count, ingot_task *task,
                          void *argument) {
  ++*(int *)calls;
  while (count-- > 0)
    task(argument, count);
}

static void test_own_parallel_for(void) {
  int calls = 0;
  ingot_context context = {.threads = 5};
  REQUIRE(run(context, 0, expected) == INGOT_ERROR_ARGUMENT);
  context.parallel_for = run_backwards;
  context.parallel_for_user = &calls;
  expect_same_bits(&context);
  REQUIRE(calls > 0);
}

static void test_concurrent_callers(ingot_context context) {
  pthread_t callers[CALLERS];
  for (int i = 0; i < CALLERS; ++i)
    REQUIRE(!pthread_create(&callers[i], NULL, expect_same_bits, &context));
  for (int i = 0; i < CALLERS; ++i)
    pthread_join(callers[i], NULL);
}

static void test_fork(ingot_context context) {
  if (fork() == 0) {
    expect_same_bits(&context);
    demo_pool_destroy(context.pool);
    _exit(0);
  }
  int status;
  REQUIRE(wait(&status) > 0 && status == 0);
}

static void test_idle_pool_is_free(void) {
  const struct timespec pause = {0, 100 * 1000 * 1000};
  nanosleep(&pause, NULL);
  const clock_t before = clock();
  nanosleep(&pause, NULL);
  REQUIRE(clock() - before < CLOCKS_PER_SEC / 100);
}

static void test_denormals(ingot_context context) {
  enum { COUNT = 1 << 20 };
  static float x[COUNT], y[COUNT];
  static char workspace[1 << 16];
  const scale_dims count = {COUNT};
  for (int i = 0; i < COUNT; ++i)
    x[i] = 1e-40f;
  context.workspace = workspace;
  context.workspace_bytes = sizeof workspace;
  for (int flush = 1; flush >= 0; --flush) {
    context.flags = flush ? INGOT_FLUSH_DENORMALS : 0;
    REQUIRE(scale_run(&context, &count, x, y) == INGOT_OK);
    // This product also shows that the caller's own mode is back.
    for (int i = 0; i < COUNT; ++i)
      REQUIRE(flush ? y[i] == 0 && x[i] * 3 > 0 : y[i] == x[i] * 3);
  }
}

int main(void) {
  for (int i = 0; i < BATCH * SEQ; ++i)
    ids[i] = i * i % 13;
  ingot_context context = {0};
  REQUIRE(run(context, 1, expected) == INGOT_ERROR_WORKSPACE);
  REQUIRE(run(context, 0, expected) == INGOT_OK);
  test_own_parallel_for();

  REQUIRE(!demo_pool_create(0));
  context.pool = demo_pool_create(3);
  test_concurrent_callers(context);
  test_fork(context);
  test_idle_pool_is_free();
  test_denormals(context);
  scale_pool_destroy(context.pool);
  return 0;
}
