//===- MicrosoftStandIns.cpp - What ONNX lacks, or once lacked ------------===//
//
// onnxruntime's own operators, which exporters write where the standard has
// none.
//
//===----------------------------------------------------------------------===//

#include "compiler/Import/Operators/Layers/Sampling.h"
#include "compiler/Import/Operators/Layers/Window.h"
#include "compiler/Import/Operators/Support.h"

using namespace ingot;
using Index = GraphBuilder::Index;

static Expr importRange(Node &n, GraphBuilder &b) {
  Expr step = n.optionalInput(2);
  step = step ? step : b.splat(n.input(0).getType(), 1);
  return buildStandard(n, "Range", {n.input(0), n.input(1), step})[0];
}

static Expr importPad(Node &n, GraphBuilder &b) {
  Expr amounts = b.reshape(n.input(1), n.input(1).getCount());
  return buildStandard(n, "Pad", {n.input(0), amounts, n.optionalInput(2)},
                       takeAttributes(n, {"mode"}))[0];
}

static Expr importExpandDims(Node &n, GraphBuilder &b) {
  Expr axis = b.sizes(bindSingle(n.input(1), "an axis"));
  return buildStandard(n, "Unsqueeze", {n.input(0), axis})[0];
}

static void importUnique(Node &n, GraphBuilder &) {
  SmallVector<Expr> found =
      buildStandard(n, "Unique", n.input(0, 1), {{"sorted", int64_t{0}}}, 4);
  n.setResult(0, found[0]);
  n.setResult(1, found[2]);
  n.setResult(2, found[3]);
}

static Expr importConvTranspose(Node &n, GraphBuilder &b) {
  Expr y = buildStandard(
      n, "ConvTranspose", {n.input(0), n.input(1), n.optionalInput(3)},
      takeAttributes(n, {"auto_pad", "dilations", "group", "kernel_shape",
                         "output_padding", "strides"}))[0];
  if (!n.optionalInput(2) || n.getString("auto_pad", "NOTSET") != "NOTSET")
    return y;
  int64_t rank = y.getRank() - 2;
  Shape pads = bindSizes(requireShape(n.input(2), b.dim(2 * rank), "pads"));
  for (int64_t i : llvm::seq(rank)) {
    Dim size = y.getSize(i + 2) - pads[i] - pads[i + rank];
    b.require(gt(size, 0), Message()
                               << "cuts " << pads << " from " << y.getShape());
    y = b.slice(y, i + 2, pads[i], size);
  }
  return y;
}

static Expr importUnfold(Node &n, GraphBuilder &b) {
  Expr x = n.inputOfMinRank(0, 1);
  int64_t axis = n.normalizeAxis(n.getInt("dim", -1), x.getRank());
  int64_t size = n.getInt("size"), step = n.getInt("step", 1);
  if (size < 1 || step < 1)
    n.fail("needs a positive size and step");
  b.require(ge(x.getSize(axis), size), Message() << "slides a window of "
                                                 << Twine(size) << " over "
                                                 << x.getSize(axis));
  Dim count = floorDiv(x.getSize(axis) - size, step) + 1;
  return b.generate(
      join(withEntry(x.getShape(), axis, count), b.dim(size)), [&](Index i) {
        return x[withEntry(i.drop_back(), axis, i[axis] * step + i.back())];
      });
}

/// TensorFlow's, with the channels first.
static Expr importCropAndResize(Node &n, GraphBuilder &b) {
  Expr x = widen(n.input(0, 4));
  Dim count = n.input(1, 2).getSize(0);
  Expr boxes = widen(requireShape(n.input(1), {count, b.dim(4)}, "boxes"));
  Expr images = requireShape(n.input(2), count, "batch indices");
  Shape size = bindSizes(requireShape(n.input(3), b.dim(2), "a crop size"));
  bool isLinear = n.getChoice("mode", {"bilinear", "nearest"}) == "bilinear";
  double fill = n.getFloat("extrapolation_value", 0);
  requireSamples(x);
  Expr pixels = toChannelsLast(x);
  return toChannelsFirst(
      b.generate(join(join(count, size), x.getSize(1)), [&](Index i) {
        SmallVector<Taps> point;
        Expr isOutside = b.scalar(DType::Bool, 0);
        for (int64_t axis : {0, 1}) {
          Expr low = boxes[{i[0], b.dim(axis)}];
          Expr high = boxes[{i[0], b.dim(axis + 2)}];
          Dim last = x.getSize(axis + 2) - 1;
          Expr step = (high - low) * last / max(size[axis] - 1, 1);
          Expr place = select(b.scalar(gt(size[axis], 1)),
                              low * last + step * i[axis + 1],
                              0.5 * (low + high) * last);
          isOutside = isOutside | lt(place, 0.0) | gt(place, last);
          point.push_back(findTaps(
              isLinear ? place : apply(Fn::Floor, place + 0.5), last + 1,
              isLinear ? Interpolation::Linear : Interpolation::Nearest,
              Outside::Border));
        }
        Dim image = b.bindIndex(images[i[0]], x.getSize(0));
        return select(isOutside, fill, sample(pixels, image, point, i[3]));
      }));
}

