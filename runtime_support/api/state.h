// The functions of a model's header that deal with its state. In all, `dims` is
// scratch with an entry for each of the model's dimensions.

#ifndef INGOT_API_STATE_H
#define INGOT_API_STATE_H

#include "ingot_runtime/core/state.h"

namespace ingot_rt {

// Here `dims` holds those that the caller passes. Gives 0 for impossible sizes.
size_t StateBytes(const Model &model, int64_t *dims, int64_t capacity);

ingot_status TruncateState(const Model &model, ingot_context *context,
                           ingot_state *state, int64_t length);
ingot_status CopyState(const Model &model, ingot_context *context,
                       ingot_state *to, const ingot_state *from, int64_t *dims);
void ReleaseState(ingot_context *context, ingot_state *state);

// The members of a StateLayout. The first completes the caller's dimensions,
// and takes a null state for a new one.
void BindState(Env &env, int64_t *dims);
void RunWithState(Env &env, void (*body)(Env &));

// The steps that saving and loading share.

// Fails the call unless the state is new or this model's.
bool CheckState(Env &env, const ingot_state *state);
// Writes what the tensor is in a new state. Needs `env.weights`.
void StartTensor(Env &env, const StateTensor &tensor, void *to);
void ReadStateDims(const StateLayout &layout, const ingot_state &state,
                   int64_t *dims);
// Gives `state` room for these dimensions, and calls `fill(tensor, memory,
// capacity)` for each of its tensors. A failure leaves it as it was.
void FillState(Env &env, ingot_state &state, const int64_t *dims,
               FunctionRef<const StateTensor &, int8_t *, int64_t> fill);

} // namespace ingot_rt

#endif // INGOT_API_STATE_H
