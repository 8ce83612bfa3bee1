// The sizes of inputs and outputs.

#include "ingot_runtime/core/model.h"

namespace ingot_rt {

INGOT_SHARED int64_t TensorBytes(Env &env, ingot_type type, Sizes shape) {
  int64_t bytes = BytesPerElement(type);
  bool overflows = false, empty = false, unknown = false;
  for (int64_t axis = 0; axis < shape.count; ++axis) {
    overflows |= MulOverflows(bytes, shape.data[axis], &bytes);
    empty |= shape.data[axis] == 0;
    unknown |= shape.data[axis] < 0;
  }
  if (unknown)
    return -1;
  if (empty)
    return 0;
  return overflows || bytes > PTRDIFF_MAX ? FailOverflow(env) : bytes;
}

static bool IsBeyondMemory(Sizes shape) {
  int64_t count = sizeof(int64_t);
  for (int64_t axis = 0; axis < shape.count; ++axis)
    if (MulOverflows(count, shape.data[axis], &count))
      return true;
  return false;
}

INGOT_SHARED void SetOutputShape(Env &env, int64_t i, Sizes shape) {
  const ingot_port &port = env.model->outputs[i];
  // A value's shape is only a bound, of which no run may come near.
  const int64_t bytes = IsPassedAsValue(port) && IsBeyondMemory(shape)
                            ? -1
                            : TensorBytes(env, port.type, shape);
  if (!IsPassedAsValue(port)) {
    if (bytes < 0)
      Fail(env, INGOT_ERROR_SHAPE, "output '{s}' would have a negative size",
           {}, &port.name);
    if (env.outputs && !env.outputs[i] && bytes > 0)
      Fail(env, INGOT_ERROR_ARGUMENT, "output '{s}' is null", {}, &port.name);
  }
  if (env.planned_bytes)
    env.planned_bytes[i] =
        bytes < 0 || (port.flags & INGOT_PORT_CHARACTERS) ? 0 : size_t(bytes);
  int64_t *planned = env.planned_values   ? env.planned_values[i].shape
                     : env.planned_shapes ? env.planned_shapes[i]
                                          : nullptr;
  for (int64_t axis = 0; planned && axis < shape.count; ++axis)
    planned[axis] = shape.data[axis];
}

INGOT_SHARED void SetOutputRank(Env &env, int64_t i, int64_t rank) {
  const ingot_port &port = env.model->outputs[i];
  int64_t *shape = env.planned_shapes ? env.planned_shapes[i] : nullptr;
  int32_t *current = env.planned_ranks ? env.planned_ranks + i : nullptr;
  ingot_value *value = env.planned_values ? env.planned_values + i
                       : env.outputs && IsPassedAsValue(port)
                           ? &OutputValue(env, i)
                           : nullptr;
  if (value) {
    shape = value->shape;
    current = &value->rank;
  }
  if (!shape || !current)
    return;
  for (int64_t axis = 0; axis < rank; ++axis)
    shape[axis] = shape[axis + *current - rank];
  *current = int32_t(rank);
}

} // namespace ingot_rt
