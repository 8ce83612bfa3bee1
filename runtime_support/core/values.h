// Memory for outputs that are passed as an `ingot_value`.

#ifndef INGOT_CORE_VALUES_H
#define INGOT_CORE_VALUES_H

#include "ingot_runtime/core/model.h"

namespace ingot_rt {

// Makes sure that `value.data` has room for a tensor of the value's type and
// shape, and gives that size. Otherwise it is a failure.
int64_t ReserveTensor(Env &env, const ingot_port &port, ingot_value &value);

// Frees what INGOT_VALUE_ALLOCATE made the allocator provide.
// The same, after making `value` a tensor of this shape.
int64_t ShapeTensor(Env &env, const ingot_port &port, ingot_value &value,
                    Sizes shape);

void ReleaseValue(ingot_context *context, ingot_value *value);

} // namespace ingot_rt

#endif // INGOT_CORE_VALUES_H
