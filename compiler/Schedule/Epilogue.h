//===- Epilogue.h - Finding the work that follows a product -----*- C++ -*-===//

#ifndef INGOT_COMPILER_SCHEDULE_EPILOGUE_H
#define INGOT_COMPILER_SCHEDULE_EPILOGUE_H

#include "compiler/Schedule/TunedCall.h"

namespace ingot {

/// The longest epilogue after `source` that takes no operation in `taken`, and
/// still works on whole vectors of a tile's rows.
Epilogue growEpilogue(GraphBuilder &b, Value source,
                      const DenseSet<Operation *> &taken);

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_EPILOGUE_H
