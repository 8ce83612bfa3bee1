//===- Lookup.h - Finding values among constants ----------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_LOOKUP_H
#define INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_LOOKUP_H

#include "compiler/Import/Operators/Support.h"

namespace ingot {

/// The int64 that `entries` holds for each element of `x`, or else `absent`.
/// `x` has integers or strings.
Expr lookUp(Expr x, const std::map<int64_t, int64_t> &entries, int64_t absent);

/// Which one counts among keys that repeat.
enum class Repeated : uint8_t { First, Last };

/// The position of each element of `x` among `keys`, or else `absent`. A NaN
/// finds a NaN.
Expr findPositions(Expr x, ArrayRef<Number> keys, int64_t absent,
                   Repeated repeated = Repeated::Last);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_LOOKUP_H
