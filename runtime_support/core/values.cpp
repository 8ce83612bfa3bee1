#include "ingot_runtime/core/values.h"

#include "ingot_runtime/core/memory.h"

namespace ingot_rt {
namespace {

bool Allocates(const ingot_value &value) {
  return value.flags & INGOT_VALUE_ALLOCATE;
}

void ReleaseOwnMemory(const ingot_context *context, ingot_value &value) {
  if (!Allocates(value))
    return;
  ReleaseBlock(context, value.items);
  ReleaseBlock(context, value.data);
  value.items = nullptr;
  value.data = nullptr;
  value.capacity = 0;
}

void WriteTensor(Env &env, const ingot_port &port, ingot_value &value,
                 const void *data, Sizes shape) {
  SetShape(port, value, shape);
  const int64_t bytes = ReserveTensor(env, port, value);
  if (bytes > 0 && !Failed(env))
    INGOT_C(memcpy)(value.data, data, size_t(bytes));
}

} // namespace

INGOT_SHARED void ReserveBytes(Env &env, const ingot_port &port,
                               ingot_value &value, int64_t bytes) {
  const size_t capacity = value.data ? value.capacity : 0;
  if (bytes <= 0 || uint64_t(bytes) <= capacity)
    return;
  if (!Allocates(value))
    return Fail(env, INGOT_ERROR_CAPACITY,
                "output '{s}' needs {} bytes, but its capacity is {}",
                {bytes, int64_t(capacity)}, &port.name);
  ReleaseValue(env.context, &value);
  value.data = AllocateBlock(env, bytes);
  value.capacity = value.data ? size_t(bytes) : 0;
}

INGOT_SHARED int64_t ReserveTensor(Env &env, const ingot_port &port,
                                   ingot_value &value) {
  const int64_t bytes =
      TensorBytes(env, value.type, Sizes(value.shape, value.rank));
  ReserveBytes(env, port, value, bytes);
  return bytes;
}

INGOT_SHARED void SetShape(const ingot_port &port, ingot_value &value,
                           Sizes shape) {
  value.kind = INGOT_TENSOR;
  value.type = port.type;
  value.rank = int32_t(shape.count);
  for (int64_t axis = 0; axis < shape.count; ++axis)
    value.shape[axis] = shape.data[axis];
}

INGOT_SHARED void ReleaseValue(ingot_context *context, ingot_value *value) {
  if (!value)
    return;
  for (size_t i = 0; value->items && i < value->capacity; ++i)
    ReleaseOwnMemory(context, value->items[i]);
  ReleaseOwnMemory(context, *value);
}

INGOT_SHARED void WriteOutput(Env &env, int64_t i, const void *data,
                              Sizes shape) {
  WriteTensor(env, env.model->outputs[i], OutputValue(env, i), data, shape);
}

INGOT_SHARED void SetOutputLength(Env &env, int64_t i, int64_t length) {
  const ingot_port &port = env.model->outputs[i];
  ingot_value &value = OutputValue(env, i);
  value.kind = INGOT_SEQUENCE;
  value.type = port.type;
  value.length = size_t(length);
  const size_t capacity = value.items ? value.capacity : 0;
  if (value.length <= capacity)
    return;
  if (!Allocates(value)) {
    Fail(env, INGOT_ERROR_CAPACITY,
         "output '{s}' has {} items, but its capacity is {}",
         {length, int64_t(capacity)}, &port.name);
    return;
  }
  ReleaseValue(env.context, &value);
  value.items = static_cast<ingot_value *>(
      AllocateBlock(env, CheckedMul(env, length, sizeof(ingot_value))));
  if (Failed(env))
    return;
  value.capacity = value.length;
  for (size_t item = 0; item < value.length; ++item) {
    value.items[item] = {};
    value.items[item].flags = INGOT_VALUE_ALLOCATE;
  }
}

INGOT_SHARED void WriteOutputItem(Env &env, int64_t i, int64_t item,
                                  const void *data, Sizes shape) {
  ingot_value &value = OutputValue(env, i);
  if (value.items && size_t(item) < value.capacity)
    WriteTensor(env, env.model->outputs[i], value.items[item], data, shape);
}

INGOT_SHARED void SetOutputNone(Env &env, int64_t i) {
  OutputValue(env, i).kind = INGOT_NONE;
}

} // namespace ingot_rt
