//===- Attention.h - What all attention operators share ---------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_LAYERS_ATTENTION_H
#define INGOT_COMPILER_IMPORT_OPERATORS_LAYERS_ATTENTION_H

#include "compiler/Import/Operators/Support.h"

namespace ingot {

/// Builds a product, elementwise steps, a softmax and a product with no view
/// between them, which is the form that becomes one kernel. Queries that share
/// keys get an axis of their own, so keys and values are never repeated.
///
/// To the caller the scores are [batch, heads, queries, keys].
class Attention {
public:
  /// Takes [batch, heads, length, depth] each. A `scale` of 0 means
  /// `1 / sqrt(depth)`.
  Attention(Expr query, Expr key, Expr value, double scale);

  Expr getScores() const;
  void setScores(Expr replacement);

  /// Squashes the scores into (-limit, limit), unless the limit is 0.
  void cap(double limit);
  void add(Expr bias);
  /// Sets the other scores to minus infinity.
  void keep(Expr condition);
  /// The number of each query and of each key, in int32, for conditions.
  Expr getQueryIndex() const;
  Expr getKeyIndex() const;
  /// Query i sees the keys up to `i + past`.
  void keepCausal(Dim past);

  /// Turns the scores into probabilities.
  void normalize(bool zeroEmptyRows = false);
  /// The same, as if each row had one more score, which has no value.
  void normalizeWithSink(Expr sink);
  /// [batch, heads, queries, depth of the values].
  Expr getResult() const;

private:
  /// Splits the heads of what broadcasts against the scores.
  Expr align(Expr x, ArrayRef<Dim> whole) const;

  GraphBuilder &b;
  Shape shape;
  /// The sizes that the heads are split into: one, or key heads and a group.
  Shape heads;
  Expr scores, values;
};

/// A positive attribute that counts heads.
Dim getHeadCount(Node &n, StringRef name);
/// From [batch, length, heads * depth] to [batch, heads, length, depth].
Expr splitHeads(Expr x, Dim heads);
Expr mergeHeads(Expr x);
/// `1 / sqrt(depth)` for a `scale` of 0, as a factor for `x`.
Expr getAttentionScale(Expr x, double scale, Dim depth);

/// Rotates the leading pairs of each head of [batch, heads, length, depth] by
/// angles of [batch, length, pairs].
Expr rotate(Expr x, Expr cosines, Expr sines, bool interleaved);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_LAYERS_ATTENTION_H
