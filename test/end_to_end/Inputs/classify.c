/* Runs the demo's model under the names first and second. */

#include "check.h"
#include "first.h"
#include "second.h"

int main(void) {
  static char workspace[1 << 20];
  const int64_t ids[] = {3, 1, 4, 1, 5};
  const first_dims dims = {1, 5};
  const second_dims same = {1, 5};
  float a[3], b[3];
  ingot_context context = {0};
  context.workspace = workspace;
  context.workspace_bytes = sizeof workspace;
  REQUIRE(first_run(&context, &dims, ids, a) == INGOT_OK);
  REQUIRE(second_run(&context, &same, ids, b) == INGOT_OK);
  printf("first: %.3f %.3f %.3f\n", a[0], a[1], a[2]);
  printf("second: %.3f %.3f %.3f\n", b[0], b[1], b[2]);
  printf("isa: %d %d\n", first_isa(&context), second_isa(&context));
  return 0;
}