/// The cheapest path from corner to corner, as rows and columns.
static Expr importTimeWarping(Node &n, GraphBuilder &b) {
  Expr x = widen(n.inputOfMinRank(0, 2));
  Dim rows = x.getSize(-2), columns = x.getSize(-1), zero = b.dim(0);
  b.require(eq(x.getCount(), rows * columns) & gt(rows, 0) & gt(columns, 0),
            Message() << "needs one matrix of costs, and gets "
                      << x.getShape());
  x = b.reshape(x, {rows, columns});
  Dim longest = rows + columns - 1;
  auto walk = [&](ArrayRef<Expr> cells) {
    Expr totals = cells[0], path = cells[1], length = cells[2];
    // Whether the best way to an element comes from the row or the column
    // before, and at what cost. Ties come from the left.
    auto comesFrom = [&](Dim row, Dim column) {
      Expr both = totals[{row, column}], above = totals[{row, column + 1}];
      Expr left = totals[{row + 1, column}];
      Expr isBoth = lt(both, above) & lt(both, left);
      Expr isAbove = lt(above, both) & lt(above, left);
      return std::tuple(isBoth | isAbove, ~isAbove,
                        select(isBoth, both, select(isAbove, above, left)));
    };
    b.write(totals, {zero, zero}, b.like(x[{zero, zero}], 0.0));
    b.forEach({rows, columns}, [&](Index i) {
      b.write(totals, {i[0] + 1, i[1] + 1},
              x[i] + std::get<2>(comesFrom(i[0], i[1])));
    });
    // Backwards from the last corner, filling `path` from its end.
    b.loop(zero, longest, {b.scalar(rows - 1), b.scalar(columns - 1)},
           [&](Dim step, ArrayRef<Expr> at) {
             Expr isInside = ge(at[0], 0.0) & ge(at[1], 0.0);
             b.when(isInside, [&] { b.write(length, {}, b.scalar(step + 1)); });
             Dim row = b.bind(max(at[0], 0.0), zero, rows - 1);
             Dim column = b.bind(max(at[1], 0.0), zero, columns - 1);
             b.write(path, {zero, longest - 1 - step}, b.scalar(row));
             b.write(path, {b.dim(1), longest - 1 - step}, b.scalar(column));
             auto [up, left, cost] = comesFrom(row, column);
             return GraphBuilder::Exprs{at[0] - b.cast(up, DType::I64),
                                        at[1] - b.cast(left, DType::I64)};
           });
  };
  GraphBuilder::Exprs found = b.update(
      {b.splat(x.getType(), INFINITY, {rows + 1, columns + 1}),
       b.splat(DType::I64, 0, {b.dim(2), longest}), b.splat(DType::I64, 0)},
      walk);
  Dim length = b.bind(b.read(found[2], {}), zero, longest, "count");
  return b.cast(b.slice(found[1], 1, longest - length, length), DType::I32);
}

namespace ingot {
void addMicrosoftStandInsOperators(OperatorTable &table) {
  auto addLike = [&](StringRef op, const std::vector<StringRef> &attributes) {
    table.add(("com.microsoft." + op).str(), [=](Node &n, GraphBuilder &) {
      return buildStandard(n, op, {n.input(0), n.optionalInput(1)},
                           takeAttributes(n, attributes))[0];
    });
  };
  addLike("GridSample", {"align_corners", "mode", "padding_mode"});
  addLike("Trilu", {"upper"});
  table.at("com.microsoft.GridSample").scalar();
  table.add("com.microsoft.ConvTransposeWithDynamicPads", importConvTranspose)
      .sizedBy({2});
  table.add("com.microsoft.CropAndResize", importCropAndResize)
      .sizedBy({3})
      .scalar();
  table.add("com.microsoft.DynamicTimeWarping", importTimeWarping)
      .sizedByValues()
      .scalar();
  table.add("com.microsoft.ExpandDims", importExpandDims).sizedBy({1});
  table.add("com.microsoft.GatherND", [](Node &n, GraphBuilder &b) {
    return buildStandard(n, "GatherND",
                         {n.input(0), b.cast(n.input(1), DType::I64)})[0];
  });
  table.add("com.microsoft.MatMulInteger16", [](Node &n, GraphBuilder &b) {
    return b.matmul(b.cast(n.input(0), DType::I32),
                    b.cast(n.input(1), DType::I32));
  });
  table.add("com.microsoft.Pad", importPad).sizedBy({1});
  table.add("com.microsoft.Range", importRange).sizedBy({0, 1, 2});
  table.add("com.microsoft.UnfoldTensor", importUnfold);
  table.add("com.microsoft.Unique", importUnique).sizedByValues().scalar();
}
} // namespace ingot
