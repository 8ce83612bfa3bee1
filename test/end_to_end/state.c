// A state in the caller's own memory.
// RUN: rm -rf %t
// RUN: ingot compile %S/Inputs/tally.onnxtxt -o %t/libtally.so --cpu native \
// RUN:   --state past=present --dim N=1..2 --dim S=1..4 --dim P=0..5
// RUN: %cc %s -I %t %t/libtally.so -Wl,-rpath,%t -o %t/main
// RUN: %t/main

#include "Inputs/check.h"
#include "tally.h"

#include <string.h>

static int64_t memory[2][TALLY_STATE_BYTES / sizeof(int64_t) + 1];
static char workspace[TALLY_WORKSPACE_BYTES], saved[1024];
static ingot_context context;
static float sum[4];

static ingot_status step(ingot_state *state, int64_t batch, int64_t count,
                         int64_t id) {
  const int64_t ids[] = {id, id, id, id};
  const tally_dims dims = {.N = batch, .S = count};
  return tally_run(&context, state, &dims, ids, sum);
}

int main(void) {
  const tally_dims most = {.N = 2, .S = 4};
  ingot_state state = {.memory = memory[0],
                       .bytes = TALLY_STATE_BYTES,
                       .capacity = TALLY_STATE_CAPACITY};
  ingot_state small = {.memory = memory[1], .bytes = 100, .capacity = 5};
  size_t bytes = sizeof saved;
  context.workspace = workspace;
  context.workspace_bytes = sizeof workspace;
  REQUIRE(tally_state_bytes(&most, 5) == TALLY_STATE_BYTES);
  REQUIRE(tally_state_bytes(&most, INT64_MAX) == 0);

  REQUIRE(step(NULL, 2, 2, 1) == INGOT_ERROR_ARGUMENT);
  REQUIRE(step(&small, 2, 2, 1) == INGOT_ERROR_STATE);
  REQUIRE(step(&state, 2, 2, 1) == INGOT_OK && sum[3] == 20);
  REQUIRE(step(&state, 2, 2, 3) == INGOT_OK && sum[3] == 80);

  REQUIRE(step(&state, 2, 2, 1) == INGOT_ERROR_FULL);
  REQUIRE(strstr(context.message, "6 positions, and its capacity is 5"));
  REQUIRE(step(&state, 1, 1, 1) == INGOT_ERROR_STATE);
  REQUIRE(strstr(context.message, "'N' is 2 in the state, but 1"));
  REQUIRE(step(&state, 2, 1, 9) == INGOT_ERROR_VALUE);
  REQUIRE(state.length == 4);

  REQUIRE(tally_state_save(&context, &state, saved, &bytes) == INGOT_OK);
  REQUIRE(tally_state_truncate(&context, &state, 5) == INGOT_ERROR_ARGUMENT);
  REQUIRE(tally_state_truncate(&context, &state, 1) == INGOT_OK);
  REQUIRE(step(&state, 2, 1, 2) == INGOT_OK && sum[3] == 30);
  REQUIRE(tally_state_load(&context, &small, saved, bytes) ==
          INGOT_ERROR_STATE);
  REQUIRE(tally_state_load(&context, &state, saved, bytes) == INGOT_OK);
  REQUIRE(step(&state, 2, 1, 2) == INGOT_OK && sum[3] == 100);
  return 0;
}
