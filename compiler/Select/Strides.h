//===- Strides.h - Views as strides -----------------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_SELECT_STRIDES_H
#define INGOT_COMPILER_SELECT_STRIDES_H

#include "compiler/Select/TunedCall.h"

namespace ingot {

/// Fills `call.batch` and `call.operands` for tensors that hold equally many
/// matrices. An operand whose views are not strides becomes its own base. If
/// it `takesHalves`, the base of any but the first may be a float16 cache.
void findBatchedStrides(GraphBuilder &b, TunedCall &call,
                        ArrayRef<Value> operands, IsStored isStored,
                        bool takesHalves = false);

/// With a batch stride for each axis but the last two.
StridedMatrices findAxisStrides(GraphBuilder &b, Value operand,
                                IsStored isStored);

/// All the rows of `operand` as one matrix with a column stride of 1.
StridedMatrices findRowStride(GraphBuilder &b, Value operand,
                              IsStored isStored);

} // namespace ingot

#endif // INGOT_COMPILER_SELECT_STRIDES_H
