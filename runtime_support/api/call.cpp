#include "ingot_runtime/api/call.h"

#include "ingot_runtime/api/processor.h"
#include "ingot_runtime/core/denormals.h"
#include "ingot_runtime/core/memory.h"

namespace ingot_rt {
namespace {

INGOT_COLD void FailBounds(Env &env, const ingot_dim &dim, int64_t size) {
  if (size < 0)
    Fail(env, INGOT_ERROR_SHAPE, "dimension '{s}' is negative: {}", {size},
         &dim.field);
  else if (dim.lower == dim.upper)
    Fail(env, INGOT_ERROR_SHAPE,
         "dimension '{s}' is {}, but the model was compiled for {}",
         {size, dim.lower}, &dim.field);
  else
    Fail(env, INGOT_ERROR_SHAPE,
         "dimension '{s}' is {}, but the model was compiled for {}..{}",
         {size, dim.lower, dim.upper}, &dim.field);
}

// An empty input may be null.
INGOT_COLD void CheckNullInput(Env &env, const ingot_port &port) {
  for (int32_t i = 0; i < port.rank; ++i) {
    const ingot_axis &axis = port.axes[i];
    if ((axis.dim < 0 ? axis.size : env.parameters[axis.dim]) == 0)
      return;
  }
  Fail(env, INGOT_ERROR_ARGUMENT, "input '{s}' is null", {}, &port.name);
}

void CheckPorts(Env &env) {
  const Model &model = *env.model;
  for (int32_t i = 0; i < model.input_count; ++i)
    if (!env.inputs[i])
      CheckNullInput(env, model.inputs[i]);
  for (int32_t i = 0; i < model.output_count; ++i)
    if (!env.outputs[i] && IsPassedAsValue(model.outputs[i]))
      Fail(env, INGOT_ERROR_ARGUMENT, "output '{s}' is null", {},
           &model.outputs[i].name);
}

void ClaimWorkspace(Env &env) {
  const ingot_context &context = *env.context;
  const size_t given = context.workspace ? context.workspace_bytes : 0;
  if (given < size_t(env.workspace_bytes)) {
    Fail(env, INGOT_ERROR_WORKSPACE,
         "the workspace has {} bytes, but this run needs {}",
         {int64_t(given), env.workspace_bytes});
    return;
  }
  const uintptr_t address = reinterpret_cast<uintptr_t>(context.workspace);
  env.workspace = static_cast<int8_t *>(context.workspace);
  if (env.workspace_bytes > 0)
    env.workspace += (0 - address) % kBufferAlignment;
}

} // namespace

INGOT_SHARED void ReplacePinnedZeros(const Model &model, int64_t *dims) {
  for (int32_t i = 0; dims && i < model.dim_count; ++i)
    if (dims[i] == 0 && model.dims[i].lower == model.dims[i].upper)
      dims[i] = model.dims[i].lower;
}

INGOT_SHARED void PlanCall(Env &env, int64_t *dims) {
  const ingot_context &context = *env.context;
  const Model &model = *env.model;
  if (context.threads < 0) {
    Fail(env, INGOT_ERROR_ARGUMENT, "the context has {} threads",
         {context.threads});
    return;
  }
  if (INGOT_HOSTED && context.threads > 0)
    env.threads = context.threads;
  else if (INGOT_HOSTED && context.pool)
    env.threads = context.pool->threads;

  if (!dims && model.dim_count > 0) {
    Fail(env, INGOT_ERROR_ARGUMENT, "the dimensions are null");
    return;
  }
  if (model.state)
    model.state->bind(env, dims);
  if (Failed(env))
    return;
  for (int32_t i = 0; i < model.dim_count; ++i) {
    if (dims[i] < model.dims[i].lower || dims[i] > model.dims[i].upper) {
      FailBounds(env, model.dims[i], dims[i]);
      return;
    }
  }

  env.parameters = dims;
  model.plan(env);
  if (env.workspace_bytes < 0 ||
      env.workspace_bytes > PTRDIFF_MAX - kBufferAlignment)
    FailOverflow(env);
  else if (env.workspace_bytes > 0)
    env.workspace_bytes += kBufferAlignment - 1;
}

INGOT_SHARED void RunCall(Env &env) {
  const ingot_context &context = *env.context;
  const Model &model = *env.model;
  CheckPorts(env);
  ClaimWorkspace(env);
  if (env.threads > 1 && !context.pool && !context.parallel_for)
    Fail(env, INGOT_ERROR_ARGUMENT,
         "the context has {} threads, but neither a pool nor a parallel_for",
         {env.threads});
  env.weights = static_cast<const int8_t *>(model.weights);
  if (model.find_weights)
    model.find_weights(env);
  const Variant *variant = RequireVariant(env, context.max_isa);
  if (Failed(env))
    return;
  env.one_stream_bytes = GetOneStreamBytes();

  const DenormalMode mode(context);
  if (model.state)
    model.state->run(env, variant->run);
  else
    variant->run(env);
  mode.Restore();
  Mark(env, -1, 0);
  ReleaseAll(env);
}

INGOT_SHARED ingot_status PlanModel(const Model &model, ingot_context *context,
                                    int64_t *dims, size_t *workspace_bytes,
                                    int64_t (*shapes)[INGOT_MAX_RANK],
                                    int32_t *ranks, size_t *bytes,
                                    const ingot_state *state) {
  if (!context)
    return INGOT_ERROR_ARGUMENT;
  Env env = BeginCall(model, *context, state);
  env.planned_shapes = shapes;
  env.planned_ranks = ranks;
  env.planned_bytes = bytes;
  for (int32_t i = 0; ranks && i < model.output_count; ++i)
    ranks[i] = model.outputs[i].rank;
  ReplacePinnedZeros(model, dims);
  PlanCall(env, dims);
  if (workspace_bytes)
    *workspace_bytes = Failed(env) ? 0 : size_t(env.workspace_bytes);
  return env.status;
}

INGOT_SHARED ingot_status RunFixedModel(void (*run)(Env &), const void *weights,
                                        size_t workspace_bytes,
                                        ingot_context *context,
                                        void *const *ports, int inputs,
                                        int outputs) {
  if (!context)
    return INGOT_ERROR_ARGUMENT;
  context->message[0] = '\0';
  Env env;
  env.context = context;
  env.inputs = ports;
  env.outputs = ports + inputs;
  env.weights = static_cast<const int8_t *>(weights);
  env.workspace_bytes = int64_t(workspace_bytes);
  for (int i = 0; i < inputs + outputs; ++i)
    if (!ports[i])
      Fail(env, INGOT_ERROR_ARGUMENT, "an input or an output is null");
  ClaimWorkspace(env);
  if (!Failed(env))
    run(env);
  return env.status;
}

INGOT_SHARED ingot_status RunModel(const Model &model, ingot_context *context,
                                   int64_t *dims, void *const *ports,
                                   ingot_state *state) {
  if (!context)
    return INGOT_ERROR_ARGUMENT;
  Env env = BeginCall(model, *context, state);
  env.inputs = ports;
  env.outputs = ports + model.input_count;
  ReplacePinnedZeros(model, dims);
  PlanCall(env, dims);
  if (!Failed(env))
    RunCall(env);
  return env.status;
}

} // namespace ingot_rt
