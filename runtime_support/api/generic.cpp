#include "ingot_runtime/api/generic.h"

#include "ingot_runtime/api/call.h"
#include "ingot_runtime/core/values.h"

namespace ingot_rt {
namespace {

constexpr int64_t kUnbound = -1;

const char *TypeName(ingot_type type) {
  // By number, in one string so that a library needs no relocations for it.
  const char *name =
      "?\0float32\0uint8\0int8\0uint16\0int16\0int32\0int64\0string\0bool\0"
      "float16\0float64\0uint32\0uint64\0complex64\0complex128\0bfloat16\0"
      "float8_e4m3fn\0float8_e4m3fnuz\0float8_e5m2\0float8_e5m2fnuz\0uint4\0"
      "int4\0float4_e2m1fn\0float8_e8m0fnu\0uint2\0int2";
  if (type < INGOT_FLOAT32 || type > INGOT_INT2)
    return "an unknown type";
  while (type > 0)
    type -= *name++ == '\0';
  return name;
}

bool CheckTensor(Env &env, const ingot_port &port, const ingot_value &value) {
  if (value.kind != INGOT_TENSOR) {
    Fail(env, INGOT_ERROR_ARGUMENT, "input '{s}' needs a tensor", {},
         &port.name);
  } else if (value.type != port.type) {
    const char *texts[] = {port.name, TypeName(value.type),
                           TypeName(port.type)};
    Fail(env, INGOT_ERROR_ARGUMENT,
         "input '{s}' is {s}, but the model takes {s}", {}, texts);
  } else if (value.rank < 0 || value.rank > INGOT_MAX_RANK) {
    Fail(env, INGOT_ERROR_SHAPE, "input '{s}' has rank {}", {value.rank},
         &port.name);
  } else if (TensorBytes(env, value.type, Sizes(value.shape, value.rank)) < 0) {
    Fail(env, INGOT_ERROR_SHAPE, "input '{s}' has a negative size", {},
         &port.name);
  }
  return !Failed(env);
}

void CheckSequence(Env &env, const ingot_port &port, const ingot_value &value) {
  if (value.kind != INGOT_SEQUENCE || (value.length > 0 && !value.items)) {
    Fail(env, INGOT_ERROR_ARGUMENT, "input '{s}' needs a sequence", {},
         &port.name);
    return;
  }
  for (size_t i = 0; i < value.length; ++i)
    if (!CheckTensor(env, port, value.items[i]))
      return;
}

// Names the input that gave the dimension its size, and the one that differs.
INGOT_COLD void FailDisagreement(Env &env, const ingot_value *inputs,
                                 int32_t input, int32_t axis) {
  const Model &model = *env.model;
  const int32_t dim = model.inputs[input].axes[axis].dim;
  for (int32_t first = 0; first <= input; ++first) {
    const ingot_port &port = model.inputs[first];
    for (int32_t i = 0; i < port.rank; ++i) {
      if (inputs[first].kind != INGOT_TENSOR || port.axes[i].dim != dim)
        continue;
      const char *texts[] = {model.dims[dim].name, port.name,
                             model.inputs[input].name};
      Fail(env, INGOT_ERROR_SHAPE,
           "dimension '{s}' is {} in input '{s}' (axis {}), but {} in input "
           "'{s}' (axis {})",
           {inputs[first].shape[i], i, inputs[input].shape[axis], axis}, texts);
      return;
    }
  }
}

void BindTensor(Env &env, const ingot_value *inputs, int32_t input,
                int64_t *dims) {
  const ingot_port &port = env.model->inputs[input];
  const ingot_value &value = inputs[input];
  if (!CheckTensor(env, port, value))
    return;
  if (value.rank != port.rank) {
    Fail(env, INGOT_ERROR_SHAPE,
         "input '{s}' has rank {}, but the model takes rank {}",
         {value.rank, port.rank}, &port.name);
    return;
  }
  for (int32_t i = 0; i < port.rank; ++i) {
    const ingot_axis &axis = port.axes[i];
    if (axis.dim < 0) {
      if (value.shape[i] != axis.size)
        Fail(env, INGOT_ERROR_SHAPE,
             "input '{s}' has size {} on axis {}, but the model takes {}",
             {value.shape[i], i, axis.size}, &port.name);
    } else if (dims[axis.dim] == kUnbound) {
      dims[axis.dim] = value.shape[i];
    } else if (dims[axis.dim] != value.shape[i]) {
      FailDisagreement(env, inputs, input, i);
    }
  }
}

void BindInputs(Env &env, const ingot_value *inputs, int64_t *dims) {
  const Model &model = *env.model;
  for (int32_t i = 0; i < model.dim_count; ++i)
    dims[i] = kUnbound;
  for (int32_t i = 0; i < model.input_count && !Failed(env); ++i) {
    const ingot_port &port = model.inputs[i];
    if (inputs[i].kind == INGOT_NONE && (port.flags & INGOT_PORT_OPTIONAL))
      continue;
    if (port.kind == INGOT_SEQUENCE)
      CheckSequence(env, port, inputs[i]);
    else if (port.flags & INGOT_PORT_OPTIONAL)
      CheckTensor(env, port,
                  inputs[i]); // Its shape is checked when it is read.
    else
      BindTensor(env, inputs, i, dims);
  }
}

void PlanGenericCall(Env &env, const Values &values, int64_t *dims) {
  const Model &model = *env.model;
  const size_t inputs = values.inputs ? values.input_count : 0;
  const size_t outputs = values.outputs ? values.output_count : 0;
  if (inputs != size_t(model.input_count) ||
      outputs != size_t(model.output_count)) {
    Fail(env, INGOT_ERROR_ARGUMENT,
         "the model has {} inputs and {} outputs, but got {} and {}",
         {model.input_count, model.output_count, int64_t(inputs),
          int64_t(outputs)});
    return;
  }
  BindInputs(env, values.inputs, dims);
  if (Failed(env))
    return;
  for (int32_t i = 0; i < model.output_count; ++i) {
    values.outputs[i].kind = model.outputs[i].kind;
    values.outputs[i].type = model.outputs[i].type;
    values.outputs[i].rank = model.outputs[i].rank;
  }
  env.planned_values = values.outputs;
  PlanCall(env, dims);
}

void CheckHasData(Env &env, const ingot_port &port, const ingot_value &value) {
  if (value.kind == INGOT_TENSOR && !value.data &&
      TensorBytes(env, value.type, Sizes(value.shape, value.rank)) > 0)
    Fail(env, INGOT_ERROR_ARGUMENT, "input '{s}' is null", {}, &port.name);
}

void *InputPort(Env &env, const ingot_port &port, const ingot_value &value) {
  if (!IsPassedAsValue(port))
    return value.data;
  CheckHasData(env, port, value);
  for (size_t i = 0; value.kind == INGOT_SEQUENCE && i < value.length; ++i)
    CheckHasData(env, port, value.items[i]);
  return const_cast<ingot_value *>(&value);
}

void *OutputPort(Env &env, const ingot_port &port, ingot_value &value) {
  if (IsPassedAsValue(port))
    return &value;
  ReserveTensor(env, port, value);
  return value.data;
}

} // namespace

INGOT_SHARED ingot_status GetDefault(const Model &model, ingot_context *context,
                                     const Default *defaults, size_t input,
                                     ingot_value *value) {
  if (!context)
    return INGOT_ERROR_ARGUMENT;
  Env env = BeginCall(model, *context);
  if (!value || input >= size_t(model.input_count) ||
      !(model.inputs[input].flags & INGOT_PORT_DEFAULT)) {
    Fail(env, INGOT_ERROR_ARGUMENT,
         "input {} has no default, or the value is null", {int64_t(input)});
    return env.status;
  }
  env.weights = static_cast<const int8_t *>(model.weights);
  if (model.find_weights)
    model.find_weights(env);
  if (Failed(env))
    return env.status;
  const Default &found = defaults[input];
  *value = {};
  value->type = model.inputs[input].type;
  value->rank = found.rank;
  for (int32_t axis = 0; axis < found.rank; ++axis)
    value->shape[axis] = found.shape[axis];
  value->data = const_cast<int8_t *>(env.weights + found.offset);
  return INGOT_OK;
}

INGOT_SHARED ingot_status PlanValues(const Model &model, ingot_context *context,
                                     const Values &values, int64_t *dims,
                                     size_t *workspace_bytes) {
  if (!context)
    return INGOT_ERROR_ARGUMENT;
  Env env = BeginCall(model, *context, values.state);
  PlanGenericCall(env, values, dims);
  if (workspace_bytes)
    *workspace_bytes = Failed(env) ? 0 : size_t(env.workspace_bytes);
  return env.status;
}

INGOT_SHARED ingot_status RunValues(const Model &model, ingot_context *context,
                                    const Values &values, int64_t *dims,
                                    void **ports) {
  if (!context)
    return INGOT_ERROR_ARGUMENT;
  Env env = BeginCall(model, *context, values.state);
  PlanGenericCall(env, values, dims);
  if (Failed(env))
    return env.status;

  void **outputs = ports + model.input_count;
  for (int32_t i = 0; i < model.input_count; ++i)
    ports[i] = InputPort(env, model.inputs[i], values.inputs[i]);
  for (int32_t i = 0; i < model.output_count; ++i)
    outputs[i] = OutputPort(env, model.outputs[i], values.outputs[i]);
  env.inputs = ports;
  env.outputs = outputs;
  if (!Failed(env))
    RunCall(env);
  return env.status;
}

} // namespace ingot_rt
