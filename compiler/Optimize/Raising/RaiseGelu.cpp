//===- RaiseGelu.cpp - Find GELU in the arithmetic that spells it ---------===//
//
// Exporters order and group the factors in many ways. Expanded into a
// polynomial in x and in t, the result of the erf or tanh, they are all
// c * (x + x*t).
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"
#include "dialects/ContainsOp.h"

#include <map>
#include <numbers>

namespace ingot {
#define GEN_PASS_DEF_RAISEGELU
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

/// How many operations deep each half of the formula is looked for.
constexpr unsigned mostDepth = 6;
/// Constants may be off by a few roundings to the format that they were stored
/// in, and no more.
constexpr double singleTolerance = 1e-6, halfTolerance = 1e-3;

/// The coefficient for each pair of powers of x and t.
using Polynomial = std::map<std::pair<int, int>, double>;

static bool isArithmetic(Operation *op) {
  auto function = dyn_cast_if_present<ElementwiseOp>(op);
  return function && llvm::is_contained({Fn::Add, Fn::Sub, Fn::Mul, Fn::Div},
                                        function.getFn());
}

static std::optional<Polynomial> expand(GraphBuilder &b, Value value, Value x,
                                        Value t, unsigned depth = mostDepth) {
  if (value == x || value == t)
    return Polynomial{{{value == x, value == t}, 1}};
  if (std::optional<double> constant = getRealSplat(b, value))
    return Polynomial{{{0, 0}, *constant}};
  auto op = value.getDefiningOp<ElementwiseOp>();
  if (depth == 0 || !isArithmetic(op))
    return std::nullopt;
  std::optional<Polynomial> left = expand(b, op.getOperand(0), x, t, depth - 1);
  std::optional<Polynomial> right =
      left ? expand(b, op.getOperand(1), x, t, depth - 1) : std::nullopt;
  if (!left || !right)
    return std::nullopt;

  if (op.getFn() == Fn::Add || op.getFn() == Fn::Sub) {
    for (auto [powers, factor] : *right)
      (*left)[powers] += op.getFn() == Fn::Add ? factor : -factor;
    return left;
  }
  if (op.getFn() == Fn::Div) {
    if (right->size() != 1 || !right->contains({0, 0}))
      return std::nullopt;
    right->begin()->second = 1 / right->begin()->second;
  }
  Polynomial product;
  for (auto [p, first] : *left)
    for (auto [q, second] : *right)
      product[{p.first + q.first, p.second + q.second}] += first * second;
  return product;
}

static bool isClose(const Polynomial &found, const Polynomial &wanted,
                    double tolerance) {
  return llvm::all_of_zip(found, wanted, [&](const auto &x, const auto &y) {
    return x.first == y.first && std::abs(x.second / y.second - 1) <= tolerance;
  });
}

/// Adds `value` and what it is computed from by arithmetic.
static void collectTerms(Value value, llvm::SetVector<Value> &terms,
                         unsigned depth = mostDepth) {
  if (terms.insert(value) && depth > 0 && isArithmetic(value.getDefiningOp()))
    for (Value operand : value.getDefiningOp()->getOperands())
      collectTerms(operand, terms, depth - 1);
}

namespace {
/// `factor * fn(x)`.
struct ScaledGelu {
  Fn fn;
  Value x;
  double factor;
};
} // namespace

static std::optional<ScaledGelu> matchAround(GraphBuilder &b, Value result,
                                             ElementwiseOp curve,
                                             bool hasHalves) {
  const double root = std::sqrt(2 / std::numbers::pi);
  bool isExact = curve.getFn() == Fn::Erf;
  Polynomial argument =
      isExact ? Polynomial{{{1, 0}, 1 / std::numbers::sqrt2}}
              : Polynomial{{{1, 0}, root}, {{3, 0}, root * 0.044715}};
  llvm::SetVector<Value> candidates;
  collectTerms(curve.getOperand(0), candidates);
  bool isHalf =
      hasHalves && llvm::all_of(candidates, [&](Value term) {
        double constant = getRealSplat(b, term).value_or(0);
        return Number::ofReal(DType::F16, constant).getReal() == constant;
      });
  for (Value x : candidates) {
    std::optional<Polynomial> inner =
        expand(b, curve.getOperand(0), x, nullptr);
    if (!inner ||
        !isClose(*inner, argument, isHalf ? halfTolerance : singleTolerance))
      continue;
    std::optional<Polynomial> outer = expand(b, result, x, curve);
    if (!outer)
      continue;
    double half = outer->begin()->second;
    if (isClose(*outer, {{{1, 0}, half}, {{1, 1}, half}}, singleTolerance))
      return ScaledGelu{isExact ? Fn::Gelu : Fn::GeluTanh, x, 2 * half};
  }
  return std::nullopt;
}

static std::optional<ScaledGelu> match(GraphBuilder &b, Operation *op,
                                       bool hasHalves) {
  if (!isArithmetic(op) || getDType(op->getResult(0)) != DType::F32)
    return std::nullopt;
  llvm::SetVector<Value> terms;
  collectTerms(op->getResult(0), terms);
  for (Value term : terms)
    if (matchFunction(term, Fn::Erf) || matchFunction(term, Fn::Tanh))
      if (auto gelu =
              matchAround(b, op->getResult(0),
                          term.getDefiningOp<ElementwiseOp>(), hasHalves))
        return gelu;
  return std::nullopt;
}

namespace {

struct RaiseGeluPass : ingot::impl::RaiseGeluBase<RaiseGeluPass> {
  void runOnOperation() override {
    bool hasHalves =
        containsOp<ElementwiseOp>(*getOperation(), [](ElementwiseOp op) {
          return getDType(op) == DType::F16 ||
                 getDType(op.getOperand(0)) == DType::F16;
        });
    // Consumers come first, so that a final halving is part of the match.
    rewriteGraph(getOperation(), Order::Backward,
                 [&](Rewriter &b, Operation *op) -> Value {
                   std::optional<ScaledGelu> gelu = match(b, op, hasHalves);
                   if (!gelu)
                     return nullptr;
                   return apply(gelu->fn, b.wrap(gelu->x)) * gelu->factor;
                 });
  }
};

} // namespace
