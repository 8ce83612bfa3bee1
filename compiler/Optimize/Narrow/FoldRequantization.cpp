//===- FoldRequantization.cpp - From one 8-bit tensor to the next ---------===//
//
// Between an integer product and its quantised result, all scales, the bias and
// a clamping activation become one multiplication and one addition, and the sum
// of two 8-bit tensors takes two of each. What only
// moves or picks elements works on their 8 bits. On bare metal all that is
// linear becomes fixed-point arithmetic.
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Narrow/Linear.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"
#include "dialects/Runtime/Runtime.h"

namespace ingot {
#define GEN_PASS_DEF_FOLDREQUANTIZATION
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

namespace {

/// `cast(clamp(round(x) + zero, lowest, highest))`.
struct Quantizer {
  DType type;
  double zero, lowest, highest;
};

} // namespace

static Expr buildColumns(Rewriter &b, DType type, const Columns &columns) {
  auto numbers = llvm::map_to_vector(
      columns, [&](double x) { return Number::ofReal(type, x); });
  return numbers.size() == 1 ? b.splat(numbers[0])
                             : b.constant(type, std::ssize(numbers), numbers);
}

/// Whether the integers come out as they went in.
static bool changesNothing(const Linear &x, const Quantizer &to) {
  const Linear::Term &term = x.terms[0];
  return x.terms.size() == 1 && term.values.getType() == to.type &&
         term.factor == Columns{1} && x.offset == Columns{0} &&
         static_cast<double>(term.zero) == to.zero &&
         to.highest - to.lowest + 1 ==
             std::ldexp(1, static_cast<int>(getBitWidth(to.type)));
}

/// For an `x` that is not NaN. Adding 1.5 * 2^23 leaves the nearest integer in
/// the low bits, and the bits keep the order of sums beyond that. The rest is
/// then integer work, which does not compete with the float additions.
static Expr quantize(Rewriter &b, Expr x, const Quantizer &to) {
  constexpr float rounder = 0x1.8p23F;
  // An odd number would turn the ties, so it is added after the rounding.
  double odd = std::fmod(to.zero, 2);
  double origin = llvm::bit_cast<int32_t>(rounder) - odd;
  Expr bits = b.convert(Fn::Bitcast, x + (rounder + to.zero - odd), DType::I32);
  bits = min(max(bits, origin + to.lowest), origin + to.highest);
  return b.cast(odd == 0 ? bits : bits + odd, to.type);
}

static Expr buildInFloat(Rewriter &b, const Linear &x, const Quantizer &to) {
  Expr y =
      x.offset == Columns{0} ? Expr() : buildColumns(b, DType::F32, x.offset);
  for (const Linear::Term &term : x.terms) {
    Expr scaled = b.cast(term.getCentered(), DType::F32) *
                  buildColumns(b, DType::F32, term.factor);
    y = y ? scaled + y : scaled;
  }
  return quantize(b, y, to);
}

/// Whether `x` adds two 8-bit tensors, and hardly any pair of their values
/// comes near a tie. Scales in a simple ratio make ties common, and then only
/// the model's own arithmetic rounds them as it should.
static bool isSumWithRareTies(const Linear &x) {
  if (x.terms.size() != 2 || x.offset.size() > 1)
    return false;
  SmallVector<double, 0> values[2];
  double largest = std::abs(x.offset[0]);
  for (auto [term, scaled] : llvm::zip_equal(x.terms, values)) {
    DType type = term.values.getType();
    if (term.factor.size() > 1 || (type != DType::I8 && type != DType::U8))
      return false;
    int64_t first = (isSigned(type) ? -128 : 0) - term.zero;
    for (int64_t value : llvm::seq(first, first + 256))
      scaled.push_back(static_cast<double>(value) * term.factor[0]);
    largest += term.bound * std::abs(term.factor[0]);
  }
  double error = largest * 0x1p-22;
  int64_t ties = 0;
  for (double left : values[0])
    for (double right : values[1]) {
      double sum = left + right + x.offset[0];
      ties += std::abs(sum - std::floor(sum) - 0.5) <= error;
    }
  return ties < 128;
}

/// An offset per column in units of the one term, where it takes half the room.
static std::optional<Columns> findIntegerBias(const Linear &x) {
  const Linear::Term &term = x.terms[0];
  if (x.terms.size() > 1 || x.offset.size() == 1 ||
      getLargest(term.factor) > 0.125)
    return std::nullopt;
  Columns bias = x.offset;
  for (auto [i, value] : llvm::enumerate(bias)) {
    value = std::round(value / term.factor[i % term.factor.size()]);
    if (!(std::abs(value) + term.bound <= 0x1p30))
      return std::nullopt;
  }
  return bias;
}

/// Sums 32 x 32 bit products, and keeps their upper bits. Halves round up. Null
/// if that could be a whole step off, or overflow.
static Expr buildInFixedPoint(Rewriter &b, const Linear &x,
                              const Quantizer &to) {
  double largestFactor = 0, inputs = 1, largest = getLargest(x.offset) + 0x1p16;
  for (const Linear::Term &term : x.terms) {
    largestFactor = std::max(largestFactor, getLargest(term.factor));
    inputs += term.bound;
    largest += term.bound * getLargest(term.factor);
  }
  int shift = 32;
  while (shift > 0 && std::ldexp(largestFactor, shift) > 0x1p31 - 1)
    --shift;
  if (std::ldexp(inputs, -shift) > 0.75 || largest > 0x1p30)
    return {};

  auto toFixed = [&](Columns columns, double addend, DType type) {
    for (double &value : columns)
      value = std::round(std::ldexp(value + addend, shift));
    return buildColumns(b, type, columns);
  };
  std::optional<Columns> bias = findIntegerBias(x);
  Expr sum = toFixed(bias ? Columns{0} : x.offset, to.zero + 0.5, DType::I64);
  for (const Linear::Term &term : x.terms) {
    Expr input = term.getCentered();
    if (bias)
      input = input + buildColumns(b, DType::I32, *bias);
    // Not through the builder, which would store 64-bit factors, and so hide
    // that one instruction makes the product.
    Value factor =
        b.broadcast(toFixed(term.factor, 0, DType::I32), input.getShape());
    factor = b.create<ElementwiseOp>(
        b.getTensorType(DType::I64, input.getShape()), Fn::Cast, factor);
    sum = b.cast(input, DType::I64) * b.wrap(factor) + sum;
  }
  Expr y = b.cast(apply(Fn::ShiftRight, sum, b.like(sum, shift)), DType::I32);
  return b.cast(min(max(y, to.lowest), to.highest), to.type);
}

static Expr requantize(Rewriter &b, Value real, Quantizer to,
                       bool isFixedPoint) {
  std::optional<Linear> x = matchLinear(b, real);
  if (!x)
    return {};
  // Rounding is monotonic, so an activation's limits can come after it.
  auto limit = [to](double value) {
    return std::clamp(std::nearbyint(value) + to.zero, to.lowest, to.highest);
  };
  to.lowest = limit(x->lower);
  to.highest = limit(x->upper);
  if (changesNothing(*x, to))
    return x->terms[0].values;
  if (isFixedPoint)
    return buildInFixedPoint(b, *x, to);
  return (x->terms.size() == 1 && x->terms[0].isProduct) ||
                 isSumWithRareTies(*x)
             ? buildInFloat(b, *x, to)
             : quantize(b, b.wrap(real), to);
}

/// Takes `fn` with a constant off `tensor`, and gives that constant.
static std::optional<double> peel(Rewriter &b, Value &tensor, Fn fn) {
  ElementwiseOp op = matchFunction(tensor, fn);
  std::optional<double> constant =
      op ? getRealSplat(b, op.getInputs()[1]) : std::nullopt;
  if (constant)
    tensor = op.getInputs()[0];
  return constant;
}

static Value fold(Rewriter &b, Operation *op) {
  DType type = getDType(op->getResult(0));
  bool isFixedPoint = !rt::targetHas(op, rt::Capability::Fpu);
  unsigned bits = getBitWidth(type);
  if (!matchFunction(op->getResult(0), Fn::Cast) || !isInteger(type) ||
      (bits != 8 && (bits != 16 || !isFixedPoint)))
    return nullptr;
  double span = static_cast<double>(llvm::maxUIntN(bits));
  Value real = op->getOperand(0);
  std::optional<double> highest = peel(b, real, Fn::Min),
                        lowest = peel(b, real, Fn::Max);
  double zero = peel(b, real, Fn::Add).value_or(0),
         first = isSigned(type) ? -(span + 1) / 2 : 0;
  if (lowest != first || highest != first + span || zero != std::round(zero) ||
      std::abs(zero) > span || !matchFunction(real, Fn::Round))
    return nullptr;
  real = real.getDefiningOp()->getOperand(0);
  Quantizer to{type, zero, first, first + span};

  Value joined = real;
  double step = peel(b, joined, Fn::Div).value_or(1);
  auto concat = joined.getDefiningOp<ConcatOp>();
  if (!concat)
    return requantize(b, real, to, isFixedPoint);
  GraphBuilder::Exprs parts;
  for (Value part : concat.getInputs())
    if (!parts.emplace_back(
            requantize(b, b.wrap(part) / step, to, isFixedPoint)))
      return nullptr;
  return b.rebuild(concat, parts);
}

namespace {

struct FoldRequantizationPass
    : ingot::impl::FoldRequantizationBase<FoldRequantizationPass> {
  void runOnOperation() override {
    if (widensElements(getOperation()))
      rewriteGraph(getOperation(), Order::Forward, fold);
  }
};

} // namespace
