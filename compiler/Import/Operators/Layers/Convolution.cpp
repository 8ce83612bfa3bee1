//===- Convolution.cpp - Convolutions -------------------------------------===//
//
// Each works with channels last, between two transposes that cancel against
// those of its neighbours.
//
//===----------------------------------------------------------------------===//

#include "compiler/Import/Operators/Layers/Sampling.h"
#include "compiler/Import/Operators/Layers/Window.h"
#include "compiler/Import/Operators/Support.h"

using namespace ingot;

static int64_t getGroups(Node &n, StringRef name) {
  int64_t groups = n.getInt(name, 1);
  if (groups < 1 || groups > INT32_MAX)
    n.fail("has " + name + " = " + Twine(groups));
  return groups;
}

static Shape getKernel(Node &n, Expr x, Expr weights) {
  GraphBuilder &b = n.getBuilder();
  Message message;
  message << "convolves " << x.getShape() << " with weights of shape "
          << weights.getShape();
  if (x.getRank() < 3 || weights.getRank() != x.getRank())
    n.fail(message.str() + ", but they need one rank of 3 or more");
  if (n.has("kernel_shape")) {
    Shape declared = b.dims(n.getInts("kernel_shape", x.getRank() - 2, 1));
    message << ", and its kernel_shape is " << declared;
    for (auto [size, wanted] : llvm::zip(getSpatialSizes(weights), declared))
      b.require(eq(size, wanted), message);
  }
  for (Dim size : getSpatialSizes(weights))
    b.require(gt(size, 0), message);
  return getSpatialSizes(weights);
}

/// Takes a result with channels last, and gives it with channels first.
static Expr addBias(Expr y, Expr bias) {
  return toChannelsFirst(bias ? y + requireShape(bias, y.getSize(-1), "a bias")
                              : y);
}

Expr ingot::buildConv(Node &n, Expr x, Expr weights, Expr bias) {
  GraphBuilder &b = n.getBuilder();
  Shape kernel = getKernel(n, x, weights);
  Window window = getWindow(n, getSpatialSizes(x), kernel);
  SmallVector<int64_t> order = axisRange(2, x.getRank());
  order.append({1, 0});
  return addBias(b.conv(toChannelsLast(x), b.transpose(weights, order),
                        getGroups(n, "group"), window),
                 bias);
}

/// Puts `gap - 1` zeros after each element along an axis, and then zeros or a
/// cut to reach `size`.
static Expr spread(Expr x, int64_t axis, int64_t gap, Dim size) {
  GraphBuilder &b = x.getBuilder();
  auto padEnd = [&](Expr input, int64_t along, Dim amount) {
    Shape zeros(input.getRank(), b.dim(0));
    return b.pad(input, b.splat(x.getType(), 0), zeros,
                 withEntry(zeros, along, amount));
  };
  Dim stretched = x.getSize(axis) * gap;
  if (gap > 1)
    x = b.reshape(padEnd(unsqueeze(x, axis + 1), axis + 1, b.dim(gap - 1)),
                  withEntry(x.getShape(), axis, stretched));
  return padEnd(x, axis, size - stretched);
}

/// The transposed convolution without padding, with channels last; each spatial
/// size is rounded up to a multiple of its stride.
///
/// Output `q * stride + r` is the sum over `t` of input `q - t` times weight
/// `t * stride + r`. That is an ordinary convolution with a set of filters for
/// each `r`, so no work is spent on the zeros between the inputs.
static Expr convolveByPhases(Expr x, Expr weights, int64_t groups,
                             ArrayRef<int64_t> strides,
                             ArrayRef<int64_t> dilations) {
  GraphBuilder &b = x.getBuilder();
  int64_t rank = x.getRank() - 2;
  Dim channels = floorDiv(x.getSize(1), groups), filters = weights.getSize(1);
  Dim count = b.dim(groups), batch = x.getSize(0);

  Sliding sliding;
  Shape split = {count, channels, filters}, taps, phases = b.dims(strides),
        result = {batch};
  for (int64_t i : llvm::seq(rank)) {
    int64_t stride = strides[i], gap = stride > 1 ? dilations[i] : 1;
    taps.push_back(ceilDiv((weights.getSize(i + 2) - 1) * gap + 1, stride));
    weights = spread(weights, i + 2, gap, taps[i] * stride);
    split.append({taps[i], phases[i]});
    sliding.strides.push_back(1);
    sliding.dilations.push_back(dilations[i] / gap);
    sliding.before.push_back((taps[i] - 1) * sliding.dilations[i]);
    sliding.positions.push_back(x.getSize(i + 2) + sliding.before[i]);
    result.push_back(sliding.positions[i] * stride);
  }

  // To [taps..., channels, groups, phases..., filters].
  weights = b.reshape(weights, split);
  SmallVector<int64_t> order = {1, 0};
  for (int64_t i : llvm::seq(rank)) {
    weights = flip(weights, 3 + 2 * i);
    order.insert(order.begin() + i, 3 + 2 * i);
    order.push_back(4 + 2 * i);
  }
  order.push_back(2);
  Dim width = count * product(b.getContext(), phases) * filters;
  weights =
      b.reshape(b.transpose(weights, order), join(taps, {channels, width}));

  // From [batch, positions..., groups, phases..., filters].
  Expr y = b.conv(toChannelsLast(x), weights, groups, sliding);
  y = b.reshape(y, join(join(batch, sliding.positions),
                        join(join(count, phases), filters)));
  order = {0};
  for (int64_t i : llvm::seq(rank))
    order.append({1 + i, rank + 2 + i});
  order.append({rank + 1, 2 * rank + 2});
  return b.reshape(b.transpose(y, order), join(result, count * filters));
}

