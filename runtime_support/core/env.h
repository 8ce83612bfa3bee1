// The state of one call of a model, and all that generated code may do with it.

#ifndef INGOT_CORE_ENV_H
#define INGOT_CORE_ENV_H

#include "ingot_runtime/api/abi.h"
#include "ingot_runtime/core/function_ref.h"
#include "ingot_runtime/core/platform.h"

namespace ingot_rt {

struct Allocation;
struct MadeStrings;
struct Model;

struct Env {
  int64_t threads = 1;
  const int64_t *parameters = nullptr;
  // For each port, its elements, or its `ingot_value` if it is passed as one.
  // Null when only planning.
  void *const *inputs = nullptr;
  void *const *outputs = nullptr;
  int8_t *workspace = nullptr;
  const int8_t *weights = nullptr;
  int32_t status = INGOT_OK;

  ingot_context *context = nullptr;
  const Model *model = nullptr;
  Allocation *allocations = nullptr;
  MadeStrings *made_strings = nullptr;
  // Its tensors follow the outputs.
  ingot_state *state = nullptr;
  // What a run that found the state full asked for.
  int64_t needed_capacity = 0;

  // Beyond this many bytes of weights, a product of one row reads them fastest
  // as one prefetched stream.
  int64_t one_stream_bytes = INT64_MAX;
  // The weights that products of one row have read: their size in all, and the
  // highest address at which some begin.
  int64_t row_weight_bytes = 0;
  uintptr_t last_row_weights = 0;

  // Where Plan leaves its results. Each array is null if nobody wants it.
  int64_t workspace_bytes = 0;
  ingot_value *planned_values = nullptr;
  int64_t (*planned_shapes)[INGOT_MAX_RANK] = nullptr;
  int32_t *planned_ranks = nullptr;
  size_t *planned_bytes = nullptr;
};

// A list of sizes. Functions that take one also take `{N, S, 384}` or `{}`.
struct Sizes {
  INGOT_ALWAYS_INLINE Sizes() {}
  INGOT_ALWAYS_INLINE explicit Sizes(const int64_t *data, int64_t count)
      : data(data), count(count) {}

