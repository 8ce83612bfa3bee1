//===- TrainedWeights.h - Weights whose sums round anyway -------*- C++ -*-===//

#ifndef INGOT_COMPILER_BUILDER_TRAINEDWEIGHTS_H
#define INGOT_COMPILER_BUILDER_TRAINEDWEIGHTS_H

#include "dialects/Graph/GraphOps.h"

namespace ingot {

/// Whether the sums of a product or a convolution with these weights round
/// anyway, so that rounding them in another way cannot show. False if a column
/// looks designed, as those that count, average or take differences: it has one
/// magnitude, or whole multiples of one power of two. False for weights that
/// are not finite.
bool looksTrained(graph::ConstantOp weights);

/// Whether many weights are 0 outside of rows and columns that are 0
/// throughout. An output then ignores some of the inputs that its window
/// covers.
bool isSparse(graph::ConstantOp weights);

} // namespace ingot

#endif // INGOT_COMPILER_BUILDER_TRAINEDWEIGHTS_H