static Expr importConvTranspose(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), weights = n.input(1);
  Shape kernel = getKernel(n, x, weights), extents = getSpatialSizes(x);
  size_t rank = kernel.size();
  int64_t groups = getGroups(n, "group");
  Message message;
  message << "convolves " << x.getShape() << " with weights of shape "
          << weights.getShape() << " in " << Twine(groups) << " group(s)";
  b.require(eq(x.getSize(1), weights.getSize(0)) &
                eq(mod(x.getSize(1), groups), 0),
            message);

  SmallVector<int64_t> strides = getWindowInts(n, "strides", rank, 1);
  SmallVector<int64_t> dilations = getWindowInts(n, "dilations", rank, 1);
  SmallVector<int64_t> pads = getWindowInts(n, "pads", 2 * rank, 0);
  SmallVector<int64_t> extra = getWindowInts(n, "output_padding", rank, 0);
  // Some files list the batch and the channels too.
  Shape wanted = b.dims(n.getInts("output_shape"));
  if (!wanted.empty() && wanted.size() != rank && wanted.size() != rank + 2)
    n.fail("has an output_shape of " + Twine(wanted.size()) + " entries for " +
           Twine(rank) + " spatial axes");
  StringRef mode = n.getChoice(
      "auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"});

  Expr y = convolveByPhases(x, weights, groups, strides, dilations);
  Shape before(rank + 2, b.dim(0)), after = before;
  for (size_t i = 0; i < rank; ++i) {
    Dim full = (extents[i] - 1) * strides[i] + (kernel[i] - 1) * dilations[i] +
               1 + extra[i];
    Dim cut = b.dim(pads[i]), size = full - pads[i] - pads[i + rank];
    if (!wanted.empty() || mode.starts_with("SAME")) {
      size = wanted.empty() ? extents[i] * strides[i]
                            : wanted[wanted.size() - rank + i];
      Dim total = max(full - size, 0);
      cut = mode == "SAME_UPPER" ? floorDiv(total, 2) : ceilDiv(total, 2);
    }
    b.require(gt(size, 0), message);
    before[i + 1] = -cut;
    after[i + 1] = size + cut - y.getSize(static_cast<int64_t>(i) + 1);
  }
  return addBias(b.pad(y, b.like(y, 0.0), before, after), n.optionalInput(2));
}