  const int64_t *data = nullptr;
  int64_t count = 0;
};

// Field `i` of the dimensions, already checked against its bounds.
INGOT_ALWAYS_INLINE int64_t Parameter(const Env &env, int64_t i) {
  return env.parameters[i];
}
INGOT_ALWAYS_INLINE int64_t Threads(const Env &env) { return env.threads; }

// Inputs and outputs have no particular alignment.
INGOT_ALWAYS_INLINE const int8_t *Input(const Env &env, int64_t i) {
  return static_cast<const int8_t *>(env.inputs[i]);
}
INGOT_ALWAYS_INLINE int8_t *Output(const Env &env, int64_t i) {
  return static_cast<int8_t *>(env.outputs[i]);
}
// For a sequence or an optional, whose kind and types are already checked.
INGOT_ALWAYS_INLINE const ingot_value &InputValue(const Env &env, int64_t i) {
  return *static_cast<const ingot_value *>(env.inputs[i]);
}
INGOT_ALWAYS_INLINE ingot_value &OutputValue(const Env &env, int64_t i) {
  return *static_cast<ingot_value *>(env.outputs[i]);
}
INGOT_ALWAYS_INLINE int8_t *Workspace(const Env &env) { return env.workspace; }
INGOT_ALWAYS_INLINE const int8_t *Weights(const Env &env) {
  return env.weights;
}

// The elements that start at a byte offset.
template <class T>
INGOT_ALWAYS_INLINE T *At(int8_t *bytes, int64_t offset) {
  return reinterpret_cast<T *>(bytes + offset);
}
template <class T>
INGOT_ALWAYS_INLINE const T *At(const int8_t *bytes, int64_t offset) {
  return reinterpret_cast<const T *>(bytes + offset);
}

// Failure. The first one wins, and any thread may report one. In `format`, `{}`
// takes the next of `values`, `{s}` the next of `texts`, and `{{` is a brace.

INGOT_COLD void FailWithMessage(Env &env, ingot_status status,
                                const char *format, Sizes values,
                                const char *const *texts);

INGOT_ALWAYS_INLINE void Fail(Env &env, ingot_status status, const char *format,
                              Sizes values = {},
                              const char *const *texts = nullptr) {
#if INGOT_MESSAGES
  FailWithMessage(env, status, format, values, texts);
#else
  (void)format, (void)values, (void)texts;
  FailWithMessage(env, status, "", {}, nullptr);
#endif
}
template <size_t N>
INGOT_ALWAYS_INLINE void Fail(Env &env, ingot_status status, const char *format,
                              const int64_t (&values)[N],
                              const char *const *texts = nullptr) {
  Fail(env, status, format, Sizes(values, N), texts);
}

INGOT_ALWAYS_INLINE bool Failed(const Env &env) {
  return INGOT_RARELY(LoadRelaxed(&env.status) != INGOT_OK);
}

// A condition on dimensions does not hold.
INGOT_ALWAYS_INLINE void FailShape(Env &env, const char *format, Sizes values) {
  Fail(env, INGOT_ERROR_SHAPE, format, values);
}
template <size_t N>
INGOT_ALWAYS_INLINE void FailShape(Env &env, const char *format,
                                   const int64_t (&values)[N]) {
  Fail(env, INGOT_ERROR_SHAPE, format, values);
}

// A condition on elements does not hold.
INGOT_ALWAYS_INLINE void FailValue(Env &env, const char *format, Sizes values) {
  Fail(env, INGOT_ERROR_VALUE, format, values);
}
template <size_t N>
INGOT_ALWAYS_INLINE void FailValue(Env &env, const char *format,
                                   const int64_t (&values)[N]) {
  Fail(env, INGOT_ERROR_VALUE, format, values);
}

// Arithmetic on sizes. An overflow is a failure, and gives 0.

INGOT_COLD int64_t FailOverflow(Env &env);

INGOT_ALWAYS_INLINE int64_t CheckedAdd(Env &env, int64_t a, int64_t b) {
  int64_t sum;
  return INGOT_RARELY(AddOverflows(a, b, &sum)) ? FailOverflow(env) : sum;
}
INGOT_ALWAYS_INLINE int64_t CheckedSub(Env &env, int64_t a, int64_t b) {
  int64_t rest;
  return INGOT_RARELY(SubOverflows(a, b, &rest)) ? FailOverflow(env) : rest;
}
INGOT_ALWAYS_INLINE int64_t CheckedMul(Env &env, int64_t a, int64_t b) {
  int64_t total;
  return INGOT_RARELY(MulOverflows(a, b, &total)) ? FailOverflow(env) : total;
}

// Never traps: a divisor of 0 gives 0, and INT64_MIN / -1 wraps.
INGOT_ALWAYS_INLINE int64_t FloorDiv(int64_t a, int64_t b) {
  if (b == 0)
    return 0;
  if (b == -1)
    return int64_t(0 - uint64_t(a));
  if (b > 0)
    return a >= 0 ? int64_t(uint64_t(a) / uint64_t(b))
                  : ~int64_t(uint64_t(~a) / uint64_t(b));
  return a / b - (a > 0 && a % b != 0);
}
INGOT_ALWAYS_INLINE int64_t MinSize(int64_t a, int64_t b) {
  return a < b ? a : b;
}
INGOT_ALWAYS_INLINE int64_t MaxSize(int64_t a, int64_t b) {
  return a < b ? b : a;
}

// The results of Plan. For an output passed as an `ingot_value`, a size is an
// upper bound, or -1 if there is none.

void SetOutputShape(Env &env, int64_t i, Sizes shape);
template <size_t N>
INGOT_ALWAYS_INLINE void SetOutputShape(Env &env, int64_t i,
                                        const int64_t (&shape)[N]) {
  SetOutputShape(env, i, Sizes(shape, N));
}
// For an output whose rank varies: drops leading axes of size 1 from the shape
// that was planned, or in Run from the one that was written.
void SetOutputRank(Env &env, int64_t i, int64_t rank);
// Without the slack for alignment.
INGOT_ALWAYS_INLINE void SetWorkspaceBytes(Env &env, int64_t bytes) {
  env.workspace_bytes = bytes;
}

// Outputs passed as an `ingot_value`. Too little capacity is a failure, which
// leaves the shape or length that is needed in the value.

// Copies a finished tensor to output `i`.
void WriteOutput(Env &env, int64_t i, const void *data, Sizes shape);
template <size_t N>
INGOT_ALWAYS_INLINE void WriteOutput(Env &env, int64_t i, const void *data,
                                     const int64_t (&shape)[N]) {
  WriteOutput(env, i, data, Sizes(shape, N));
}
// Makes output `i` a sequence, whose items WriteOutputItem must then fill.
void SetOutputLength(Env &env, int64_t i, int64_t length);
void WriteOutputItem(Env &env, int64_t i, int64_t item, const void *data,
                     Sizes shape);
template <size_t N>
INGOT_ALWAYS_INLINE void WriteOutputItem(Env &env, int64_t i, int64_t item,
                                         const void *data,
                                         const int64_t (&shape)[N]) {
  WriteOutputItem(env, i, item, data, Sizes(shape, N));
}
// Makes output `i` an absent optional.
void SetOutputNone(Env &env, int64_t i);

// Memory from the context's allocator, for the thread that called Run alone.
// Gives null after a failure. What is live when Run returns is freed then.
int8_t *Allocate(Env &env, int64_t bytes);
// Ignores null.
void Release(Env &env, void *memory);
// Gives `place` instead if it has room.
inline int8_t *AllocateIfLarger(Env &env, int64_t bytes, int8_t *place,
                                int64_t room) {
  return bytes <= room ? place : Allocate(env, bytes);
}
inline void ReleaseIfLarger(Env &env, void *memory, const void *place) {
  if (memory != place)
    Release(env, memory);
}

// Tells the profiler, if there is one, that a launch begins.
INGOT_ALWAYS_INLINE void Mark(Env &env, int64_t launch, int64_t flops) {
  if (INGOT_HOSTED && INGOT_RARELY(env.context->profile))
    env.context->profile(env.context->profile_user, int32_t(launch), flops);
}

} // namespace ingot_rt

#endif // INGOT_CORE_ENV_H
