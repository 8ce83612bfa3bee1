//===- MergeProducts.cpp - One product for Q, K and V ---------------------===//

#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"

namespace ingot {
#define GEN_PASS_DEF_MERGEPRODUCTS
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

namespace {
/// A product with constant weights, and its bias if it has one.
struct Projection {
  MatMulOp product;
  ConstantOp bias;
  Value result;
};
} // namespace

/// Whether work on `value` could run on the product's tiles while they are in
/// cache, which it cannot once `value` is a slice.
static bool hasEpilogue(Value value) {
  Operation *user = getSoleUser(value);
  if (isa_and_present<ReshapeOp, TransposeOp>(user))
    return hasEpilogue(user->getResult(0));
  return llvm::all_of(value.getUsers(), llvm::IsaPred<ElementwiseOp, OutputOp>);
}

static std::optional<Projection> matchProjection(Operation *op) {
  auto product = dyn_cast<MatMulOp>(op);
  if (!product || !getConstantWeights(op) || getDType(product) != DType::F32)
    return std::nullopt;
  Projection found{product, nullptr, product};
  Operation *user = getSoleUser(product);
  if (isa_and_present<ElementwiseOp>(user) &&
      matchFunction(user->getResult(0), Fn::Add))
    for (Value operand : user->getOperands())
      if (ConstantOp bias = matchColumnConstant(operand))
        found = {product, bias, user->getResult(0)};
  if (hasEpilogue(found.result))
    return std::nullopt;
  return found;
}

/// The projections of one tensor from `first` on, up to any other product. To
/// merge those further down would keep their results waiting in memory.
static SmallVector<Projection> findSiblings(MatMulOp first) {
  SmallVector<Projection> siblings;
  for (Operation *op = first; op; op = op->getNextNode()) {
    if (!isa<ConvOp, MatMulOp>(op))
      continue;
    std::optional<Projection> projection = matchProjection(op);
    if (!projection || op->getOperand(0) != first.getLhs())
      break;
    siblings.push_back(*projection);
  }
  return siblings;
}

static void merge(Rewriter &b, MutableArrayRef<Projection> siblings) {
  // The constants of the later products may stand further down.
  auto copy = [&](Operation *constant) {
    return b.wrap(b.clone(*constant)->getResult(0));
  };
  GraphBuilder::Exprs weights, biases;
  for (auto &[product, bias, result] : siblings) {
    b.absorb(product);
    weights.push_back(copy(getConstantWeights(product)));
    // Adding -0 changes nothing, not even the sign of a zero.
    Expr row = bias ? copy(bias) : b.splat(DType::F32, -0.0);
    biases.push_back(b.broadcast(b.reshape(row, {row.getCount()}),
                                 {weights.back().getSize(1)}));
  }
  Expr merged =
      b.matmul(b.wrap(siblings[0].product.getLhs()), b.concat(weights, 1));
  if (llvm::any_of(siblings, [](const Projection &p) { return p.bias; }))
    merged = merged + b.concat(biases, 0);

  Dim start = b.dim(0);
  for (auto [sibling, matrix] : llvm::zip(siblings, weights)) {
    b.replace(sibling.result,
              b.slice(merged, merged.getRank() - 1, start, matrix.getSize(1)));
    start = start + matrix.getSize(1);
  }
}

namespace {

struct MergeProductsPass : ingot::impl::MergeProductsBase<MergeProductsPass> {
  void runOnOperation() override {
    rewriteGraph(getOperation(), Order::Forward,
                 [](Rewriter &b, Operation *op) -> Value {
                   auto product = dyn_cast<MatMulOp>(op);
                   if (!product)
                     return nullptr;
                   SmallVector<Projection> siblings = findSiblings(product);
                   if (siblings.size() > 1)
                     merge(b, siblings);
                   return nullptr;
                 });
  }
};

} // namespace
