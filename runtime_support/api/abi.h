/* Declarations that all Ingot models share. They never change: a later release
   adds a block under a guard of its own, so any two headers can be included
   together. */
#ifndef INGOT_ABI_1
#define INGOT_ABI_1

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { INGOT_MAX_RANK = 16 };

/* Zero is success; otherwise the context's `message` says what went wrong.
   Later releases may add numbers. */
typedef int32_t ingot_status;
enum {
  INGOT_OK = 0,
  INGOT_ERROR_ARGUMENT = 1,  /* A null pointer, or a wrong type or count. */
  INGOT_ERROR_SHAPE = 2,     /* The model is not valid at these dimensions. */
  INGOT_ERROR_VALUE = 3,     /* Bad elements, such as an index out of range. */
  INGOT_ERROR_WORKSPACE = 4, /* The workspace is missing or too small. */
  INGOT_ERROR_CAPACITY = 5,  /* An output does not fit its ingot_value. */
  INGOT_ERROR_MEMORY = 6,    /* The allocator failed, or there is none. */
  INGOT_ERROR_WEIGHTS = 7,   /* External weights are missing or wrong. */
  INGOT_ERROR_PROCESSOR = 8  /* No code for this processor. */
};

/* The numbers are ONNX's. A type narrower than a byte takes a whole one, with
   its value in the low bits; signed integers are sign-extended. */
typedef int32_t ingot_type;
enum {
  INGOT_FLOAT32 = 1,
  INGOT_UINT8 = 2,
  INGOT_INT8 = 3,
  INGOT_UINT16 = 4,
  INGOT_INT16 = 5,
  INGOT_INT32 = 6,
  INGOT_INT64 = 7,
  INGOT_BOOL = 9, /* One byte, 0 or 1. */
  INGOT_FLOAT16 = 10,
  INGOT_FLOAT64 = 11,
  INGOT_UINT32 = 12,
  INGOT_UINT64 = 13,
  INGOT_BFLOAT16 = 16,
  INGOT_FLOAT8_E4M3FN = 17,
  INGOT_FLOAT8_E4M3FNUZ = 18,
  INGOT_FLOAT8_E5M2 = 19,
  INGOT_FLOAT8_E5M2FNUZ = 20,
  INGOT_UINT4 = 21,
  INGOT_INT4 = 22,
  INGOT_FLOAT4_E2M1 = 23,
  INGOT_FLOAT8_E8M0 = 24,
  INGOT_UINT2 = 25,
  INGOT_INT2 = 26
};

/* An optional that is present is passed as the tensor or sequence it holds. */
enum { INGOT_TENSOR = 0, INGOT_SEQUENCE = 1, INGOT_NONE = 2 };

enum {
  /* On an output: the context's allocator provides `data` or `items`. The
     memory is reused by later runs and freed by NAME_release. */
  INGOT_VALUE_ALLOCATE = 1
};

/* A tensor, a sequence of tensors, or an absent optional. For an output, the
   caller sets `data` (or `items`) and `capacity`, or else `flags`. */
typedef struct ingot_value {
  int32_t kind;
  ingot_type type;
  int32_t rank;
  uint32_t flags;
  int64_t shape[INGOT_MAX_RANK];
  void *data;
  size_t capacity; /* Outputs only: bytes at `data`, or entries at `items`. */
  struct ingot_value *items;
  size_t length; /* Of a sequence. */
  void *reserved[2];
} ingot_value;

/* An operator written in C, which fills its outputs' elements. Several threads
   may call it at once. */
typedef ingot_status ingot_operator(const ingot_value *inputs,
                                    size_t input_count, ingot_value *outputs,
                                    size_t output_count);

/* Calls task(argument, i) once for each i below `count`, in any order and on
   any threads, and returns when all have. Tasks never wait for each other. */
typedef void ingot_task(void *argument, int32_t index);
typedef void ingot_parallel_for(void *user, int32_t count, ingot_task *task,
                                void *argument);

/* From NAME_pool_create. Any contexts of any models may share one. */
typedef struct ingot_pool {
  int32_t threads;                  /* Counts the caller's. */
  ingot_parallel_for *parallel_for; /* Its `user` is the pool. */
  void (*destroy)(struct ingot_pool *pool);
} ingot_pool;