static Expr importDeformConv(Node &n, GraphBuilder &b) {
  Expr x = widen(n.input(0)), weights = n.input(1);
  Shape kernel = getKernel(n, x, weights), extents = getSpatialSizes(x);
  Window window = getWindow(n, extents, kernel);
  int64_t rank = std::ssize(kernel), groups = getGroups(n, "offset_group");
  Dim batch = x.getSize(0), channels = x.getSize(1),
      taps = product(b.getContext(), kernel);
  b.require(eq(mod(channels, groups), 0),
            Message() << "splits " << channels << " channels into "
                      << Twine(groups) << " groups");
  requireSamples(x);
  auto perTap = [&](size_t index, int64_t count, StringRef what) {
    Expr input = requireShape(
        n.input(index), join({batch, taps * groups * count}, window.positions),
        what);
    return b.reshape(widen(input), join(join({batch, b.dim(groups)}, kernel),
                                        join(b.dim(count), window.positions)));
  };
  Expr offsets = perTap(2, rank, "offsets");
  Expr mask = n.optionalInput(4) ? perTap(4, 1, "a mask") : Expr();

  // The tables are [batch, positions..., kernel..., groups], as they are read.
  SmallVector<int64_t> order = {0};
  order.append(axisRange(rank + 2, 2 * rank + 2));
  order.append(axisRange(2, rank + 2));
  order.push_back(1);
  auto takeTable = [&](Expr perTap, int64_t entry) {
    return b.transpose(takeAt(perTap, rank + 2, b.dim(entry)), order);
  };
  SmallVector<Taps> axes;
  for (int64_t i : llvm::seq(rank)) {
    Expr shifts = takeTable(offsets, i);
    Shape shape = shifts.getShape();
    auto count = [&](int64_t axis) {
      return b.cast(
          alongAxis(b.iota(DType::I32, shape[axis], 0), axis, shifts.getRank()),
          shifts.getType());
    };
    Expr places =
        count(1 + i) * static_cast<double>(window.strides[i]) +
        count(rank + 1 + i) * static_cast<double>(window.dilations[i]) -
        window.before[i];
    axes.push_back(findTaps(shifts + places, extents[i], Interpolation::Linear,
                            Outside::Zeros));
  }
  if (mask)
    mask = takeTable(mask, 0);

  x = toChannelsLast(x);
  Shape pixels = join(batch, window.positions);
  Dim width = floorDiv(channels, groups);
  Expr patches = b.generate(join(join(pixels, kernel), {b.dim(groups), width}),
                            [&](ArrayRef<Dim> index) {
                              Dim group = index[2 * rank + 1];
                              ArrayRef<Dim> entry = index.drop_back();
                              Expr value =
                                  sample(x, index[0], readTaps(axes, entry),
                                         group * width + index.back());
                              return mask ? value * mask[entry] : value;
                            });

  // Each pixel is a line of taps, which one window covers.
  Dim filters = weights.getSize(0),
      count = product(b.getContext(), window.positions);
  weights = b.transpose(b.reshape(weights, {filters, weights.getSize(1), taps}),
                        {2, 1, 0});
  int64_t filterGroups = getGroups(n, "group");
  Expr y = filterGroups == 1 && b.provesEqual(weights.getSize(1), channels)
               ? b.matmul(b.reshape(patches, {batch * count, taps * channels}),
                          b.reshape(weights, {taps * channels, filters}))
               : b.conv(b.reshape(patches, {batch, count, taps, channels}),
                        unsqueeze(weights, 0), filterGroups,
                        {{1, 1}, {1, 1}, b.dims({0, 0}), {count, b.dim(1)}});
  y = b.reshape(y, join(pixels, filters));
  return addBias(y, n.optionalInput(3));
}

static Expr importCol2Im(Node &n, GraphBuilder &b) {
  Expr x = widen(n.input(0, 3));
  Shape image = bindSizes(n.input(1, 1));
  Shape kernel = bindSizes(
      requireShape(n.input(2), b.dim(std::ssize(image)), "a block shape"));
  Window window = getWindow(n, image, kernel);
  Dim taps = product(b.getContext(), kernel);
  b.require(gt(taps, 0) & eq(mod(x.getSize(1), taps), 0) &
                eq(x.getSize(2), product(b.getContext(), window.positions)),
            Message() << "folds " << x.getShape() << " into an image of "
                      << image << " in blocks of " << kernel);
  Shape planes = {x.getSize(0), floorDiv(x.getSize(1), taps)};
  return b.generate(join(planes, image), [&](ArrayRef<Dim> index) {
    return b.fold(Fn::Add, kernel, [&](ArrayRef<Dim> tap) {
      Cond covers = Cond::get(b.getContext(), true);
      Dim row = index[1], column = b.dim(0);
      for (auto [i, offset] : llvm::enumerate(tap)) {
        Dim start =
            index[i + 2] + window.before[i] - offset * window.dilations[i];
        Dim position = floorDiv(start, window.strides[i]);
        covers = covers & eq(mod(start, window.strides[i]), 0) & ge(start, 0) &
                 lt(position, window.positions[i]);
        row = row * kernel[i] + offset;
        column = column * window.positions[i] + position;
      }
      return b.choose(
          covers, [&] { return x[{index[0], row, column}]; },
          [&] { return b.scalar(x.getType(), 0); });
    });
  });
}

namespace ingot {
void addConvolutionOperators(OperatorTable &table) {
  table.add("Col2Im", importCol2Im).sizedBy({1, 2}).scalar();
  table.add("Conv", [](Node &n, GraphBuilder &) {
    return buildConv(n, n.input(0), n.input(1), n.optionalInput(2));
  });
  table.add("ConvTranspose", importConvTranspose);
  table.add("DeformConv", importDeformConv);
}
} // namespace ingot
