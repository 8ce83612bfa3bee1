//===- Sampling.cpp - Reading between the elements of a tensor ------------===//

#include "compiler/Import/Operators/Layers/Sampling.h"

#include "compiler/Import/Operators/Layers/Window.h"
#include "compiler/Import/Operators/Support.h"

using namespace ingot;

Expr ingot::getWeight(Interpolation kind, Expr distance, double a) {
  Expr d = apply(Fn::Abs, distance);
  if (kind != Interpolation::Cubic)
    return max(1.0 - d, 0.0);
  Expr inner = (d * (a + 2) - (a + 3)) * d * d + 1.0;
  Expr outer = (((d - 5.0) * d + 8.0) * d - 4.0) * a;
  return select(le(d, 1.0), inner, select(lt(d, 2.0), outer, 0.0));
}

void ingot::requireSamples(Expr x) {
  for (Dim size : getSpatialSizes(x)) {
    x.getBuilder().require(gt(size, 0), Message()
                                            << "samples " << x.getShape());
    requireLimit(x.getBuilder(), size, INT32_MAX);
  }
}

/// The index that a whole-numbered position reads.
static Expr findIndex(Expr position, Dim extent, Outside outside) {
  GraphBuilder &b = position.getBuilder();
  if (outside == Outside::ReflectCenters || outside == Outside::ReflectEdges) {
    double margin = outside == Outside::ReflectEdges ? 0.5 : 0;
    Expr period = b.like(position, 2 * (extent - 1)) + 4 * margin;
    Expr phase = apply(Fn::Mod, position + margin, period);
    position = min(phase, period - phase) - margin;
  }
  Expr index = min(max(b.cast(position, DType::I32), 0.0), extent - 1);
  return outside == Outside::Zeros
             ? select(ge(position, 0.0) & lt(position, extent), index, -1.0)
             : index;
}

Taps ingot::findTaps(Expr coordinate, Dim extent, Interpolation kind,
                     Outside outside) {
  if (kind == Interpolation::Nearest)
    return {{findIndex(apply(Fn::Round, coordinate), extent, outside), {}}};
  int radius = kind == Interpolation::Cubic ? 2 : 1;
  Expr below = apply(Fn::Floor, coordinate);
  Taps taps;
  for (int offset = 1 - radius; offset <= radius; ++offset) {
    Expr position = offset == 0 ? below : below + offset;
    taps.push_back({findIndex(position, extent, outside),
                    getWeight(kind, position - coordinate)});
  }
  return taps;
}

SmallVector<Taps> ingot::readTaps(ArrayRef<Taps> axes, ArrayRef<Dim> index) {
  SmallVector<Taps> elements(axes);
  for (Taps &taps : elements)
    for (Tap &tap : taps)
      tap = {tap.index[index], tap.weight ? tap.weight[index] : Expr()};
  return elements;
}

Expr ingot::sample(Expr x, Dim image, ArrayRef<Taps> axes, Dim channel, Fn fn) {
  GraphBuilder &b = x.getBuilder();
  // Each has code of its own.
  constexpr size_t mostCorners = 4096;
  struct Corner {
    Shape index;
    /// Negative if the corner is outside.
    Expr signs, weight;
  };
  SmallVector<Corner> corners = {{{image}, {}, {}}};
  for (auto [axis, taps] : llvm::enumerate(axes)) {
    if (corners.size() * taps.size() > mostCorners)
      b.fail("blends more than " + Twine(mostCorners) +
             " elements into each sample");
    SmallVector<Corner> more;
    for (const Tap &tap : taps) {
      Dim at = b.bind(max(tap.index, 0.0), b.dim(0),
                      x.getSize(static_cast<int64_t>(axis) + 1) - 1, "at");
      for (const Corner &corner : corners)
        more.push_back(
            {join(corner.index, at),
             corner.signs ? corner.signs | tap.index : tap.index,
             corner.weight ? corner.weight * tap.weight : tap.weight});
    }
    corners = std::move(more);
  }
  Expr total;
  for (const Corner &corner : corners) {
    Expr term = x[join(corner.index, channel)];
    if (corner.weight)
      term = term * b.cast(corner.weight, x.getType());
    term = select(ge(corner.signs, 0.0), term, 0.0);
    total = total ? apply(fn, total, term) : term;
  }
  return total;
}

