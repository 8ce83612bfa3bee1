// The call that takes an `ingot_value` for every input and output.

#ifndef INGOT_API_GENERIC_H
#define INGOT_API_GENERIC_H

#include "ingot_runtime/core/model.h"

namespace ingot_rt {

struct Values {
  const ingot_value *inputs;
  size_t input_count;
  ingot_value *outputs;
  size_t output_count;
  const ingot_state *state = nullptr;
};

// `dims` and `ports` are scratch, with an entry for each of the model's.

ingot_status PlanValues(const Model &model, ingot_context *context,
                        const Values &values, int64_t *dims,
                        size_t *workspace_bytes);

ingot_status RunValues(const Model &model, ingot_context *context,
                       const Values &values, int64_t *dims, void **ports);

// Where an input's initializer lies among the weights.
struct Default {
  int64_t offset;
  int32_t rank;
  int64_t shape[INGOT_MAX_RANK];
};

// `defaults` has an entry for each input, if any has a default.
ingot_status GetDefault(const Model &model, ingot_context *context,
                        const Default *defaults, size_t input,
                        ingot_value *value);

} // namespace ingot_rt

#endif // INGOT_API_GENERIC_H
