// Choosing among instruction sets.

#ifndef INGOT_API_PROCESSOR_H
#define INGOT_API_PROCESSOR_H

#include "ingot_runtime/core/model.h"

namespace ingot_rt {

// The best code that both this processor and `max_isa` allow, or null
// after a failure.
const Variant *RequireVariant(Env &env, int32_t max_isa);

// The instruction set of that code, or 0.
int32_t ChosenIsa(const Model &model, const ingot_context *context);

// See the member of Env.
int64_t GetOneStreamBytes();

} // namespace ingot_rt

#endif // INGOT_API_PROCESSOR_H
