//===- Resize.cpp - Resize and Upsample -----------------------------------===//
//
// One axis at a time: small tables give the elements that each position reads
// and their weights, so the loop over the other axes is plain vector work.
// Coordinates are float32, in which exporters and onnxruntime break ties.
//
//===----------------------------------------------------------------------===//

#include "compiler/Import/Operators/Layers/Quantization.h"
#include "compiler/Import/Operators/Layers/Sampling.h"
#include "compiler/Import/Operators/Layers/Window.h"
#include "compiler/Import/Operators/Support.h"

#include <cmath>

using namespace ingot;

namespace {

struct Settings {
  Interpolation kind = Interpolation::Nearest;
  StringRef transform = "asymmetric";
  /// Before opset 11: down when enlarging, and up when shrinking.
  StringRef rounding = "legacy";
  double cubicCoefficient = 0, extrapolation = 0;
  bool excludesOutside = false, antialiases = false;
};

/// What happens to one axis. The tensors are float32 of rank 0.
struct Stretch {
  int64_t axis;
  Dim from, to;
  Expr scale;
  /// The new size before it was rounded.
  Expr exactSize;
  /// The region of interest, as fractions of the axis.
  Expr start, end;
};

} // namespace

static Settings getSettings(Node &n) {
  Settings settings;
  settings.kind =
      llvm::StringSwitch<Interpolation>(
          n.getChoice("mode", {"nearest", "linear", "bilinear", "cubic"}))
          .Case("nearest", Interpolation::Nearest)
          .Case("cubic", Interpolation::Cubic)
          .Default(Interpolation::Linear);
  if (n.getOpset() < 11 || n.getDef().op == "Upsample") {
    if (settings.kind == Interpolation::Cubic)
      n.fail("has a cubic mode only as Resize, from opset 11 on");
    return settings;
  }
  settings.transform =
      n.getChoice("coordinate_transformation_mode",
                  {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                   "align_corners", "asymmetric", "tf_half_pixel_for_nn",
                   "tf_crop_and_resize"});
  settings.rounding =
      n.getChoice("nearest_mode",
                  {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  settings.cubicCoefficient = n.getFloat("cubic_coeff_a");
  settings.extrapolation = n.getFloat("extrapolation_value");
  settings.excludesOutside = n.getFlag("exclude_outside");
  settings.antialiases = n.getFlag("antialias");
  return settings;
}

/// For each position of the result, where it lies in the input.
static Expr getCoordinates(const Stretch &stretch, StringRef transform) {
  GraphBuilder &b = stretch.scale.getBuilder();
  requireLimit(b, stretch.to, INT32_MAX);
  Expr x = b.cast(b.iota(DType::I32, stretch.to, 0), DType::F32);
  Expr scale = stretch.scale;
  Expr steps = b.like(x, stretch.to) - 1.0, hasSeveral = gt(steps, 0.0);
  Dim last = stretch.from - 1;
  if (transform == "asymmetric")
    return x / scale;
  if (transform == "tf_half_pixel_for_nn")
    return (x + 0.5) / scale;
  if (transform == "align_corners")
    return select(hasSeveral, x * last / steps, 0.0);
  if (transform == "tf_crop_and_resize")
    return select(hasSeveral,
                  stretch.start * last +
                      x * (stretch.end - stretch.start) * last / steps,
                  (stretch.start + stretch.end) * 0.5 * last);
  Expr centered = (x + 0.5) / scale - 0.5;
  if (transform == "pytorch_half_pixel")
    return select(hasSeveral, centered, 0.0);
  if (transform == "half_pixel_symmetric")
    return centered + (1.0 - b.like(x, stretch.to) / stretch.exactSize) * 0.5 *
                          stretch.from;
  return centered;
}

static Expr roundCoordinates(Expr at, StringRef rounding, Expr scale) {
  if (rounding == "legacy")
    return select(lt(scale, 1.0), apply(Fn::Ceil, at), apply(Fn::Floor, at));
  if (rounding == "floor" || rounding == "ceil")
    return apply(rounding == "floor" ? Fn::Floor : Fn::Ceil, at);
  // What float32 leaves this near to a tie counts as one, as in onnxruntime.
  constexpr double slack = 1e-6;
  Expr below = apply(Fn::Floor, at), excess = at - below - 0.5;
  return select(rounding == "round_prefer_floor" ? gt(excess, slack)
                                                 : ge(excess, -slack),
                below + 1.0, below);
}

static Expr toIndices(Expr positions, Dim extent) {
  GraphBuilder &b = positions.getBuilder();
  return min(max(b.cast(positions, DType::I32), 0.0), extent - 1);
}

static Expr readAlong(Expr x, ArrayRef<Dim> index, const Stretch &stretch,
                      Expr at) {
  GraphBuilder &b = x.getBuilder();
  return x[withEntry(index, stretch.axis,
                     b.bind(at, b.dim(0), stretch.from - 1, "at"))];
}

/// Whether position `i` of the result copies element `i / scale`, rounded down.
static bool onlyRepeats(const Stretch &stretch, const Settings &settings) {
  GraphBuilder &b = stretch.scale.getBuilder();
  std::optional<Number> scale = b.getSplat(stretch.scale);
  if (!scale || scale->getReal() != std::trunc(scale->getReal()) ||
      scale->getReal() > INT32_MAX)
    return false;
  if (settings.transform == "asymmetric")
    return settings.rounding == "floor" || settings.rounding == "legacy";
  return settings.transform == "half_pixel" &&
         settings.rounding.starts_with("round");
}

static Expr copyNearest(Expr x, const Stretch &stretch,
                        const Settings &settings, Expr at) {
  GraphBuilder &b = x.getBuilder();
  Shape shape = withEntry(x.getShape(), stretch.axis, stretch.to);
  if (onlyRepeats(stretch, settings)) {
    Expr single = unsqueeze(x, stretch.axis + 1);
    Dim times = bindSingle(stretch.scale, "a scale");
    return b.reshape(b.broadcast(single, withEntry(single.getShape(),
                                                   stretch.axis + 1, times)),
                     shape);
  }
  Expr indices = toIndices(
      roundCoordinates(at, settings.rounding, stretch.scale), stretch.from);
  return b.generate(shape, [&](ArrayRef<Dim> index) {
    return readAlong(x, index, stretch, indices[index[stretch.axis]]);
  });
}

static Expr interpolate(Expr x, const Stretch &stretch,
                        const Settings &settings, Expr at) {
  GraphBuilder &b = x.getBuilder();
  // Against aliasing, the filter widens by as much as the axis shrinks.
  Expr squash =
      settings.antialiases ? min(stretch.scale, 1.0) : b.like(at, 1.0);
  Expr reach = apply(
      Fn::Ceil, (settings.kind == Interpolation::Cubic ? 2.0 : 1.0) / squash);
  // An axis that shrinks to nothing needs no filter, however wide.
  if (settings.antialiases)
    reach = select(gt(b.like(at, stretch.to), 0.0), reach, 1.0);
  Dim radius = bindSizes(reach).front(), taps = 2 * radius;

  at = unsqueeze(at, 1);
  Expr positions =
      apply(Fn::Floor, at) + (b.iota(DType::F32, taps, 0) - (radius - 1));
  Expr weights = getWeight(settings.kind, (positions - at) * squash,
                           settings.cubicCoefficient);
  if (settings.excludesOutside)
    weights =
        select(ge(positions, 0.0) & lt(positions, stretch.from), weights, 0.0);
  if (settings.excludesOutside || settings.antialiases)
    weights = weights / b.reduce(Fn::Add, weights, 1);
  weights = b.cast(weights, x.getType());
  Expr indices = toIndices(positions, stretch.from);

  return b.generate(withEntry(x.getShape(), stretch.axis, stretch.to),
                    [&](ArrayRef<Dim> index) {
                      return b.fold(Fn::Add, taps, [&](ArrayRef<Dim> tap) {
                        Shape entry = {index[stretch.axis], tap[0]};
                        return readAlong(x, index, stretch, indices[entry]) *
                               weights[entry];
                      });
                    });
}

static Expr resizeAxes(Expr input, SmallVector<Stretch> stretches,
                       const Settings &settings) {
  GraphBuilder &b = input.getBuilder();
  bool crops = settings.transform == "tf_crop_and_resize";
  bool blends = settings.kind != Interpolation::Nearest;
  llvm::erase_if(stretches, [&](const Stretch &stretch) {
    std::optional<Number> scale = b.getSplat(stretch.scale);
    return !crops && scale && scale->getReal() == 1;
  });

  // With channels last, the innermost loop of an image is never resized. That
  // gains too little for a mere copy.
  int64_t last = input.getRank() - 1;
  bool isImage = blends && last >= 2 && hasManyChannels(input) &&
                 llvm::all_of(stretches, [](const Stretch &stretch) {
                   return stretch.axis >= 2;
                 });
  Expr x = isImage ? b.moveAxis(input, 1, last) : input;
  if (blends)
    x = isFloat(x.getType())
            ? widen(x)
            : b.cast(x,
                     getBitWidth(x.getType()) > 16 ? DType::F64 : DType::F32);

  Expr isOutside = b.splat(DType::Bool, 0);
  for (Stretch &stretch : stretches) {
    stretch.axis -= isImage;
    b.require(gt(stretch.from, 0) | eq(stretch.to, 0),
              Message() << "resizes an axis from " << stretch.from << " to "
                        << stretch.to);
    Expr at = getCoordinates(stretch, settings.transform);
    x = blends ? interpolate(x, stretch, settings, at)
               : copyNearest(x, stretch, settings, at);
    if (crops)
      isOutside = isOutside | alongAxis(lt(at, 0.0) | gt(at, stretch.from - 1),
                                        stretch.axis, last + 1);
  }
  x = select(isOutside, b.splat(x.getType(), settings.extrapolation), x);
  if (blends && isInteger(input.getType()))
    x = roundToInteger(x, {}, input.getType());
  else if (blends && input.getType() == DType::Bool)
    x = gt(x, 0.5);
  return isImage ? b.moveAxis(x, last, 1) : x;
}

static Expr getEntry(Expr vector, size_t index) {
  GraphBuilder &b = vector.getBuilder();
  Expr entry = b.slice(vector, 0, b.dim(static_cast<int64_t>(index)), b.dim(1));
  return b.cast(b.reshape(entry, {}), DType::F32);
}

static void setScale(Stretch &stretch, Expr scale, double bias) {
  GraphBuilder &b = scale.getBuilder();
  b.require(ne(bindSingle(gt(scale, 0.0), "a scale"), 0),
            Message() << "needs positive scales");
  stretch.scale = scale;
  std::optional<Number> known = b.getSplat(scale);
  if (known && known->getReal() == 1) {
    stretch.exactSize = b.like(scale, stretch.from);
    stretch.to = stretch.from;
    return;
  }
  stretch.exactSize = scale * stretch.from;
  stretch.to = bindSizes(apply(Fn::Floor, bias == 0 ? stretch.exactSize
                                                    : stretch.exactSize + bias))
                   .front();
}

static void setSizes(MutableArrayRef<Stretch> stretches, Expr sizes,
                     StringRef policy) {
  GraphBuilder &b = sizes.getBuilder();
  Expr one = b.splat(DType::F32, 1), common;
  for (auto [stretch, size] : llvm::zip(stretches, bindSizes(sizes))) {
    stretch.to = size;
    stretch.exactSize = b.like(one, size);
    stretch.scale = b.provesEqual(size, stretch.from)
                        ? one
                        : stretch.exactSize / stretch.from;
    if (policy != "stretch")
      common = common ? apply(policy == "not_larger" ? Fn::Min : Fn::Max,
                              common, stretch.scale)
                      : stretch.scale;
  }
  if (common)
    for (Stretch &stretch : stretches)
      setScale(stretch, common, 0.5);
}

/// `scales`, `sizes` and `region` may each be null or empty.
static Expr buildResize(Node &n, Expr scales, Expr sizes, Expr region) {
  GraphBuilder &b = n.getBuilder();
  Expr x = n.input(0);
  Settings settings = getSettings(n);
  StringRef policy = n.getChoice("keep_aspect_ratio_policy",
                                 {"stretch", "not_larger", "not_smaller"});
  SmallVector<Stretch> stretches;
  for (int64_t axis : n.has("axes")
                          ? n.normalizeAxes(n.getInts("axes"), x.getRank())
                          : axisRange(0, x.getRank()))
    stretches.push_back({axis, x.getSize(axis), {}, {}, {}, {}, {}});
  Dim count = b.dim(std::ssize(stretches));

  auto isGiven = [](Expr operand) {
    return operand && !operand.getCount().is(0);
  };
  if (isGiven(scales) == isGiven(sizes))
    n.fail("needs either scales or sizes");
  if (isGiven(sizes)) {
    setSizes(stretches, requireShape(sizes, count, "sizes"), policy);
  } else {
    scales = requireShape(scales, count, "scales");
    for (auto [i, stretch] : llvm::enumerate(stretches))
      setScale(stretch, getEntry(scales, i), 0);
  }

  if (settings.transform == "tf_crop_and_resize") {
    if (!region)
      n.fail("lacks its region of interest");
    region = requireShape(region, 2 * count, "a region of interest");
    for (auto [i, stretch] : llvm::enumerate(stretches)) {
      stretch.start = getEntry(region, i);
      stretch.end = getEntry(region, i + stretches.size());
    }
  }
  return resizeAxes(x, stretches, settings);
}

static Expr importUpsample(Node &n, GraphBuilder &b) {
  if (n.getOpset() >= 9)
    return buildResize(n, n.input(1), {}, {});
  SmallVector<double> scales =
      n.getOpset() >= 7 ? n.getFloats("scales")
                        : SmallVector<double>{1, 1, n.getFloat("height_scale"),
                                              n.getFloat("width_scale")};
  return buildResize(n, makeReals(b, DType::F32, scales), {}, {});
}

namespace ingot {
void addResizeOperators(OperatorTable &table) {
  table
      .add("Resize",
           [](Node &n, GraphBuilder &) {
             return n.getOpset() < 11
                        ? buildResize(n, n.input(1), {}, {})
                        : buildResize(n, n.optionalInput(2), n.optionalInput(3),
                                      n.optionalInput(1));
           })
      .sizedBy({1, 2, 3});
  table.add("Upsample", importUpsample).sizedBy({1});
}
} // namespace ingot