static Expr importGridSample(Node &n, GraphBuilder &b) {
  Expr input = n.inputOfMinRank(0, 3),
       grid = widen(n.input(1, input.getRank()));
  StringRef mode = n.getChoice(
      "mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  Interpolation kind = mode == "nearest"         ? Interpolation::Nearest
                       : mode.ends_with("cubic") ? Interpolation::Cubic
                                                 : Interpolation::Linear;
  bool alignsCorners = n.getFlag("align_corners");
  Outside outside =
      llvm::StringSwitch<Outside>(
          n.getChoice("padding_mode", {"zeros", "border", "reflection"}))
          .Case("zeros", Outside::Zeros)
          .Case("border", Outside::Border)
          .Default(alignsCorners ? Outside::ReflectCenters
                                 : Outside::ReflectEdges);

  Expr x = isFloat(input.getType()) || kind == Interpolation::Nearest
               ? widen(input)
               : b.cast(input, DType::F64);
  requireSamples(x);
  Shape extents = getSpatialSizes(x), pixels = grid.getShape();
  int64_t rank = std::ssize(extents);
  pixels.pop_back();
  pixels.front() = x.getSize(0);
  grid = requireShape(grid, join(pixels, b.dim(rank)), "a grid");

  SmallVector<Taps> axes;
  for (int64_t i : llvm::seq(rank)) {
    // The grid lists the last axis first, from -1 to 1.
    Expr unit = takeAt(grid, rank + 1, b.dim(rank - 1 - i)) + 1.0;
    // PyTorch and onnxruntime read NaN as -1.
    unit = select(eq(unit, unit), unit, 0.0);
    Expr at = alignsCorners ? unit * 0.5 * (extents[i] - 1)
                            : (unit * extents[i] - 1.0) * 0.5;
    // From here on every tap reads the border, and the weights stay finite.
    if (outside == Outside::Border)
      at = min(max(at, -2.0), extents[i] + 1);
    axes.push_back(findTaps(at, extents[i], kind, outside));
  }
  x = toChannelsLast(x);
  Expr y = b.generate(join(pixels, x.getSize(-1)), [&](ArrayRef<Dim> index) {
    return sample(x, index.front(), readTaps(axes, index.drop_back()),
                  index.back());
  });
  return toChannelsFirst(isFloat(input.getType()) ? y
                                                  : b.cast(y, input.getType()));
}

static Expr importAffineGrid(Node &n, GraphBuilder &b) {
  Expr theta = widen(n.input(0));
  Shape size = bindSizes(n.input(1, 1));
  if (size.size() != 4 && size.size() != 5)
    n.fail("needs 4 or 5 sizes, but gets " + Twine(size.size()));
  int64_t rank = std::ssize(size) - 2;
  theta =
      requireShape(theta, {size[0], b.dim(rank), b.dim(rank + 1)}, "matrices");
  bool alignsCorners = n.getFlag("align_corners");

  Shape perSample =
      join(withEntry(Shape(rank + 1, b.dim(1)), 0, size[0]), b.dim(rank));
  auto column = [&](int64_t i) {
    return b.reshape(b.slice(theta, 2, b.dim(i), b.dim(1)), perSample);
  };
  Expr grid = column(rank);
  for (int64_t i : llvm::seq(rank)) {
    Dim extent = size[i + 2];
    Expr twice =
        alongAxis(b.iota(theta.getType(), extent, 0), i + 1, rank + 2) * 2.0;
    Expr unit =
        (alignsCorners ? twice / max(extent - 1, 1) : (twice + 1.0) / extent) -
        1.0;
    grid = grid + unit * column(rank - 1 - i);
  }
  return grid;
}

namespace ingot {
void addSamplingOperators(OperatorTable &table) {
  table.add("AffineGrid", importAffineGrid).sizedBy({1});
  table.add("GridSample", importGridSample);
}
} // namespace ingot
