//===- GatherScales.cpp - One scale for a product of two activations ------===//
//
// Exporters scale attention's queries, its keys, its scores, or all of them. A
// scaled operand has to be stored, so the factors are gathered in one place:
// right after the projection of the queries, whose weights can take them in, or
// else on the scores. Only a softmax hides how they were rounded, so other
// products keep their factors where they are.
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Narrow/ExactTensors.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"

namespace ingot {
#define GEN_PASS_DEF_GATHERSCALES
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

/// Beyond this, moving a factor could make or hide an overflow.
constexpr double largestFactor = 0x1p20;

namespace {
/// `factor * input`.
struct Scaled {
  Value input;
  double factor = 1;
};

/// `views` of `base`, in order, of which nothing else reads a part.
struct Operand {
  Scaled base;
  SmallVector<Operation *> views;
};
} // namespace

static std::optional<Scaled> matchScaled(GraphBuilder &b,
                                         Operation *candidate) {
  auto op = dyn_cast_if_present<ElementwiseOp>(candidate);
  if (!op || (op.getFn() != Fn::Mul && op.getFn() != Fn::Div))
    return std::nullopt;
  for (unsigned side : {1, 0}) {
    double factor = getRealSplat(b, op.getOperand(side)).value_or(0);
    if (factor >= 1 / largestFactor && factor <= largestFactor)
      return Scaled{op.getOperand(1 - side),
                    op.getFn() == Fn::Div ? 1 / factor : factor};
    if (op.getFn() == Fn::Div)
      break;
  }
  return std::nullopt;
}

static Operand traceOperand(GraphBuilder &b, Value value) {
  Operand operand;
  while (getSoleUser(value)) {
    Operation *op = value.getDefiningOp();
    if (std::optional<Scaled> scaled = matchScaled(b, op)) {
      operand.base.factor *= scaled->factor;
      value = scaled->input;
    } else if (isView(op)) {
      operand.views.push_back(op);
      value = op->getOperand(0);
    } else {
      break;
    }
  }
  operand.base.input = value;
  std::ranges::reverse(operand.views);
  return operand;
}

static Expr buildOperand(Rewriter &b, const Operand &operand, double factor) {
  Value value = b.wrap(operand.base.input) * factor;
  for (Operation *view : operand.views) {
    Operation *copy = b.clone(*view);
    copy->setOperand(0, value);
    value = copy->getResult(0);
  }
  return b.wrap(value);
}

/// Whether `value` is a product with weights of its own, or that plus a bias.
static bool isProjection(Value value) {
  if (ElementwiseOp sum = matchFunction(value, Fn::Add);
      sum && getSoleUser(value)) {
    for (unsigned side : {0, 1})
      if (matchColumnConstant(sum.getOperand(side)))
        value = sum.getOperand(1 - side);
  }
  ConstantOp weights = getConstantWeights(value.getDefiningOp());
  return weights && weights->hasOneUse() && getSoleUser(value);
}

/// Whether a softmax takes all that is computed from `scores`.
static bool endsInSoftmax(Value scores) {
  constexpr unsigned mostSteps = 16;
  Operation *user = getSoleUser(scores);
  for (unsigned step = 0; step < mostSteps && user; ++step) {
    if (!isView(user) && !isa<ConcatOp, ElementwiseOp>(user))
      break;
    user = getSoleUser(user->getResult(0));
  }
  return isa_and_present<SoftmaxOp>(user);
}

static Value gather(Rewriter &b, Operation *op, const DenseSet<Value> &exact) {
  auto product = dyn_cast<MatMulOp>(op);
  if (!product || !isFloat(getDType(product)) || getConstantWeights(op) ||
      exact.contains(product) || !endsInSoftmax(product))
    return nullptr;
  Operand lhs = traceOperand(b, product.getLhs());
  Operand rhs = traceOperand(b, product.getRhs());
  bool intoWeights = isProjection(lhs.base.input);
  Operation *user = getSoleUser(product);
  std::optional<Scaled> after = matchScaled(b, user);
  if (lhs.base.factor == 1 && rhs.base.factor == 1 && !(after && intoWeights))
    return nullptr;

  double factor =
      lhs.base.factor * rhs.base.factor * (after ? after->factor : 1);
  Expr left = buildOperand(b, lhs, intoWeights ? factor : 1);
  Expr result =
      b.matmul(left, buildOperand(b, rhs, 1)) * (intoWeights ? 1 : factor);
  b.replace((after ? user : op)->getResult(0), result);
  return nullptr;
}

namespace {

struct GatherScalesPass : ingot::impl::GatherScalesBase<GatherScalesPass> {
  void runOnOperation() override {
    DenseSet<Value> exact = findExactTensors(getOperation());
    rewriteGraph(
        getOperation(), Order::Forward,
        [&](Rewriter &b, Operation *op) { return gather(b, op, exact); });
  }
};

} // namespace
