#include "ingot_runtime/api/state.h"

#include "ingot_runtime/api/call.h"
#include "ingot_runtime/core/memory.h"

namespace ingot_rt {
namespace {

bool Allocates(const ingot_state &state) {
  return state.flags & INGOT_STATE_ALLOCATE;
}

bool Grows(const ingot_state &state) {
  return Allocates(state) && (state.flags & INGOT_STATE_GROW);
}

int8_t *MemoryAt(const ingot_state &state, int64_t offset) {
  return static_cast<int8_t *>(state.memory) + offset;
}

// Of the dimensions that grow, or else of any length.
int64_t FindLength(const StateLayout &layout, const ingot_state &state) {
  int64_t grown = -1, replaced = 0;
  for (int32_t i = 0; i < layout.dim_count; ++i) {
    if (layout.dims[i].role == StateRole::kGrows)
      grown = MaxSize(grown, StateSizes(state)[i]);
    else if (layout.dims[i].role == StateRole::kReplaced)
      replaced = MaxSize(replaced, StateSizes(state)[i]);
  }
  return grown < 0 ? replaced : grown;
}

void SetNewDims(const Model &model, int64_t *dims) {
  for (int32_t i = model.state->passed_dim_count; i < model.dim_count; ++i)
    dims[i] = model.dims[i].lower;
}

// Gives `state` memory for `dims`, and leaves what it had for the caller to
// free. Unless it `moves`, it keeps memory that is large enough.
void FindMemory(Env &env, ingot_state &state, const int64_t *dims, bool moves) {
  const int64_t bytes = PlaceTensors(env, dims, state.capacity);
  const size_t given = state.memory ? state.bytes : 0;
  if (Failed(env) || (!moves && state.memory && size_t(bytes) <= given))
    return;
  if (!Allocates(state)) {
    Fail(env, INGOT_ERROR_STATE,
         "the state has {} bytes, but needs {} at a capacity of {}",
         {int64_t(given), bytes, state.capacity});
    return;
  }
  state.memory = AllocateBlock(env, bytes);
  state.bytes = size_t(bytes);
}

void Fill(Env &env, ingot_state &state, const int64_t *dims, int64_t capacity,
          bool moves,
          FunctionRef<const StateTensor &, int8_t *, int64_t> fill) {
  const StateLayout &layout = *env.model->state;
  ingot_state filled = state;
  filled.capacity = capacity;
  FindMemory(env, filled, dims, moves);
  if (Failed(env))
    return;
  PlaceTensors(env, dims, capacity,
               [&](const StateTensor &tensor, int64_t offset) {
                 fill(tensor, MemoryAt(filled, offset), capacity);
               });
  for (int32_t i = 0; i < layout.dim_count; ++i)
    StateSizes(filled)[i] = dims[layout.dims[i].field];
  if (filled.memory != state.memory)
    ReleaseBlock(env.context, state.memory);
  state = filled;
}

// Takes the tensors of a state one after the other.
struct Source {
  void operator()(const StateTensor &tensor, int8_t *to,
                  int64_t capacity) const {
    offset += -offset & (kBufferAlignment - 1);
    tensor.Copy(MemoryAt(state, offset), state.capacity, to, capacity);
    offset += tensor.Bytes(env, state.capacity);
  }

