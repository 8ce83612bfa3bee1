#include "ingot_runtime/core/custom.h"

#include "ingot_runtime/core/model.h"

namespace ingot_rt {

INGOT_SHARED void InvokeCustom(Env &env, ingot_operator *function,
                               const char *name, const int64_t *layout,
                               const void *const *tensors, ingot_value *values,
                               size_t count) {
  const auto inputs = size_t(*layout++);
  for (size_t i = 0; i < count; ++i) {
    ingot_value &value = values[i] = {};
    value.type = ingot_type(*layout++);
    value.rank = int32_t(*layout++);
    for (int32_t axis = 0; axis < value.rank; ++axis)
      value.shape[axis] = *layout++;
    value.data = const_cast<void *>(tensors[i]);
    value.capacity =
        size_t(TensorBytes(env, value.type, Sizes(value.shape, value.rank)));
  }
  if (Failed(env))
    return;
  const ingot_status status =
      function(values, inputs, values + inputs, count - inputs);
  if (status != INGOT_OK)
    Fail(env, status, "the operator {s} failed with status {}", {status},
         &name);
}

} // namespace ingot_rt
