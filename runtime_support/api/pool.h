// The runtime's own threads.

#ifndef INGOT_API_POOL_H
#define INGOT_API_POOL_H

#include "ingot_runtime/api/abi.h"

namespace ingot_rt {

// `threads` counts the caller's. Gives null if it is below 1, or if the system
// refuses.
ingot_pool *CreatePool(int32_t threads);

} // namespace ingot_rt

#endif // INGOT_API_POOL_H
