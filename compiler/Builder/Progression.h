//===- Progression.h - Tensors that count, such as positions ----*- C++ -*-===//

#ifndef INGOT_COMPILER_BUILDER_PROGRESSION_H
#define INGOT_COMPILER_BUILDER_PROGRESSION_H

#include "compiler/Builder/GraphBuilder.h"

namespace ingot {

/// Both occur in the tensor, unless it is empty.
struct Extremes {
  Dim least, most;
};

/// The extreme elements of an integer tensor that counts in even steps, as a
/// Range does, also after it was shifted, repeated or rearranged. A count that
/// passes through int32 is taken not to wrap.
std::optional<Extremes> findExtremes(GraphBuilder &b, Value tensor);

} // namespace ingot

#endif // INGOT_COMPILER_BUILDER_PROGRESSION_H
