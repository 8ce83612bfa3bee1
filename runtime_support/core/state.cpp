#include "ingot_runtime/core/state.h"

namespace ingot_rt {

INGOT_SHARED StateTensor::StateTensor(const StateLayout &layout, int32_t index,
                                      const int64_t *dims)
    : port(layout.tensors[index]) {
  for (int32_t axis = 0; axis < port.rank; ++axis) {
    const int32_t field = port.axes[axis].dim;
    shape[axis] = field < 0 ? port.axes[axis].size : dims[field];
    for (int32_t i = 0; i < layout.dim_count; ++i)
      if (layout.dims[i].field == field &&
          layout.dims[i].role != StateRole::kFixed)
        lengths_ |= 1U << axis;
  }
}

INGOT_SHARED int64_t StateTensor::Bytes(Env &env, int64_t capacity) const {
  int64_t room[INGOT_MAX_RANK];
  for (int32_t axis = 0; axis < port.rank; ++axis)
    room[axis] =
        (lengths_ >> axis & 1) && capacity != kDense ? capacity : shape[axis];
  const int64_t bytes = TensorBytes(env, port.type, Sizes(room, port.rank));
  return bytes < 0 ? FailOverflow(env) : bytes;
}

// The bytes from one position of `axis` to the next.
INGOT_SHARED int64_t StateTensor::Stride(int32_t axis, int64_t capacity) const {
  int64_t bytes = BytesPerElement(port.type);
  while (++axis < port.rank)
    bytes *=
        (lengths_ >> axis & 1) && capacity != kDense ? capacity : shape[axis];
  return bytes;
}

INGOT_SHARED void StateTensor::Copy(const void *from, int64_t from_capacity,
                                    void *to, int64_t to_capacity,
                                    int32_t axis) const {
  for (int32_t i = 0; axis == 0 && i < port.rank; ++i)
    if (shape[i] == 0)
      return;
  if (lengths_ >> axis <= 1) {
    INGOT_C(memcpy)(to, from, size_t(Stride(axis - 1, kDense)));
    return;
  }
  for (int64_t i = 0; i < shape[axis]; ++i)
    Copy(static_cast<const int8_t *>(from) + i * Stride(axis, from_capacity),
         from_capacity,
         static_cast<int8_t *>(to) + i * Stride(axis, to_capacity), to_capacity,
         axis + 1);
}

INGOT_SHARED int64_t
PlaceTensors(Env &env, const int64_t *dims, int64_t capacity,
             FunctionRef<const StateTensor &, int64_t> visit) {
  const StateLayout &layout = *env.model->state;
  int64_t end = layout.dim_count * int64_t{sizeof(int64_t)};
  for (int32_t i = 0; i < layout.tensor_count && !Failed(env); ++i) {
    const StateTensor tensor(layout, i, dims);
    const int64_t offset = CheckedAdd(env, end, -end & (kBufferAlignment - 1));
    end = CheckedAdd(env, offset, tensor.Bytes(env, capacity));
    if (visit && !Failed(env))
      visit(tensor, offset);
  }
  return end > PTRDIFF_MAX ? FailOverflow(env) : end;
}

INGOT_SHARED void ReserveState(Env &env, int64_t length) {
  if (length <= env.state->capacity)
    return;
  env.needed_capacity = length;
  Fail(env, INGOT_ERROR_FULL,
       "the state is full: it would hold {} positions, and its capacity is {}",
       {length, env.state->capacity});
}

INGOT_SHARED void WriteState(Env &env, void *to, int64_t i, const void *data,
                             Sizes shape) {
  if (Failed(env))
    return;
  StateTensor tensor(*env.model->state, int32_t(i), env.parameters);
  for (int64_t axis = 0; axis < shape.count; ++axis)
    tensor.shape[axis] = shape.data[axis];
  tensor.Copy(data, kDense, to, env.state->capacity);
}

} // namespace ingot_rt
