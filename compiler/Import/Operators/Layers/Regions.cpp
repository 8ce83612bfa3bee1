//===- Regions.cpp - Pooling over regions of interest ---------------------===//

#include "compiler/Import/Operators/Layers/Sampling.h"
#include "compiler/Import/Operators/Layers/Window.h"
#include "compiler/Import/Operators/Support.h"

using namespace ingot;

static Dim bindImage(Expr index, Expr x) {
  GraphBuilder &b = x.getBuilder();
  Dim image = b.bind(index, {}, {}, "image");
  b.require(ge(image, 0) & lt(image, x.getSize(0)),
            Message() << "pools a region of image " << image
                      << " in a batch of " << x.getSize(0));
  return image;
}

/// A whole-numbered float, clamped to the range from 0 to `most`.
static Dim bindClamped(Expr value, Dim most) {
  GraphBuilder &b = value.getBuilder();
  return b.bind(min(max(b.cast(value, DType::I64), 0.0), most), b.dim(0), most);
}

static Expr importRoiAlign(Node &n, GraphBuilder &b) {
  Expr x = widen(n.input(0, 4)), images = n.input(2, 1);
  Expr boxes =
      widen(requireShape(n.input(1), {images.getSize(0), b.dim(4)}, "regions"));
  requireSamples(x);
  bool averages = n.getChoice("mode", {"avg", "max"}) == "avg";
  bool isCentered =
      n.getChoice("coordinate_transformation_mode",
                  {"output_half_pixel", "half_pixel"}) == "half_pixel";
  Shape bins = b.dims({n.getInt("output_height"), n.getInt("output_width")}),
        extents = getSpatialSizes(x);
  int64_t ratio = n.getInt("sampling_ratio");
  double scale = n.getFloat("spatial_scale");
  // Keeps a region with absurd corners from stalling the run.
  Dim mostSamples = b.dim(4096);

  x = toChannelsLast(x);
  return toChannelsFirst(b.generate(
      join(join(images.getSize(0), bins), x.getSize(-1)),
      [&](ArrayRef<Dim> index) {
        Dim image = bindImage(images[index[0]], x);
        Shape counts;
        SmallVector<Expr> starts, lengths;
        for (int64_t i : {0, 1}) {
          auto corner = [&](int64_t entry) {
            return boxes[{index[0], b.dim(entry)}] * scale -
                   (isCentered ? 0.5 : 0);
          };
          Expr start = corner(1 - i), side = corner(3 - i) - start;
          lengths.push_back((isCentered ? side : max(side, 1.0)) / bins[i]);
          starts.push_back(start + lengths[i] * index[i + 1]);
          counts.push_back(
              ratio > 0
                  ? b.dim(ratio)
                  : b.bind(max(apply(Fn::Ceil, lengths[i]), 0.0), b.dim(0)));
          b.require(le(counts[i], mostSamples),
                    Message()
                        << "takes " << counts[i]
                        << " samples along one side of a bin, and its limit is "
                        << mostSamples);
        }
        // Max mode takes the largest weighted neighbour, as ONNX defines it.
        Fn fn = averages ? Fn::Add : Fn::Max;
        auto locate = [&](int64_t i, Dim step) {
          Expr at = starts[i] +
                    (b.like(starts[i], step) + 0.5) * lengths[i] / counts[i];
          Expr isNear = ge(at, -1.0) & le(at, extents[i]);
          at = select(gt(at, 0.0), at, 0.0);
          at = select(lt(at, extents[i] - 1), at, b.like(at, extents[i] - 1));
          Expr below = min(b.cast(at, DType::I32), extents[i] - 1);
          Expr share = at - b.cast(below, at.getType());
          return Taps{
              {select(isNear, below, -1.0), 1.0 - share},
              {select(isNear, min(below + 1.0, extents[i] - 1), -1.0), share}};
        };
        Expr total = b.fold(fn, counts[0], [&](ArrayRef<Dim> down) {
          Taps rows = locate(0, down[0]);
          return b.fold(fn, counts[1], [&](ArrayRef<Dim> across) {
            return sample(x, image, {rows, locate(1, across[0])}, index.back(),
                          fn);
          });
        });
        Dim count = counts[0] * counts[1];
        return select(b.scalar(gt(count, 0)), averages ? total / count : total,
                      0.0);
      }));
}

static Expr importMaxRoiPool(Node &n, GraphBuilder &b) {
  Expr x = widen(n.input(0, 4)), boxes = widen(n.input(1, 2));
  boxes = requireShape(boxes, {boxes.getSize(0), b.dim(5)}, "regions");
  if (!n.has("pooled_shape"))
    n.fail("lacks the attribute 'pooled_shape'");
  Shape bins = b.dims(getWindowInts(n, "pooled_shape", 2, 1));
  double scale = n.getFloat("spatial_scale");

  return b.generate(
      join({boxes.getSize(0), x.getSize(1)}, bins), [&](ArrayRef<Dim> index) {
        auto corner = [&](int64_t entry) {
          Expr at = boxes[{index[0], b.dim(entry)}] * scale;
          return apply(Fn::Trunc, select(lt(at, 0.0), at - 0.5, at + 0.5));
        };
        Shape plane = {bindImage(boxes[{index[0], b.dim(0)}], x), index[1]},
              begins, ends;
        for (int64_t i : {0, 1}) {
          Expr start = corner(2 - i),
               length = max(corner(4 - i) - start + 1.0, 1.0) / bins[i];
          Dim bin = index[i + 2], extent = x.getSize(i + 2);
          begins.push_back(
              bindClamped(apply(Fn::Floor, length * bin) + start, extent));
          ends.push_back(
              bindClamped(apply(Fn::Ceil, length * (bin + 1)) + start, extent));
        }
        Expr peak = b.fold(Fn::Max, begins, ends, [&](ArrayRef<Dim> at) {
          return x[join(plane, at)];
        });
        return select(b.scalar(lt(begins[0], ends[0]) & lt(begins[1], ends[1])),
                      peak, 0.0);
      });
}

namespace ingot {
void addRegionsOperators(OperatorTable &table) {
  table.add("MaxRoiPool", importMaxRoiPool).scalar();
  table.add("RoiAlign", importRoiAlign);
}
} // namespace ingot
