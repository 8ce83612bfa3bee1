//===- KeptTokens.h - Choosing the tokens, and moving them ------*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_PADDING_KEPTTOKENS_H
#define INGOT_COMPILER_OPTIMIZE_PADDING_KEPTTOKENS_H

#include "compiler/Optimize/Padding/PaddingPlan.h"

namespace ingot {

/// The tokens that a run keeps. A packed tensor has them side by side, as if
/// they were a batch of one long row.
class KeptTokens {
public:
  /// One row of the batch: `count` kept tokens from `start` on.
  struct Row {
    Dim index, start, count;
  };

  /// Builds the choice. The plan's masks must be there already.
  KeptTokens(GraphBuilder &b, const PaddingPlan &plan);

  Row bindRow(Dim index);
  Dim getCount() const { return count; }

  /// With a batch of 1 and `tokens` tokens; the second has an axis per factor.
  Shape getShape(const TokenLayout &layout, Dim tokens) const;
  Shape getFactorShape(const TokenLayout &layout, Dim tokens) const;

  /// The kept tokens of a whole tensor: all, or those of `row`.
  Expr pick(Value tensor, const TokenLayout &layout, const Row *row = nullptr);
  Expr takeRow(Expr packed, const TokenLayout &layout, const Row &row);
  /// The whole tensor, with zeros at dropped tokens.
  Expr spread(Expr packed, const TokenLayout &layout);

private:
  GraphBuilder &b;
  Dim batch, length, count;
  Expr slots, rows, positions, starts;
};

/// The first of a layout's factors that is for tokens.
int64_t findTokenFactor(const TokenLayout &layout);

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_PADDING_KEPTTOKENS_H