  Env &env;
  ingot_state state;
  mutable int64_t offset =
      env.model->state->dim_count * int64_t{sizeof(int64_t)};
};

} // namespace

INGOT_SHARED bool CheckState(Env &env, const ingot_state *state) {
  if (!state)
    Fail(env, INGOT_ERROR_ARGUMENT,
         "the model keeps a state, and the call has none");
  else if (state->model != 0 && state->model != env.model->state->build)
    Fail(env, INGOT_ERROR_STATE, "the state belongs to another model");
  else if (state->capacity < 0)
    Fail(env, INGOT_ERROR_ARGUMENT, "the state has a capacity of {}",
         {state->capacity});
  else if (reinterpret_cast<uintptr_t>(state->memory) % alignof(int64_t) != 0 ||
           (state->model != 0 && !state->memory))
    Fail(env, INGOT_ERROR_ARGUMENT,
         "the state's memory is null, or not aligned for an int64_t");
  return !Failed(env);
}

INGOT_SHARED void StartTensor(Env &env, const StateTensor &tensor, void *to) {
  const StateLayout &layout = *env.model->state;
  const int64_t start =
      layout.starts ? layout.starts[&tensor.port - layout.tensors] : -1;
  const size_t bytes = size_t(tensor.Bytes(env, kDense));
  if (start < 0)
    INGOT_C(memset)(to, 0, bytes);
  else
    INGOT_C(memcpy)(to, env.weights + start, bytes);
}

INGOT_SHARED void ReadStateDims(const StateLayout &layout,
                                const ingot_state &state, int64_t *dims) {
  for (int32_t i = 0; i < layout.dim_count; ++i)
    dims[layout.dims[i].field] = StateSizes(state)[i];
}

INGOT_SHARED void
FillState(Env &env, ingot_state &state, const int64_t *dims,
          FunctionRef<const StateTensor &, int8_t *, int64_t> fill) {
  const StateLayout &layout = *env.model->state;
  int64_t longest = 0;
  for (int32_t i = 0; i < layout.dim_count; ++i)
    if (layout.dims[i].role != StateRole::kFixed)
      longest = MaxSize(longest, dims[layout.dims[i].field]);
  env.state = &state;
  if (!Grows(state))
    ReserveState(env, longest);
  Fill(env, state, dims,
       longest > state.capacity ? CheckedMul(env, longest, 2) : state.capacity,
       /*moves=*/false, fill);
  if (Failed(env))
    return;
  state.model = layout.build;
  state.length = FindLength(layout, state);
}

INGOT_SHARED void BindState(Env &env, int64_t *dims) {
  const Model &model = *env.model;
  const StateLayout &layout = *model.state;
  SetNewDims(model, dims);
  if (env.state && !CheckState(env, env.state))
    return;
  const bool is_new = !env.state || env.state->model == 0;
  for (int32_t i = 0; i < layout.dim_count; ++i) {
    const StateDim &dim = layout.dims[i];
    if (is_new && dim.role == StateRole::kFixed)
      continue;
    const int64_t held = is_new ? 0 : StateSizes(*env.state)[i];
    if (dim.field >= layout.passed_dim_count)
      dims[dim.field] = held;
    else if (dims[dim.field] != held)
      Fail(env, INGOT_ERROR_STATE,
           "dimension '{s}' is {} in the state, but {} in this run",
           {held, dims[dim.field]}, &model.dims[dim.field].field);
  }
}

INGOT_SHARED void RunWithState(Env &env, void (*body)(Env &)) {
  if (!CheckState(env, env.state))
    return;
  ingot_state &state = *env.state;
  const int64_t *dims = env.parameters;
  if (state.model == 0)
    Fill(env, state, dims, state.capacity, /*moves=*/false,
         [&](const StateTensor &tensor, int8_t *memory, int64_t) {
           StartTensor(env, tensor, memory);
         });
  while (!Failed(env)) {
    void **port = const_cast<void **>(env.outputs) + env.model->output_count;
    const int64_t bytes = PlaceTensors(
        env, dims, state.capacity, [&](const StateTensor &, int64_t offset) {
          *port++ = MemoryAt(state, offset);
        });
    if (Failed(env) || size_t(bytes) > state.bytes)
      return Fail(env, INGOT_ERROR_STATE,
                  "the state's capacity or size has changed since it began");
    const uint64_t random_state = env.context->random_state;
    body(env);
    if (env.status != INGOT_ERROR_FULL || !Grows(state))
      break;
    ReleaseAll(env);
    env.status = INGOT_OK;
    env.context->message[0] = '\0';
    env.context->random_state = random_state;
    Fill(env, state, dims, CheckedMul(env, env.needed_capacity, 2),
         /*moves=*/true, Source{env, state});
  }
  if (Failed(env))
    return;
  state.model = env.model->state->build;
  state.length = FindLength(*env.model->state, state);
}

INGOT_SHARED size_t StateBytes(const Model &model, int64_t *dims,
                               int64_t capacity) {
  ingot_context context = {};
  Env env = BeginCall(model, context);
  ReplacePinnedZeros(model, dims);
  SetNewDims(model, dims);
  const int64_t bytes = capacity < 0 ? 0 : PlaceTensors(env, dims, capacity);
  return Failed(env) ? 0 : size_t(bytes);
}

INGOT_SHARED ingot_status TruncateState(const Model &model,
                                        ingot_context *context,
                                        ingot_state *state, int64_t length) {
  if (!context)
    return INGOT_ERROR_ARGUMENT;
  Env env = BeginCall(model, *context);
  if (!CheckState(env, state))
    return env.status;
  const StateLayout &layout = *model.state;
  if (length < 0 || length > state->length) {
    Fail(env, INGOT_ERROR_ARGUMENT, "cannot truncate {} positions to {}",
         {state->length, length});
  } else if (length == 0) {
    state->model = 0;
    state->length = 0;
  } else if (length < state->length) {
    const auto grows = [&](int32_t i) {
      return layout.dims[i].role == StateRole::kGrows;
    };
    bool goes_back = layout.can_go_back;
    for (int32_t i = 0; i < layout.dim_count; ++i)
      goes_back &= !grows(i) || StateSizes(*state)[i] == state->length;
    if (!goes_back) {
      Fail(env, INGOT_ERROR_STATE,
           "cannot truncate a state that is recurrent, or whose caches differ "
           "in length; keep a copy to go back to");
      return env.status;
    }
    for (int32_t i = 0; i < layout.dim_count; ++i)
      if (grows(i))
        StateSizes(*state)[i] = length;
    state->length = length;
  }
  return env.status;
}

INGOT_SHARED ingot_status CopyState(const Model &model, ingot_context *context,
                                    ingot_state *to, const ingot_state *from,
                                    int64_t *dims) {
  if (!context)
    return INGOT_ERROR_ARGUMENT;
  Env env = BeginCall(model, *context);
  if (!CheckState(env, to) || !CheckState(env, from) || to == from)
    return env.status;
  if (from->model == 0)
    return TruncateState(model, context, to, 0);
  ReadStateDims(*model.state, *from, dims);
  FillState(env, *to, dims, Source{env, *from});
  return env.status;
}

INGOT_SHARED void ReleaseState(ingot_context *context, ingot_state *state) {
  if (!state)
    return;
  if (Allocates(*state)) {
    ReleaseBlock(context, state->memory);
    state->memory = nullptr;
    state->bytes = 0;
  }
  state->model = 0;
  state->length = 0;
}

} // namespace ingot_rt
