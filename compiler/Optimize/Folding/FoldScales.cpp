//===- FoldScales.cpp - Scales and shifts go into weights and a bias ------===//

#include "compiler/Builder/TrainedWeights.h"
#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Narrow/ExactTensors.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"

namespace ingot {
#define GEN_PASS_DEF_FOLDSCALES
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

/// Beyond this, regrouping could overflow, or undo a shift that is there to
/// round.
constexpr double largestConstant = 0x1p20;
/// Below this, scaled weights could underflow.
constexpr double smallestScale = 0x1p-80;

namespace {
/// An operation that scales or shifts each column of `input`, or else, without
/// `constant`, reshapes its rows.
struct Step {
  Operation *op = nullptr;
  Value input;
  ConstantOp constant;

  explicit operator bool() const { return op != nullptr; }
  Fn getFn() const { return cast<ElementwiseOp>(op).getFn(); }
  bool scales() const {
    return constant && (getFn() == Fn::Mul || getFn() == Fn::Div);
  }
};
} // namespace

static Step matchStep(Operation *op) {
  if (auto reshape = dyn_cast_if_present<ReshapeOp>(op)) {
    if (getShape(reshape).take_back() ==
        getShape(reshape.getInput()).take_back())
      return {op, reshape.getInput(), nullptr};
  }
  auto function = dyn_cast_if_present<ElementwiseOp>(op);
  if (!function || !llvm::is_contained({Fn::Add, Fn::Sub, Fn::Mul, Fn::Div},
                                       function.getFn()))
    return {};
  if (ConstantOp constant = matchColumnConstant(op->getOperand(1)))
    return {op, op->getOperand(0), constant};
  ConstantOp constant = matchColumnConstant(op->getOperand(0));
  if (constant && (function.getFn() == Fn::Add || function.getFn() == Fn::Mul))
    return {op, op->getOperand(1), constant};
  return {};
}

static bool isModerate(Step step) {
  if (!step.constant)
    return true;
  if (!step.constant.hasData())
    return false;
  return llvm::all_of(
      decodeNumbers(step.constant.getBlob()->read(), getDType(step.constant)),
      [&](const Number &number) {
        double value = number.getReal();
        value = std::abs(step.getFn() == Fn::Div ? 1 / value : value);
        return value <= largestConstant &&
               (!step.scales() || value == 0 || value >= smallestScale);
      });
}

static Expr buildScaled(Rewriter &b, Operation *product, ArrayRef<Step> steps) {
  Expr weights = b.wrap(product->getOperand(1));
  Expr scale = b.like(weights, 1), bias;
  for (Step step : steps) {
    if (!step.constant)
      continue;
    Expr constant = b.wrap(step.constant);
    constant = b.reshape(constant, {constant.getCount()});
    if (step.scales())
      scale = apply(step.getFn(), scale, constant);
    if (bias)
      bias = apply(step.getFn(), bias, constant);
    else if (!step.scales())
      bias = step.getFn() == Fn::Sub ? -constant : constant;
  }
  Value scaled = weights * scale;
  Operation *copy = b.clone(*product);
  copy->setOperand(1, scaled);
  Expr result = b.wrap(copy->getResult(0));
  return bias ? result + bias : result;
}

/// Folds the whole chain of steps that ends in `last`.
static Value foldChain(Rewriter &b, Operation *last,
                       const DenseSet<Value> &exact) {
  Value result = last->getResult(0);
  if (!isFloat(getDType(result)) || exact.contains(result) ||
      matchStep(getSoleUser(result)))
    return nullptr;
  SmallVector<Step> steps;
  Operation *product = last;
  while (Step step = matchStep(product)) {
    if (getSoleUser(step.input) != product)
      return nullptr;
    steps.push_back(step);
    product = step.input.getDefiningOp();
  }

  ConstantOp weights = getConstantWeights(product);
  bool scales = llvm::any_of(steps, std::mem_fn(&Step::scales));
  auto count =
      llvm::count_if(steps, [](const Step &step) { return step.constant; });
  // Weights that are shared would be stored twice.
  if (!weights || (scales ? !weights->hasOneUse() : count < 2) ||
      !llvm::all_of(steps, isModerate) || !looksTrained(weights))
    return nullptr;
  std::ranges::reverse(steps);
  return b.reshape(buildScaled(b, product, steps), b.wrap(result).getShape());
}

namespace {

struct FoldScalesPass : ingot::impl::FoldScalesBase<FoldScalesPass> {
  void runOnOperation() override {
    DenseSet<Value> exact = findExactTensors(getOperation());
    rewriteGraph(
        getOperation(), Order::Forward,
        [&](Rewriter &b, Operation *op) { return foldChain(b, op, exact); });
  }
};

} // namespace
