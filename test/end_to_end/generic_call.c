// RUN: rm -rf %t
// RUN: ingot compile %S/Inputs/lookup.onnxtxt -o %t/liblookup.so --cpu native
// RUN: %cc %s -I %t -ldl -o %t/main
// RUN: %t/main %t/liblookup.so | FileCheck %s

#include "Inputs/check.h"
#include "lookup.h"

#include <dlfcn.h>

static const ingot_model *model;
static ingot_context context;
static ingot_value inputs[2], outputs[2];

static void print_port(const ingot_port *port) {
  printf("%s type %d:", port->name, port->type);
  for (int i = 0; i < port->rank; ++i)
    printf(" %s", port->axes[i].formula);
  printf("\n");
}

static void expect(ingot_status wanted) {
  REQUIRE(model->run_values(&context, inputs, 2, outputs, 2) == wanted);
  puts(context.message);
}

int main(int argc, char **argv) {
  void *library = dlopen(argv[argc - 1], RTLD_NOW);
  REQUIRE(library);
  ingot_get_model_function *get_model;
  *(void **)&get_model = dlsym(library, "ingot_get_model");
  model = get_model();
  REQUIRE(model->version == 2 && model->dim_count == 2);
  // CHECK: ids type 7: batch seq
  // CHECK: rows type 1: batch seq 2
  print_port(&model->inputs[0]);
  print_port(&model->outputs[0]);

  int64_t ids[] = {0, 1, 2, 3};
  float scale[] = {1, 2}, rows[8];
  inputs[0] = (ingot_value){
      .type = INGOT_INT64, .rank = 2, .shape = {2, 2}, .data = ids};
  inputs[1] = (ingot_value){
      .type = INGOT_FLOAT32, .rank = 1, .shape = {2}, .data = scale};
  REQUIRE(model->plan_values(&context, inputs, 2, outputs, 2,
                             &context.workspace_bytes) == INGOT_OK);
  REQUIRE(outputs[0].type == INGOT_FLOAT32 && outputs[0].rank == 3);
  REQUIRE(outputs[0].shape[1] == 2 && outputs[1].shape[0] == 2);
  context.workspace = malloc(context.workspace_bytes);

  outputs[0].data = rows;
  outputs[0].capacity = sizeof rows - 1;
  outputs[1].flags = INGOT_VALUE_ALLOCATE;
  // CHECK: output 'rows' needs 32 bytes, but its capacity is 31
  expect(INGOT_ERROR_CAPACITY);
  outputs[0].capacity = sizeof rows;
  expect(INGOT_OK);
  REQUIRE(rows[7] == 62 && ((float *)outputs[1].data)[1] == 204);

  // CHECK: dimension 'batch' is 2 in input 'ids' (axis 0), but 1 in input 'scale' (axis 0)
  inputs[1].shape[0] = 1;
  expect(INGOT_ERROR_SHAPE);
  // CHECK: input 'scale' has rank 0, but the model takes rank 1
  inputs[1].rank = 0;
  expect(INGOT_ERROR_SHAPE);
  // CHECK: a size overflows
  inputs[0].shape[0] = INT64_MAX / 2;
  expect(INGOT_ERROR_SHAPE);
  // CHECK: input 'ids' is int32, but the model takes int64
  inputs[0].type = INGOT_INT32;
  expect(INGOT_ERROR_ARGUMENT);
  REQUIRE(model->run_values(&context, inputs, 1, outputs, 2) ==
          INGOT_ERROR_ARGUMENT);

  model->release(&context, &outputs[1]);
  REQUIRE(!outputs[1].data);
  free(context.workspace);
  return dlclose(library);
}
