//===- SkipPadding.h - What the pass leaves for a report --------*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_PADDING_SKIPPADDING_H
#define INGOT_COMPILER_OPTIMIZE_PADDING_SKIPPADDING_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// On the module: whether padded tokens are skipped, if the model has a mask.
constexpr llvm::StringLiteral skipsPaddingAttribute = "ingot.skips_padding";
/// The location of what keeps some products from that, if anything does.
constexpr llvm::StringLiteral paddingObstacleAttribute = "ingot.needs_padding";

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_PADDING_SKIPPADDING_H
