// guarded_run LIBRARY CALLERS < inputs > results
//
// Runs a model on every instruction set, at 1 and 2 threads, with each buffer at
// its exact size beside a page that faults and the workspace full of NaN. With
// several callers, they run at once and share one pool.
//
// Both streams hold 64-bit words and raw elements. A tensor is its type, its rank, its sizes and its elements. The results are,
// for each run, a status and then the outputs if it is 0.

#define _GNU_SOURCE

#include "../end_to_end/Inputs/check.h"
#include "api/abi.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes)
#endif

enum { MOST_PORTS = 128, MOST_CALLERS = 16 };

typedef struct run {
  ingot_context context;
  int against_start;
  ingot_status status;
  ingot_value outputs[MOST_PORTS];
} run;

static const ingot_model *model;
static ingot_value given[MOST_PORTS];

static size_t element_bytes(ingot_type type) {
  switch (type) {
  case INGOT_INT64:
  case INGOT_UINT64:
  case INGOT_FLOAT64:
    return 8;
  case INGOT_INT32:
  case INGOT_UINT32:
  case INGOT_FLOAT32:
    return 4;
  case INGOT_INT16:
  case INGOT_UINT16:
  case INGOT_FLOAT16:
  case INGOT_BFLOAT16:
    return 2;
  default:
    return 1;
  }
}

static size_t tensor_bytes(const ingot_value *value) {
  size_t bytes = element_bytes(value->type);
  for (int32_t axis = 0; axis < value->rank; ++axis)
    bytes *= (size_t)value->shape[axis];
  return bytes;
}

// Memory that ends at a guard page, or else starts `misalignment` bytes after
// one. Every float in it is NaN.
static void *place(const run *call, size_t bytes, size_t misalignment) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  size_t room = (bytes + misalignment + page - 1) / page * page;
  char *first = mmap(NULL, room + 2 * page, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(first != MAP_FAILED);
  first += page;
  REQUIRE(mprotect(first, room, PROT_READ | PROT_WRITE) == 0);
  memset(first, 0xff, room);
  char *data = first + (call->against_start ? misalignment : room - bytes);
  ASAN_POISON_MEMORY_REGION(first, room);
  ASAN_UNPOISON_MEMORY_REGION(data, bytes);
  return data;
}

static void *run_once(void *argument) {
  run *call = argument;
  size_t input_count = (size_t)model->input_count;
  size_t output_count = (size_t)model->output_count;
  ingot_value inputs[MOST_PORTS];
  for (size_t i = 0; i < input_count; ++i) {
    size_t bytes = tensor_bytes(&given[i]);
    inputs[i] = given[i];
    inputs[i].data = place(call, bytes, element_bytes(given[i].type));
    memcpy(inputs[i].data, given[i].data, bytes);
  }

  ingot_context *context = &call->context;
  call->status = model->plan_values(context, inputs, input_count, call->outputs,
                                    output_count, &context->workspace_bytes);
  if (call->status != INGOT_OK)
    return NULL;
  context->workspace = place(call, context->workspace_bytes, 1);
  for (size_t i = 0; i < output_count; ++i) {
    ingot_value *output = &call->outputs[i];
    if (model->outputs[i].flags & INGOT_PORT_VALUE) {
      output->flags = INGOT_VALUE_ALLOCATE;
      continue;
    }
    output->capacity = tensor_bytes(output);
    output->data = place(call, output->capacity, element_bytes(output->type));
  }
  call->status = model->run_values(context, inputs, input_count, call->outputs,
                                   output_count);
  for (size_t i = 0; i < input_count; ++i)
    REQUIRE(!memcmp(inputs[i].data, given[i].data, tensor_bytes(&given[i])));
  return NULL;
}

static int64_t read_word(void) {
  int64_t word;
  REQUIRE(fread(&word, sizeof word, 1, stdin) == 1);
  return word;
}

static void write_word(int64_t word) { fwrite(&word, sizeof word, 1, stdout); }

static void read_tensor(ingot_value *value) {
  value->type = (ingot_type)read_word();
  value->rank = (int32_t)read_word();
  for (int32_t axis = 0; axis < value->rank; ++axis)
    value->shape[axis] = read_word();
  size_t bytes = tensor_bytes(value);
  value->data = malloc(bytes + 1);
  REQUIRE(fread(value->data, 1, bytes, stdin) == bytes);
}

static void write_results(run *call) {
  write_word(call->status);
  for (int32_t i = 0; i < model->output_count; ++i) {
    ingot_value *value = &call->outputs[i];
    if (call->status == INGOT_OK) {
      REQUIRE(value->kind == INGOT_TENSOR);
      write_word(value->type);
      write_word(value->rank);
      fwrite(value->shape, sizeof(int64_t), (size_t)value->rank, stdout);
      if (tensor_bytes(value) > 0)
        fwrite(value->data, 1, tensor_bytes(value), stdout);
    }
    model->release(&call->context, value);
  }
}

static void run_together(run start, int callers) {
  static run calls[MOST_CALLERS];
  pthread_t threads[MOST_CALLERS];
  for (int i = 0; i < callers; ++i) {
    calls[i] = start;
    REQUIRE(pthread_create(&threads[i], NULL, run_once, &calls[i]) == 0);
  }
  for (int i = 0; i < callers; ++i) {
    REQUIRE(pthread_join(threads[i], NULL) == 0);
    write_results(&calls[i]);
  }
}

int main(int argc, char **argv) {
  REQUIRE(argc == 3);
  void *library = dlopen(argv[1], RTLD_NOW);
  int callers = atoi(argv[2]);
  REQUIRE(library && callers <= MOST_CALLERS);
  ingot_get_model_function *get_model;
  *(void **)&get_model = dlsym(library, "ingot_get_model");
  model = get_model();
  REQUIRE(model->input_count <= MOST_PORTS);
  REQUIRE(model->output_count <= MOST_PORTS);
  for (int32_t i = 0; i < model->input_count; ++i)
    read_tensor(&given[i]);

  ingot_pool *pool = model->pool_create(2);
  REQUIRE(pool);
  static run start;
  for (int32_t isa; (isa = model->isa(&start.context)) > 0;
       start.context.max_isa = isa - 1) {
    for (int variant = 0; variant < 4; ++variant) {
      start.against_start = variant % 2;
      start.context.pool = variant / 2 ? pool : NULL;
      run_together(start, callers);
    }
    if (isa == INGOT_ISA_BASELINE)
      break;
  }
  pool->destroy(pool);
  return 0;
}
