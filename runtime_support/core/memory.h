// The context's allocator.

#ifndef INGOT_CORE_MEMORY_H
#define INGOT_CORE_MEMORY_H

#include "ingot_runtime/core/env.h"

namespace ingot_rt {

// Memory that may outlive the run, aligned to kBufferAlignment. Gives null
// after a failure.
void *AllocateBlock(Env &env, int64_t bytes);
// Ignores null.
void ReleaseBlock(const ingot_context *context, void *block);

// What Allocate returns, in a list of all that is live.
struct Allocation {
  Allocation *previous, *next;
  // Lets a model that never allocates link none of this.
  void (*release)(Env &env, void *memory);
};

INGOT_ALWAYS_INLINE void ReleaseAll(Env &env) {
  while (INGOT_RARELY(env.allocations))
    env.allocations->release(env, env.allocations + 1);
}

} // namespace ingot_rt

#endif // INGOT_CORE_MEMORY_H
