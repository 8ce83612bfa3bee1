/* Classifies a sentence on a microcontroller, with no heap. */
#include "board.h"
#include "model.h"

static ingot_context context;
static unsigned char arena[MODEL_WORKSPACE_BYTES];
static float probabilities[MODEL_OUTPUT_0_ELEMENTS];

int main(void) {
  static const int64_t ids[] = {3, 1, 4, 1, 5};
  const model_dims dims = {.seq = 5};
  context.workspace = arena;
  context.workspace_bytes = sizeof arena;

  uint32_t instructions, stack_bytes;
  board_start_measuring();
  const ingot_status status = model_run(&context, &dims, ids, probabilities);
  board_stop_measuring(&instructions, &stack_bytes);
  if (status != INGOT_OK) {
    board_print(context.message);
    return 1;
  }

  for (int i = 0; i < MODEL_OUTPUT_0_ELEMENTS; ++i) {
    board_print_number((uint32_t)(probabilities[i] * 100 + 0.5f));
    board_print("% ");
  }
  board_print("in ");
  board_print_number(instructions);
  board_print(" instructions and ");
  board_print_number(stack_bytes);
  board_print(" bytes of stack\n");
  return 0;
}
