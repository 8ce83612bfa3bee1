//===- Periodic.h - Statements about a remainder ----------------*- C++ -*-===//

#ifndef INGOT_DIALECTS_DIM_PERIODIC_H
#define INGOT_DIALECTS_DIM_PERIODIC_H

#include "dialects/Dim/Dim.h"

namespace ingot {

/// The period with which `cond` repeats in its one symbol, if it evidently does
/// within `maxPeriod`.
std::optional<int64_t> findPeriod(Cond cond, int64_t maxPeriod);

/// Tries each remainder of a statement that has a period, and says the same as
/// `x % 16 == 0` or as one range of remainders. Null if neither will do.
Cond describeByRemainder(Cond cond, int64_t maxPeriod);

} // namespace ingot

#endif // INGOT_DIALECTS_DIM_PERIODIC_H
