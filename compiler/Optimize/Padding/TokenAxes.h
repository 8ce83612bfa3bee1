//===- TokenAxes.h - Where a tensor has its batch and tokens ----*- C++ -*-===//
//
// A layout is only a way to look at a tensor, so any that fits its shape is
// right. What counts is that an operation is called local only if it is.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_OPTIMIZE_PADDING_TOKENAXES_H
#define INGOT_COMPILER_OPTIMIZE_PADDING_TOKENAXES_H

#include "compiler/Builder/GraphBuilder.h"

namespace ingot {

/// A part of an axis. Reshapes join and split them, but never cut a token axis.
struct Factor {
  enum class Kind : uint8_t { Batch, Token, Other };

  Kind kind;
  Dim size;

  bool operator==(const Factor &) const = default;
};

/// The factors of each axis of a tensor; none has a size of 1. There is one for
/// the batch, and one for tokens, or two if an element is for a pair of them.
struct TokenLayout {
  using Axis = SmallVector<Factor, 2>;

  static Axis plainAxis(Dim size);
  static bool isPlain(const Axis &axis);
  static bool isTokens(const Axis &axis) {
    return axis.size() == 1 && axis[0].kind == Factor::Kind::Token;
  }

  SmallVector<Factor> getFactors() const;
  int64_t count(Factor::Kind kind) const;
  bool hasPairs() const { return count(Factor::Kind::Token) == 2; }
  /// Whether `tensor`, which has this layout, is not one token's repeated.
  bool variesByToken(Value tensor) const;

  bool operator==(const TokenLayout &) const = default;

  SmallVector<Axis, 4> axes;
};

/// Follows the axes of a `[batch, length]` input through the entry block.
class TokenAxes {
public:
  TokenAxes(GraphBuilder &b, Block &entry, Dim batch, Dim length);

  /// Null for a tensor in which no token axis is known.
  const TokenLayout *lookup(Value tensor) const;
  /// Whether each token of the result needs only the same token of the operands
  /// that are not early. For attention, it is each pair, or each query.
  bool isLocal(Operation *op) const { return local.contains(op); }
  /// Whether a value is cheap, and can be computed before any that is not.
  bool isEarly(Value value) const { return early.contains(value); }
  /// Whether an early value follows from an input's elements.
  bool isFromInput(Value value) const { return fromInput.contains(value); }

  const Dim batch, length;

private:
  using Result = std::optional<TokenLayout>;

  void classify(Operation *op);
  Result guess(Value tensor) const;
  Result follow(Operation *op);
  Result followAlike(Operation *op, std::optional<int64_t> freeAxis);
  Result follow(graph::ReshapeOp op);
  Result follow(graph::MatMulOp op);
  Result follow(graph::GatherOp op);
  Result followAxes(Operation *op);

  GraphBuilder &b;
  DenseMap<Value, std::unique_ptr<TokenLayout>> layouts;
  DenseSet<Operation *> local;
  DenseSet<Value> early, fromInput;
};

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_PADDING_TOKENAXES_H
