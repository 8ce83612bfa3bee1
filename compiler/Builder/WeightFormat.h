//===- WeightFormat.h - Weights narrower than float32 -----------*- C++ -*-===//

#ifndef INGOT_COMPILER_BUILDER_WEIGHTFORMAT_H
#define INGOT_COMPILER_BUILDER_WEIGHTFORMAT_H

#include "dialects/Graph/GraphOps.h"

namespace ingot {

/// A note on a float32 constant that is the weights of a product or a
/// convolution. The constant keeps its elements, so whatever ignores the note
/// is still right.
struct WeightFormat {
  enum class Kind : uint8_t {
    F16,
    BF16,
    /// Numbers of 4 or 8 bits, with a scale and a zero point for each block of
    /// a column.
    Blocks,
    /// bfloat16, for products that round their other operand too.
    Pairs
  };

  Kind kind = Kind::F16;
  int64_t bits = 16, blockRows = 0;
  /// Not 0 if the blocks hold floats.
  int64_t mantissaBits = 0;
  /// The names of the blobs that `PackBlocks` takes. Null if the constant is
  /// yet to be quantised.
  StringAttr values = nullptr, scales = nullptr, zeros = nullptr;
  /// Whether every zero point is the middle value.
  bool isCentered = false;
  /// Whether products may round their other operand to 8 bits, block by block.
  bool roundsInput = false;
};

/// On a product whose model allows that, until its weights get their note.
constexpr StringLiteral roundsInputAttribute = "rounds_input";

std::optional<WeightFormat> getWeightFormat(graph::ConstantOp constant);
void setWeightFormat(graph::ConstantOp constant, const WeightFormat &format);

/// `--precision bf16`, for the products that have no weights to bear a note.
void allowBfloatProducts(ModuleOp module);
bool allowsBfloatProducts(Operation *op);

} // namespace ingot

#endif // INGOT_COMPILER_BUILDER_WEIGHTFORMAT_H
