//===- ProjectQueries.cpp - Few queries need no keys or values ------------===//
//
// When a head has far fewer queries than its depth, as in the last layer of a
// classifier, it is less work to bracket its products the other way. With x the
// tokens and w a head's weights:
//
//   q (x w + bias)^T  =  (q w^T) x^T + q bias^T
//   p (x w + bias)    =  (p x) w + sum(p) bias
//
// The weights then meet one row per query, not one per token.
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"
#include "dialects/Runtime/Runtime.h"

namespace ingot {
#define GEN_PASS_DEF_PROJECTQUERIES
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

/// The tokens and the depth must each be this many times the queries.
constexpr int64_t leastSaving = 8;

namespace {
/// A projection of tokens, split into heads.
struct Heads {
  Expr tokens;  // [batch, length, width]
  Expr weights; // [heads, width, depth]
  Expr bias;    // [heads, 1, depth], or null.
};
} // namespace

template <typename Op>
static Op getSoleUseOf(Value value) {
  return getSoleUser(value) ? value.getDefiningOp<Op>() : nullptr;
}

/// Matches `value` as [batch, length, heads, depth], if nothing else needs the
/// projection or its weights.
static std::optional<Heads> matchHeads(Rewriter &b, Value value,
                                       int64_t queries) {
  auto split = getSoleUseOf<ReshapeOp>(value);
  if (!split)
    return std::nullopt;
  Value projected = split.getInput();
  ConstantOp bias;
  auto add = getSoleUseOf<ElementwiseOp>(projected);
  if (add && add.getFn() == Fn::Add) {
    unsigned side = matchColumnConstant(add.getOperand(1)) ? 1 : 0;
    bias = matchColumnConstant(add.getOperand(side));
    if (bias)
      projected = add.getOperand(1 - side);
  }
  auto product = getSoleUseOf<MatMulOp>(projected);
  ConstantOp weights = getConstantWeights(product);
  if (!weights || !weights->hasOneUse())
    return std::nullopt;

  Shape shape = b.wrap(value).getShape();
  Dim heads = shape[2], depth = shape[3];
  Expr tokens = b.wrap(product.getLhs()), matrix = b.wrap(weights);
  int64_t least = queries * leastSaving;
  if (!heads.getConstant() || depth.getConstant().value_or(0) < least ||
      heads * depth != matrix.getSize(1) ||
      b.facts.proves(lt(shape[1], least)) ||
      (bias && bias.getType().getCount() != matrix.getSize(1)))
    return std::nullopt;

  b.absorb(product);
  Dim width = matrix.getSize(0);
  return Heads{b.reshape(tokens, {shape[0], shape[1], width}),
               b.transpose(b.reshape(matrix, {width, heads, depth}), {1, 0, 2}),
               bias ? b.reshape(b.wrap(bias), {heads, b.dim(1), depth})
                    : Expr()};
}

/// [batch, heads, queries, k] by [heads, k, n], with all of a head's rows in
/// one product.
static Expr multiplyByHead(Rewriter &b, Expr rows, Expr weights) {
  Dim batch = rows.getSize(0), heads = rows.getSize(1),
      queries = rows.getSize(2);
  Expr byHead = b.reshape(b.transpose(rows, {1, 0, 2, 3}),
                          {heads, batch * queries, rows.getSize(3)});
  return b.transpose(b.reshape(b.matmul(byHead, weights),
                               {heads, batch, queries, weights.getSize(2)}),
                     {1, 0, 2, 3});
}

static Expr mergeHeads(Rewriter &b, Expr rows) {
  return b.reshape(rows, {rows.getSize(0), rows.getSize(1) * rows.getSize(2),
                          rows.getSize(3)});
}

static Expr splitHeads(Rewriter &b, Expr rows, Expr like) {
  Shape shape = like.getShape();
  shape.back() = rows.getSize(-1);
  return b.reshape(rows, shape);
}

static Expr buildScores(Rewriter &b, Expr q, const Heads &keys) {
  Expr probes =
      mergeHeads(b, multiplyByHead(b, q, b.transpose(keys.weights, {0, 2, 1})));
  // The tokens are the left operand, which is read in place.
  Expr byToken = b.matmul(keys.tokens, b.transpose(probes, {0, 2, 1}));
  Expr scores = splitHeads(b, b.transpose(byToken, {0, 2, 1}), q);
  return keys.bias ? scores + b.reduce(Fn::Add, q * keys.bias, 3) : scores;
}

static Expr buildMixture(Rewriter &b, Expr p, const Heads &values) {
  Expr mixed = splitHeads(b, b.matmul(mergeHeads(b, p), values.tokens), p);
  Expr result = multiplyByHead(b, mixed, values.weights);
  return values.bias ? result + b.reduce(Fn::Add, p, 3) * values.bias : result;
}

static Value projectQueries(Rewriter &b, Operation *op) {
  auto product = dyn_cast<MatMulOp>(op);
  if (!product || getDType(product) != DType::F32)
    return nullptr;
  auto transpose = getSoleUseOf<TransposeOp>(product.getRhs());
  if (!transpose)
    return nullptr;
  bool areKeys =
      llvm::equal(transpose.getPermutation(), std::array{0, 2, 3, 1});
  if (!areKeys &&
      !llvm::equal(transpose.getPermutation(), std::array{0, 2, 1, 3}))
    return nullptr;
  Expr rows = b.wrap(product.getLhs());
  std::optional<int64_t> queries = rows.getSize(-2).getConstant();
  std::optional<Heads> heads =
      queries ? matchHeads(b, transpose.getInput(), *queries) : std::nullopt;
  if (!heads)
    return nullptr;
  return areKeys ? buildScores(b, rows, *heads) : buildMixture(b, rows, *heads);
}

namespace {

struct ProjectQueriesPass
    : ingot::impl::ProjectQueriesBase<ProjectQueriesPass> {
  void runOnOperation() override {
    // Without vectors, the tuned kernels take only a single matrix of weights.
    rewriteGraph(getOperation(), Order::Forward,
                 [](Rewriter &b, Operation *op) -> Value {
                   return rt::targetHas(op, rt::Capability::Vectors)
                              ? projectQueries(b, op)
                              : nullptr;
                 });
  }
};

} // namespace
