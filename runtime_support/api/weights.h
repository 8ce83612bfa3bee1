// Weights in a file of their own, which the caller maps.

#ifndef INGOT_API_WEIGHTS_H
#define INGOT_API_WEIGHTS_H

#include "ingot_runtime/core/model.h"

namespace ingot_rt {

// Sets `env.weights` if the context holds the file that the library was built
// with, as far as its header and its length tell.
void FindExternalWeights(Env &env, uint64_t build_id, uint64_t bytes);

// Also reads the whole file, and compares its checksum.
ingot_status CheckWeights(const Model &model, ingot_context *context);

} // namespace ingot_rt

#endif // INGOT_API_WEIGHTS_H
