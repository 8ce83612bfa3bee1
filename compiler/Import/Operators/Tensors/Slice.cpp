//===- Slice.cpp - Taking parts of a tensor -------------------------------===//

#include "compiler/Import/Operators/Math/AxisSet.h"
#include "compiler/Import/Operators/Support.h"

#include <numeric>

using namespace ingot;

namespace {
/// The elements that a slice takes along one axis.
struct Span {
  Dim start, size, step;
};
} // namespace

/// Exporters write "to the end" as 10^9, or as the limit of an integer type.
constexpr int64_t openEnd = 1'000'000'000;
/// No axis is this long, and sums of a few such numbers do not overflow.
constexpr int64_t endless = int64_t{1} << 60;

/// Counts a negative position from the end, and clamps it.
static Dim clampPosition(GraphBuilder &b, Dim position, Dim extent, Dim lower,
                         Dim upper) {
  int64_t value = position.getConstant().value_or(0);
  int64_t distance = std::abs(std::max(value, -endless));
  if (distance >= endless || (distance >= openEnd && !extent.getConstant())) {
    if (distance < endless)
      requireLimit(b, extent, distance - 1);
    return value > 0 ? upper : min(lower, upper);
  }
  return b.facts.simplify(select(lt(position, 0),
                                 min(max(position + extent, lower), upper),
                                 min(position, upper)));
}

static Span getSpan(GraphBuilder &b, Dim extent, Dim start, Dim end,
                    int64_t step) {
  if (step == 0)
    b.fail("has a step of 0");
  step = std::clamp(step, -endless, endless);
  Dim last = step > 0 ? extent : extent - 1;
  bool isOrdered = step > 0 && !(end - start).overflows() &&
                   b.facts.proves(le(start, end) & (ge(start, 0) | lt(end, 0)));
  start = clampPosition(b, start, extent, b.dim(0), last);
  end = clampPosition(b, end, extent, b.dim(step > 0 ? 0 : -1), last);
  Dim distance = step > 0 ? end - start : start - end;
  return {start,
          ceilDiv(isOrdered ? distance : max(distance, 0), std::abs(step)),
          b.dim(step)};
}

/// The same on scalars, in an order in which no value overflows.
static Span bindSpan(GraphBuilder &b, Dim extent, Expr start, Expr end,
                     Expr step) {
  constexpr auto far = static_cast<double>(endless);
  step = min(max(step, -far), far);
  Dim stride = b.bind(step, b.dim(-endless), b.dim(endless), "step");
  b.require(ne(stride, 0), Message() << "has a step of " << stride);

  Expr forward = gt(step, 0.0), zero = b.scalar(b.dim(0));
  Expr lowest = select(forward, zero, -1.0);
  auto clamp = [&](Expr position, Expr lower) {
    position = position + select(lt(position, 0.0), b.scalar(extent), zero);
    return min(max(position, lower), lowest + extent);
  };
  start = clamp(start, zero);
  end = clamp(end, lowest);
  Expr distance = max(select(forward, end - start, start - end), 0.0);
  Expr length = apply(Fn::Abs, step);
  return {b.bind(max(start, 0.0), b.dim(0), extent, "start"),
          b.bind((distance + length - 1.0) / length, b.dim(0), extent, "size"),
          stride};
}

static Expr importSlice(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  auto operand = [&](size_t index, StringRef name) {
    if (n.getOpset() >= 10)
      return n.optionalInput(index) ? b.cast(n.input(index, 1), DType::I64)
                                    : Expr();
    return n.has(name) ? b.sizes(b.dims(n.getInts(name))) : Expr();
  };
  Expr starts = operand(1, "starts"), ends = operand(2, "ends");
  Expr givenAxes = operand(3, "axes"), steps = operand(4, "steps");
  if (!starts || !ends)
    n.fail("lacks its starts or its ends");
  Shape axes = bindAxes(
      n, givenAxes ? givenAxes : b.iota(DType::I64, starts.getShape(), 0),
      x.getRank());
  Shape count = {b.dim(std::ssize(axes))};
  starts = requireShape(starts, count, "starts");
  ends = requireShape(ends, count, "ends");
  steps = steps ? requireShape(steps, count, "steps")
                : b.splat(DType::I64, 1, count);

  Shape offsets(x.getRank(), b.dim(0)), sizes = x.getShape(),
                                        strides(x.getRank(), b.dim(1));
  std::optional<SmallVector<int64_t>> knownSteps = getConstantInts(steps);
  bool isKnown = knownSteps && b.getNumbers(starts) && b.getNumbers(ends);
  for (int64_t i : llvm::seq(std::ssize(axes))) {
    Dim extent = pick(x.getShape(), axes[i]), at = b.dim(i);
    Span span = isKnown ? getSpan(b, extent, b.bindAll(starts)[i],
                                  b.bindAll(ends)[i], (*knownSteps)[i])
                        : bindSpan(b, extent, starts[at], ends[at], steps[at]);
    for (int64_t axis : llvm::seq(x.getRank())) {
      Cond here = eq(axes[i], axis);
      offsets[axis] = select(here, span.start, offsets[axis]);
      sizes[axis] = select(here, span.size, sizes[axis]);
      strides[axis] = select(here, span.step, strides[axis]);
    }
  }
  return b.slice(x, offsets, sizes, strides);
}

/// Equal parts, of which the last may be shorter from opset 18 on.
static Shape splitEvenly(Node &n, Dim extent, int64_t count) {
  GraphBuilder &b = n.getBuilder();
  Message message;
  message << "splits an axis of size " << extent << " into " << Twine(count)
          << " parts";
  if (!n.has("num_outputs")) {
    b.require(eq(mod(extent, count), 0), message << " of one size");
    return Shape(count, floorDiv(extent, count));
  }
  if (n.getInt("num_outputs") != count)
    n.fail("has " + Twine(count) + " outputs, which is not its num_outputs");
  Shape sizes(count, ceilDiv(extent, count));
  sizes.back() = extent - sizes.front() * (count - 1);
  b.require(ge(sizes.back(), 0), message);
  return sizes;
}

static void importSplit(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), operand = n.optionalInput(1);
  int64_t axis = n.getAxis(x.getRank(), 0);
  auto count = static_cast<int64_t>(n.getNumResults());
  if (!operand && n.has("split"))
    operand = b.sizes(b.dims(n.getInts("split")));
  Dim extent = x.getSize(axis);
  Shape sizes = operand && !operand.getCount().is(0)
                    ? bindSizes(requireShape(operand, {b.dim(count)}, "sizes"))
                    : splitEvenly(n, extent, count);
  b.require(eq(std::accumulate(sizes.begin(), sizes.end(), b.dim(0)), extent),
            Message() << "splits an axis of size " << extent << " into "
                      << sizes);
  Dim start = b.dim(0);
  for (auto [i, size] : llvm::enumerate(sizes)) {
    n.setResult(i, b.slice(x, axis, start, size));
    start = start + size;
  }
}

namespace ingot {
void addSliceOperators(OperatorTable &table) {
  table.add("Slice", importSlice).sizedBy({1, 2, 3, 4});
  table.add("Split", importSplit).sizedBy({1});
}
} // namespace ingot
