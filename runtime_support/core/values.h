// Memory for outputs that are passed as an `ingot_value`.

#ifndef INGOT_CORE_VALUES_H
#define INGOT_CORE_VALUES_H

#include "ingot_runtime/core/model.h"

namespace ingot_rt {

// Makes sure that `value.data` has that much room. Otherwise it is a failure.
void ReserveBytes(Env &env, const ingot_port &port, ingot_value &value,
                  int64_t bytes);
// The same for a tensor of the value's type and shape. Gives its size.
int64_t ReserveTensor(Env &env, const ingot_port &port, ingot_value &value);
// Makes `value` a tensor of the port's type.
void SetShape(const ingot_port &port, ingot_value &value, Sizes shape);

// Frees what INGOT_VALUE_ALLOCATE made the allocator provide.
void ReleaseValue(ingot_context *context, ingot_value *value);

} // namespace ingot_rt

#endif // INGOT_CORE_VALUES_H