/* Caps on the instruction set. Later releases may add numbers. */
enum {
  INGOT_ISA_BEST = 0,
  INGOT_ISA_BASELINE = 10,
  INGOT_ISA_NEON_DOT = 15, /* Only in models with 8-bit products. */
  INGOT_ISA_AVX2 = 20,
  INGOT_ISA_AVX512 = 30,
  INGOT_ISA_AVX512_VNNI = 40, /* Only in models with 8-bit products. */
  INGOT_ISA_AVX512_BF16 = 50  /* Only in models with bfloat16 products. */
};

enum { INGOT_FLUSH_DENORMALS = 1 };

/* How to run. Zero is the default for every field. One thread at a time may
   use a context; it may serve several models. */
typedef struct ingot_context {
  void *workspace; /* Needs no alignment; holds nothing between runs. */
  size_t workspace_bytes;

  int32_t threads; /* Default: the pool's count, or 1 without a pool. */
  int32_t max_isa;
  uint32_t flags;
  uint32_t reserved_flags;
  ingot_pool *pool;
  ingot_parallel_for *parallel_for; /* In place of a pool; set `threads`. */
  void *parallel_for_user;

  /* Only for sizes that depend on values and have no bound. Default: malloc
     and free, or nothing on bare metal. No alignment is needed. */
  void *(*allocate)(void *user, size_t bytes);
  void (*release)(void *user, void *memory);
  void *allocator_user;

  /* The weight file's contents, for a model with external weights. */
  const void *weights;
  size_t weights_bytes;

  /* Called before each launch, and with launch -1 after the last. */
  void (*profile)(void *user, int32_t launch, int64_t flops);
  void *profile_user;

  /* Seeds the random operators. Each of them adds 1 when it runs, so that runs
     differ, and equal states give equal draws. */
  uint64_t random_state;

  void *reserved[16];
  char message[512]; /* Set by a call that fails. */
} ingot_context;

/* A field of NAME_dims, with its inclusive bounds. */
typedef struct ingot_dim {
  const char *name; /* As the model spells it; empty if anonymous. */
  const char *field;
  int64_t lower, upper;
} ingot_dim;

typedef struct ingot_axis {
  const char *formula; /* A Python expression over the fields. */
  int64_t size;        /* -1 unless the formula is a number. */
  int32_t dim;         /* -1 unless the formula is one field. */
} ingot_axis;

enum {
  INGOT_PORT_OPTIONAL = 1,
  INGOT_PORT_VALUE = 2 /* Its size may depend on the inputs' elements. */
};

/* An input or an output. */
typedef struct ingot_port {
  const char *name;
  int32_t kind;
  ingot_type type;
  int32_t rank;
  uint32_t flags;
  const ingot_axis *axes;
} ingot_port;

/* Reflection and the generic call. A later `version` only adds fields at the
   end. The functions are those of the model's header. */
typedef struct ingot_model {
  int32_t version;
  int32_t dim_count, input_count, output_count, launch_count;
  uint32_t flags;
  const char *name;
  const char *compiler;
  const ingot_dim *dims;
  const ingot_port *inputs, *outputs;
  const char *const *launches; /* The ONNX nodes of each launch. */
  const char *weights_file;    /* Null unless the weights are external. */

  ingot_status (*plan_values)(ingot_context *context, const ingot_value *inputs,
                              size_t input_count, ingot_value *outputs,
                              size_t output_count, size_t *workspace_bytes);
  ingot_status (*run_values)(ingot_context *context, const ingot_value *inputs,
                             size_t input_count, ingot_value *outputs,
                             size_t output_count);
  void (*release)(ingot_context *context, ingot_value *value);
  ingot_pool *(*pool_create)(int32_t threads);
  int32_t (*isa)(const ingot_context *context);
  ingot_status (*check_weights)(ingot_context *context);
} ingot_model;

/* The type of `ingot_get_model`, which every shared library exports. */
typedef const ingot_model *ingot_get_model_function(void);

#ifdef __cplusplus
}
#endif

#endif /* INGOT_ABI_1 */

#ifndef INGOT_ABI_2
#define INGOT_ABI_2

