/* Negates a vector. It declares version 1 of the generic call for itself, so that
   no change to Ingot's headers reaches it. */

#include <stdint.h>
#include <stdlib.h>

typedef struct {
  int32_t kind, type, rank;
  uint32_t flags;
  int64_t shape[16];
  void *data;
  size_t capacity;
  void *items;
  size_t length;
  void *reserved[2];
} value;

static const struct {
  const char *name, *field;
  int64_t lower, upper;
} dim = {"n", "n", 0, INT64_MAX};

static const struct {
  const char *formula;
  int64_t size;
  int32_t dim;
} axis = {"n", -1, 0};

static const struct {
  const char *name;
  int32_t kind, type, rank;
  uint32_t flags;
  const void *axes;
} ports[] = {{"x", 0, 1, 1, 0, &axis}, {"y", 0, 1, 1, 0, &axis}};

static int32_t plan(void *context, const value *x, size_t inputs, value *y,
                    size_t outputs, size_t *workspace_bytes) {
  y->kind = 0;
  y->type = y->rank = 1;
  y->shape[0] = x->shape[0];
  *workspace_bytes = 0;
  return !context || inputs != 1 || outputs != 1;
}

static int32_t run(void *context, const value *x, size_t inputs, value *y,
                   size_t outputs) {
  size_t unused, bytes = sizeof(float) * (size_t)x->shape[0];
  if (y->flags & 1)
    y->data = realloc(y->data, bytes);
  else if (y->capacity < bytes)
    return 5;
  for (int64_t i = 0; i < x->shape[0]; ++i)
    ((float *)y->data)[i] = -((const float *)x->data)[i];
  return plan(context, x, inputs, y, outputs, &unused);
}

static void release(void *context, value *y) {
  if (context && y->flags & 1) {
    free(y->data);
    y->data = NULL;
  }
}

static int32_t isa(const void *context) { return context ? 10 : 0; }

static const struct {
  int32_t version, dim_count, input_count, output_count, launch_count;
  uint32_t flags;
  const char *name, *compiler;
  const void *dims, *inputs, *outputs, *launches, *weights_file;
  int32_t (*plan)(void *, const value *, size_t, value *, size_t, size_t *);
  int32_t (*run)(void *, const value *, size_t, value *, size_t);
  void (*release)(void *, value *);
  void *(*pool_create)(int32_t);
  int32_t (*isa)(const void *);
  int32_t (*check_weights)(void *);
} model = {1,    1,     1,         1,    0,    0,    "stored", "ingot 0.1.0",
           &dim, ports, ports + 1, NULL, NULL, plan, run,      release,
           NULL, isa,   NULL};

const void *ingot_get_model(void) { return &model; }
