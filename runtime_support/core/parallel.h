// Sharing a range of work among the context's threads.

#ifndef INGOT_CORE_PARALLEL_H
#define INGOT_CORE_PARALLEL_H

#include "ingot_runtime/core/env.h"

namespace ingot_rt {

// Takes begin, end, and a slot below `env.threads` that no other call uses at
// the same time.
using RangeFunction = FunctionRef<int64_t, int64_t, int64_t>;

void ParallelForOnThreads(Env &env, int64_t count, int64_t cost_per_item,
                          RangeFunction body);

// Covers [0, count) with non-empty ranges. The cost is in rough cycles. `body`
// must not call ParallelFor.
INGOT_ALWAYS_INLINE void ParallelFor(Env &env, int64_t count,
                                     int64_t cost_per_item,
                                     RangeFunction body) {
  if (INGOT_HOSTED && env.threads > 1 && count > 1)
    ParallelForOnThreads(env, count, cost_per_item, body);
  else if (count > 0)
    body(0, count, 0);
}

} // namespace ingot_rt

#endif // INGOT_CORE_PARALLEL_H