#ifdef __cplusplus
extern "C" {
#endif

enum { INGOT_STRING = 8 };

/* Further instruction sets, only in models with 8-bit products. */
enum { INGOT_ISA_NEON_I8MM = 17, INGOT_ISA_AVX_VNNI = 25 };

/* UTF-8, which may hold NULs. One that a model gives is followed by a NUL. If
   it is one of the model's own, it lasts as long as the library. */
typedef struct ingot_string {
  const char *data;
  size_t length;
} ingot_string;

enum {
  INGOT_PORT_DEFAULT = 4, /* An input for which `get_default` works. */
  /* An output whose strings need not be the model's own. Their characters
     follow the elements in `data`, and `length` is the bytes for both. */
  INGOT_PORT_CHARACTERS = 8,
  INGOT_PORT_KEYS = 16 /* The keys of a map. The next input has its values. */
};

/* What else a model's file says of an output. */
typedef struct ingot_output_details {
  /* For a ZipMap, whose output holds the values: a key for each column, as
     int64_t or as ingot_string. */
  ingot_type key_type;
  size_t key_count;
  const void *keys;
  /* Null, or the declared name of each axis, which may be empty. */
  const char *const *axis_names;
} ingot_output_details;

typedef struct ingot_property {
  ingot_string key, value;
} ingot_property;

typedef struct ingot_metadata {
  ingot_string producer, graph_name, domain, description, graph_description;
  int64_t version;
  size_t property_count;
  const ingot_property *properties;
} ingot_metadata;

enum {
  INGOT_ERROR_STATE =
      9, /* The state is damaged, or not for this model or run. */
  INGOT_ERROR_FULL = 10 /* The run would take the state past its capacity. */
};

enum {
  /* The context's allocator provides `memory`; NAME_state_release frees it. */
  INGOT_STATE_ALLOCATE = 1,
  /* With that: `capacity` rises whenever a run needs more. */
  INGOT_STATE_GROW = 2
};

/* What a model that was compiled with --state keeps between runs. The caller
   sets the first three fields, or `flags`, and zeroes the rest. The first run
   settles its batch. One thread at a time may use it. */
typedef struct ingot_state {
  void *memory; /* Aligned for an int64_t; 64 bytes are faster. */
  size_t bytes;
  int64_t capacity; /* The most positions along an axis that grows. */
  uint32_t flags;
  uint32_t reserved_flags;

  int64_t length; /* The positions that it holds. Only to be read. */
  uint64_t model; /* 0 until it has run. */
  void *reserved[4];
} ingot_state;

/* The functions of the header of such a model. */
typedef struct ingot_state_functions {
  ingot_status (*plan_values)(ingot_context *context, const ingot_state *state,
                              const ingot_value *inputs, size_t input_count,
                              ingot_value *outputs, size_t output_count,
                              size_t *workspace_bytes);
  ingot_status (*run_values)(ingot_context *context, ingot_state *state,
                             const ingot_value *inputs, size_t input_count,
                             ingot_value *outputs, size_t output_count);
  ingot_status (*truncate)(ingot_context *context, ingot_state *state,
                           int64_t length);
  ingot_status (*copy)(ingot_context *context, ingot_state *to,
                       const ingot_state *from);
  ingot_status (*save)(ingot_context *context, const ingot_state *state,
                       void *data, size_t *bytes);
  ingot_status (*load)(ingot_context *context, ingot_state *state,
                       const void *data, size_t bytes);
  void (*release)(ingot_context *context, ingot_state *state);
} ingot_state_functions;

/* What an ingot_model is the start of, if its `version` is 2 or more. */
typedef struct ingot_model_2 {
  ingot_model model;
  ingot_metadata metadata;
  const ingot_output_details *output_details;
  /* The graph's inputs that have an initializer, and were compiled as weights.
   */
  size_t constant_input_count;
  const char *const *constant_inputs;
  /* Describes the initializer of an input, which lies among the weights. */
  ingot_status (*get_default)(ingot_context *context, size_t input,
                              ingot_value *value);
  const ingot_state_functions *state; /* Null if the model keeps none. */
} ingot_model_2;

#ifdef __cplusplus
}
#endif

#endif /* INGOT_ABI_2 */
