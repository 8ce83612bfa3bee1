/* Prints a label for each pair of arguments: ./label pro 12 free 12 */
#include "churn.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned char workspace[CHURN_WORKSPACE_BYTES];

int main(int argc, char **argv) {
  ingot_context context = {.workspace = workspace,
                           .workspace_bytes = sizeof workspace};
  for (int i = 1; i + 1 < argc; i += 2) {
    const ingot_string plan = {argv[i], strlen(argv[i])};
    const float visits = strtof(argv[i + 1], NULL);
    ingot_string label;
    float chances[CHURN_OUTPUT_1_ELEMENTS];
    if (churn_run(&context, NULL, &plan, &visits, &label, chances) !=
        INGOT_OK) {
      fprintf(stderr, "%s\n", context.message);
      return 1;
    }
    printf("%s, %g visits: %s\n", plan.data, visits, label.data);
  }
  return 0;
}
