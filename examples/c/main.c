/* Calls a compiled model from C, at two shapes.

     ingot compile ../demo/classifier.onnxtxt -o libclassifier.a
     cc main.c libclassifier.a -lm -pthread -o classify */

#include "classifier.h"

#include <stdio.h>
#include <stdlib.h>

static int classify(const int64_t *ids, int64_t batch, int64_t seq) {
  ingot_context context = {0};
  classifier_dims dims = {.batch = batch, .seq = seq};
  classifier_sizes sizes;
  if (classifier_plan(&context, &dims, &sizes) != INGOT_OK) {
    fprintf(stderr, "%s\n", context.message);
    return 1;
  }

  /* If either allocation fails, the run reports it. */
  context.workspace = malloc(sizes.workspace_bytes);
  context.workspace_bytes = sizes.workspace_bytes;
  float *probabilities = malloc(sizes.output_bytes[0]);
  ingot_status status = classifier_run(&context, &dims, ids, probabilities);

  if (status == INGOT_OK) {
    printf("batch %d, seq %d:\n", (int)batch, (int)seq);
    for (const float *row = probabilities; batch-- > 0; row += 3)
      printf("  %.3f %.3f %.3f\n", row[0], row[1], row[2]);
  } else {
    fprintf(stderr, "%s\n", context.message);
  }
  free(probabilities);
  free(context.workspace);
  return status != INGOT_OK;
}

int main(void) {
  const int64_t one[] = {3, 1, 4, 1, 5};
  const int64_t two[] = {2, 7, 1, 8, 2, 8};
  return classify(one, 1, 5) || classify(two, 2, 3);
}
