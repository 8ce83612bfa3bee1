// The functions of a model's header, for any model.

#ifndef INGOT_API_CALL_H
#define INGOT_API_CALL_H

#include "ingot_runtime/core/model.h"

namespace ingot_rt {

// In both, `dims` is a copy of the caller's, or null if that was. It has room
// for those of the state.

ingot_status PlanModel(const Model &model, ingot_context *context,
                       int64_t *dims, size_t *workspace_bytes,
                       int64_t (*shapes)[INGOT_MAX_RANK], int32_t *ranks,
                       size_t *bytes, const ingot_state *state = nullptr);

// `ports` holds the inputs, the outputs, and room for the state's tensors.
ingot_status RunModel(const Model &model, ingot_context *context, int64_t *dims,
                      void *const *ports, ingot_state *state = nullptr);

// The same in little code, for bare metal: no dimension varies, no port is
// empty or a value, and the weights are embedded.
ingot_status RunFixedModel(void (*run)(Env &), const void *weights,
                           size_t workspace_bytes, ingot_context *context,
                           void *const *ports, int inputs, int outputs);

// The steps that the generic call shares.

INGOT_ALWAYS_INLINE Env BeginCall(const Model &model, ingot_context &context,
                                  const ingot_state *state = nullptr) {
  Env env;
  env.state = const_cast<ingot_state *>(state);
  env.context = &context;
  env.model = &model;
  context.message[0] = '\0';
  return env;
}
void ReplacePinnedZeros(const Model &model, int64_t *dims);
// Checks the context and the dimensions, and runs the model's Plan. Afterwards
// `env.workspace_bytes` is what the caller must provide.
void PlanCall(Env &env, int64_t *dims);
// Needs a plan, and `env.inputs` and `env.outputs`.
void RunCall(Env &env);

} // namespace ingot_rt

#endif // INGOT_API_CALL_H
