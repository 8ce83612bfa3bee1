// The call that takes an `ingot_value` for every input and output.

#ifndef INGOT_API_GENERIC_H
#define INGOT_API_GENERIC_H

#include "core/model.h"

namespace ingot_rt {

struct Values {
  const ingot_value *inputs;
  size_t input_count;
  ingot_value *outputs;
  size_t output_count;
};

// `dims` and `ports` are scratch, with an entry for each of the model's.

ingot_status PlanValues(const Model &model, ingot_context *context,
                        const Values &values, int64_t *dims,
                        size_t *workspace_bytes);

ingot_status RunValues(const Model &model, ingot_context *context,
                       const Values &values, int64_t *dims, void **ports);

} // namespace ingot_rt

#endif // INGOT_API_GENERIC_H
