//===- RaiseIntegerProducts.cpp - One form for quantised products ---------===//
//
// Dynamic, QDQ and QOperator graphs all become
//
//   matmul or conv (cast<i32>(8-bit) - one zero point, cast<i32>(int8
//   constant))
//
// with the scales applied to the sums. Schedule has a kernel for that form.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/Element.h"
#include "compiler/Optimize/Folding/ConstantTable.h"
#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"
#include "compiler/Select/Suits.h"
#include "dialects/Runtime/Runtime.h"

namespace ingot {
#define GEN_PASS_DEF_RAISEINTEGERPRODUCTS
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

/// A parameter of the weights as a vector over their last axis, or null if it
/// varies along another.
static Expr getPerColumn(Rewriter &b, Value parameter,
                         ArrayRef<Operation *> views) {
  Expr viewed = applyViews(b, parameter, views);
  Shape shape = viewed.getShape(), index;
  SymbolSet summed;
  {
    Facts::Scope scope(b.facts);
    for (Dim size : shape) {
      summed.insert(b.declareIndex(size));
      index.push_back(size.is(1) ? b.dim(0) : Dim::get(summed.back()));
    }
    summed.pop_back();
    for (Operation *view = viewed.getValue().getDefiningOp(); isView(view);
         view = view->getOperand(0).getDefiningOp())
      index = b.simplify(getViewedIndex(b, view, index));
  }
  for (Dim position : index)
    if (llvm::any_of(summed,
                     [&](Symbol symbol) { return position.uses(symbol); }))
      return {};
  Shape ones(shape.size(), b.dim(1)), row = ones;
  row.back() = shape.back();
  return b.reshape(b.slice(viewed, Shape(shape.size(), b.dim(0)), row, ones),
                   shape.back());
}

/// Whether every element of a zero point, which may be null, is `value`.
static bool equalsEverywhere(Value zero, int64_t value) {
  if (!zero)
    return value == 0;
  while (isView(zero.getDefiningOp()) || matchFunction(zero, Fn::Cast))
    zero = zero.getDefiningOp()->getOperand(0);
  auto constant = zero.getDefiningOp<ConstantOp>();
  if (!constant || !constant.hasData())
    return false;
  return llvm::all_of(
      decodeNumbers(constant.getBlob()->read(), getDType(zero)),
      [&](const Number &number) { return number.getInteger() == value; });
}

/// For each row or window of `input`, the sum of the elements in it.
static Expr sumInputs(Rewriter &b, Operation *op, Expr input) {
  auto conv = dyn_cast<ConvOp>(op);
  Expr sums = conv && isDepthwise(conv)
                  ? input
                  : b.reduce(Fn::Add, input, input.getRank() - 1);
  if (!conv)
    return sums;
  Sliding sliding = getSliding(b, conv);
  auto extents =
      llvm::map_to_vector(getShape(conv.getWeights()).drop_back(2),
                          [](Dim size) { return size.getConstantTerm(); });
  auto surround = [](auto &list, auto first, auto last) {
    list.insert(list.begin(), first);
    list.push_back(last);
  };
  for (SmallVector<int64_t> *list :
       {&extents, &sliding.strides, &sliding.dilations})
    surround(*list, 1, 1);
  surround(sliding.before, b.dim(0), b.dim(0));
  surround(sliding.positions, input.getSize(0), sums.getSize(-1));
  return b.window(Fn::Add, sums, extents, sliding);
}

static Value raise(Rewriter &b, Operation *op, const ConstantTable &table) {
  if (!suitsIntegerKernel(op) || isIntegerProduct(op))
    return nullptr;
  // With floating point in hardware, 16 bits are faster as floats.
  bool takesWords = !rt::targetHas(op, rt::Capability::Fpu) &&
                    getDType(op->getResult(0)) == DType::F32;
  std::optional<Dequantized> x =
      matchDequantized(op->getOperand(0), takesWords ? 16 : 8);
  std::optional<Dequantized> w = matchDequantized(op->getOperand(1));
  if (!x || !w || !table.lookup(w->centered.values) ||
      (x->scale && !isUniform(x->scale)) ||
      (x->centered.zero && !isUniform(x->centered.zero)))
    return nullptr;

  // Unsigned weights are moved into the range of int8. What remains of their
  // zero point multiplies the sum of the inputs.
  bool isUnsigned = getDType(w->centered.values) == DType::U8;
  int64_t shift = isUnsigned ? 128 : 0;
  Expr rest, scales;
  if (!equalsEverywhere(w->centered.zero, shift)) {
    rest = w->centered.zero ? getPerColumn(b, w->centered.zero, w->views)
                            : b.splat(DType::I32, 0);
    if (!rest)
      return nullptr;
    rest = rest - static_cast<double>(shift);
  }
  if (w->scale) {
    scales = getPerColumn(b, w->scale, w->views);
    if (!scales)
      return nullptr;
  }
  Expr weights = applyViews(b, w->centered.values, w->views);
  if (isUnsigned)
    weights = b.cast(weights, DType::I32) - 128.0;
  weights = b.cast(b.cast(weights, DType::I8), DType::I32);

  auto multiply = [&](Expr values, Expr zero) {
    Expr input = b.cast(values, DType::I32);
    if (zero)
      input = input - zero;
    auto conv = dyn_cast<ConvOp>(op);
    Expr sums =
        conv ? b.conv(input, weights, static_cast<int64_t>(conv.getGroups()),
                      getSliding(b, conv))
             : b.matmul(input, weights);
    return rest ? sums - sumInputs(b, op, input) * rest : sums;
  };
  Expr values = applyViews(b, x->centered.values, x->views);
  Expr zero =
      x->centered.zero ? getUniformElement(b, x->centered.zero) : Expr();
  if (getDType(op->getResult(0)) == DType::I32)
    return multiply(values, zero);

  Expr sums;
  if (getBitWidth(values.getType()) <= 8) {
    sums = b.cast(multiply(values, zero), DType::F32);
  } else {
    // A product for each byte, as one sum of 16-bit values could overflow.
    auto getByte = [&](Expr words, bool isHigh) {
      if (!words)
        return words;
      Expr wide = b.cast(words, DType::I32);
      return isHigh ? b.cast(apply(Fn::ShiftRight, wide, b.like(wide, 8)),
                             isSigned(values.getType()) ? DType::I8 : DType::U8)
                    : b.cast(wide & 255.0, DType::U8);
    };
    for (bool isHigh : {false, true}) {
      Expr part = b.cast(
          multiply(getByte(values, isHigh),
                   zero ? b.cast(getByte(zero, isHigh), DType::I32) : zero),
          DType::F32);
      sums = isHigh ? part * 256.0 + sums : part;
    }
  }
  if (x->scale)
    scales = scales ? scales * getUniformElement(b, x->scale)
                    : getUniformElement(b, x->scale);
  return scales ? sums * scales : sums;
}

namespace {

struct RaiseIntegerProductsPass
    : ingot::impl::RaiseIntegerProductsBase<RaiseIntegerProductsPass> {
  void runOnOperation() override {
    if (!widensElements(getOperation()))
      return;
    ConstantTable table;
    rewriteGraph(getOperation(), Order::Forward,
                 [&](Rewriter &b, Operation *op) {
                   table.add(b, op);
                   return raise(b, op, table);
                 });
  }
};

} // namespace
