#undef NDEBUG
#include "shift.h"

#include <assert.h>
#include <string.h>

static char workspace[SHIFT_WORKSPACE_BYTES_FOR(2) + SHIFT_WORKSPACE_BYTES + 1];
static float x[SHIFT_MAX_n] = {1, 2}, y[SHIFT_OUTPUT_0_ELEMENTS];

static void call_typed(ingot_context *context) {
  shift_dims dims = {.n = 2};
  shift_sizes sizes;
  assert(shift_plan(context, &dims, &sizes) == INGOT_OK);
  assert(sizes.workspace_bytes <= sizeof workspace);
  assert(sizes.output_ranks[0] == 1 && sizes.output_shapes[0][0] == 2);
  assert(sizes.output_bytes[0] == 8 && SHIFT_OUTPUT_0_BYTES == sizeof y);
  assert(shift_run(context, &dims, x, y) == INGOT_OK && y[1] == 32);
  dims.n = SHIFT_MIN_n - 1;
  assert(shift_run(context, &dims, x, y) == INGOT_ERROR_SHAPE);
  assert(strlen(context->message) > 0);
}

static void call_generic(ingot_context *context) {
  const ingot_value input = {.kind = INGOT_TENSOR,
                             .type = INGOT_FLOAT32,
                             .rank = 1,
                             .shape = {2},
                             .data = x};
  ingot_value output = {.flags = INGOT_VALUE_ALLOCATE};
  size_t bytes;
  assert(shift_plan_values(context, &input, SHIFT_INPUT_COUNT, &output,
                           SHIFT_OUTPUT_COUNT, &bytes) == INGOT_OK);
  assert(shift_run_values(context, &input, 1, &output, 1) == INGOT_OK);
  assert(((float *)output.data)[0] == 31);
  shift_release(context, &output);
  assert(strcmp(shift_get_model()->inputs[0].axes[0].formula, "n") == 0);
}

int main(void) {
  ingot_context context = {.workspace = workspace,
                           .workspace_bytes = sizeof workspace,
                           .pool = shift_pool_create(2),
                           .flags = INGOT_FLUSH_DENORMALS,
                           .max_isa = INGOT_ISA_BEST};
  assert(shift_isa(&context) >= INGOT_ISA_BASELINE);
  call_typed(&context);
  call_generic(&context);
  shift_pool_destroy(context.pool);
  return 0;
}
