//===- Pad.cpp - Padding and cropping -------------------------------------===//

#include "compiler/Import/Operators/Math/AxisSet.h"
#include "compiler/Import/Operators/Support.h"

using namespace ingot;

/// The element of an axis that position `at`, which may lie outside it, copies.
static Dim getSource(StringRef mode, Dim at, Dim extent) {
  if (mode == "edge")
    return min(max(at, 0), extent - 1);
  if (mode == "wrap")
    return mod(at, extent);
  Dim period = max(2 * extent - 2, 1), phase = mod(at, period);
  return min(phase, period - phase);
}

/// Pads an axis with copies of its own elements. The amounts are not negative.
static Expr extendAxis(Expr x, int64_t axis, Dim before, Dim after,
                       StringRef mode) {
  GraphBuilder &b = x.getBuilder();
  if (before.is(0) && after.is(0))
    return x;
  Shape shape = x.getShape();
  Dim extent = shape[axis], widest = max(before, after);
  Message message;
  message << "pads axis " << Twine(axis) << " of " << shape << " by " << before
          << " and " << after << " in the mode '" << mode << "'";
  b.require(gt(extent, 0) | eq(widest, 0), message);

  // Where the borders are views, the copy runs in whole vectors.
  auto part = [&](Dim start, Dim size) {
    return b.slice(x, axis, start, size);
  };
  auto repeat = [&](Dim start, Dim size) {
    return b.broadcast(part(start, b.dim(1)), withEntry(shape, axis, size));
  };
  if (mode == "edge" && b.facts.proves(gt(extent, 0)))
    return b.concat({repeat(b.dim(0), before), x, repeat(extent - 1, after)},
                    axis);
  if (mode == "wrap" && b.facts.proves(le(widest, extent)))
    return b.concat({part(extent - before, before), x, part(b.dim(0), after)},
                    axis);
  if (mode == "reflect" && widest.getConstant() &&
      !b.facts.proves(ge(widest, extent))) {
    b.require(lt(widest, extent), message);
    return b.concat({flip(part(b.dim(1), before), axis), x,
                     flip(part(extent - 1 - after, after), axis)},
                    axis);
  }
  return b.generate(
      withEntry(shape, axis, before + extent + after),
      [&](ArrayRef<Dim> index) {
        return x[withEntry(index, axis,
                           getSource(mode, index[axis] - before, extent))];
      });
}

/// Gives each axis the value listed for it, or else the one that it has.
static Shape spreadOverAxes(ArrayRef<Dim> axes, ArrayRef<Dim> values,
                            Shape all) {
  for (auto [axis, value] : llvm::zip_equal(axes, values))
    for (int64_t i : llvm::seq(std::ssize(all)))
      all[i] = select(eq(axis, i), value, all[i]);
  return all;
}

static Expr importPad(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), amounts, fill;
  if (n.getOpset() < 11) {
    amounts =
        b.sizes(b.dims(n.getInts(n.getOpset() < 2 ? "paddings" : "pads")));
    fill = b.splat(x.getType(), n.getFloat("value"));
  } else {
    amounts = n.input(1);
    fill = n.optionalInput(2) ? requireSingle(n.input(2), "a constant value")
                              : b.splat(x.getType(), 0);
  }
  int64_t rank = x.getRank();
  Shape axes = n.optionalInput(3) ? bindAxes(n, n.input(3), rank)
                                  : b.dims(axisRange(0, rank));
  Shape listed =
      b.bindAll(requireShape(amounts, b.dim(2 * std::ssize(axes)), "pads"));
  Shape zeros(rank, b.dim(0));
  Shape before =
      spreadOverAxes(axes, ArrayRef(listed).take_front(axes.size()), zeros);
  Shape after =
      spreadOverAxes(axes, ArrayRef(listed).take_back(axes.size()), zeros);

  StringRef mode = n.getChoice("mode", {"constant", "reflect", "edge", "wrap"});
  auto crop = [&](const Shape &all) {
    return mode == "constant"
               ? all
               : b.simplify(llvm::map_to_vector(
                     all, [](Dim amount) { return min(amount, 0); }));
  };
  for (auto [size, low, high] :
       llvm::zip(x.getShape(), crop(before), crop(after)))
    b.require(ge(size + low + high, 0),
              Message() << "pads " << x.getShape() << " by " << listed);
  x = b.pad(x, fill, crop(before), crop(after));
  if (mode != "constant")
    for (int64_t i : llvm::seq(rank))
      x = extendAxis(x, i, b.facts.simplify(max(before[i], 0)),
                     b.facts.simplify(max(after[i], 0)), mode);
  return x;
}

static Expr importCenterCropPad(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  Shape axes =
      b.dims(n.has("axes") ? n.normalizeAxes(n.getInts("axes"), x.getRank())
                           : axisRange(0, x.getRank()));
  Shape listed =
      bindSizes(requireShape(n.input(1), b.dim(std::ssize(axes)), "sizes"));
  Shape before, after;
  for (auto [from, to] :
       llvm::zip(x.getShape(), spreadOverAxes(axes, listed, x.getShape()))) {
    before.push_back(truncDiv(to - from, b.dim(2)));
    after.push_back(to - from - before.back());
  }
  return b.pad(x, b.splat(x.getType(), 0), before, after);
}

namespace ingot {
void addPadOperators(OperatorTable &table) {
  table.add("CenterCropPad", importCenterCropPad).sizedBy({1});
  table.add("Pad", importPad)
      .sizedBy({1, 3})
      .note("A dynamic axis must be longer than a constant amount that "
            "reflects it.");
}
} // namespace ingot
