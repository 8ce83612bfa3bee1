//===- Window.cpp - The attributes of convolutions and pools --------------===//

#include "compiler/Import/Operators/Layers/Window.h"

using namespace ingot;

SmallVector<int64_t> ingot::getWindowInts(Node &n, StringRef name, size_t count,
                                          int64_t lowest) {
  SmallVector<int64_t> values = n.getInts(name, count, lowest);
  for (int64_t value : values)
    if (value < lowest || value > INT32_MAX)
      n.fail("has " + Twine(value) + " among its " + name);
  return values;
}

Window ingot::getWindow(Node &n, ArrayRef<Dim> extents, ArrayRef<Dim> kernel,
                        bool roundsUp) {
  GraphBuilder &b = n.getBuilder();
  size_t rank = extents.size();
  Window window;
  window.strides = getWindowInts(n, "strides", rank, 1);
  window.dilations = getWindowInts(n, "dilations", rank, 1);
  Shape pads = b.dims(getWindowInts(n, "pads", 2 * rank, 0));
  StringRef mode = n.getChoice(
      "auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"});

  for (size_t i = 0; i < rank; ++i) {
    int64_t stride = window.strides[i];
    Dim extent = extents[i], span = (kernel[i] - 1) * window.dilations[i] + 1;
    Dim before = mode == "VALID" ? b.dim(0) : pads[i];
    Dim after = mode == "VALID" ? b.dim(0) : pads[i + rank];
    Dim positions = ceilDiv(extent, stride);
    if (mode.starts_with("SAME")) {
      Dim total =
          b.facts.simplify(max((positions - 1) * stride + span - extent, 0));
      before = mode == "SAME_UPPER" ? floorDiv(total, 2) : ceilDiv(total, 2);
      after = total - before;
    } else {
      Dim room = extent + before + after - span + (roundsUp ? stride - 1 : 0);
      b.require(ge(room, 0), Message() << "slides a window of " << kernel
                                       << " over " << extents);
      positions = floorDiv(room, stride) + 1;
      // No window starts in the padding at the end.
      if (roundsUp)
        positions = min(positions, ceilDiv(extent + before, stride));
    }
    window.before.push_back(before);
    window.after.push_back(after);
    window.positions.push_back(b.facts.simplify(positions));
  }
  return window;
}

Shape ingot::getSpatialSizes(Expr x) {
  Shape shape = x.getShape();
  return Shape(ArrayRef(shape).drop_front(2));
}

bool ingot::hasManyChannels(Expr x) {
  std::optional<int64_t> channels = x.getSize(1).getConstant();
  return !channels || *channels >= 8;
}

Expr ingot::toChannelsLast(Expr x) {
  return x.getBuilder().moveAxis(x, 1, x.getRank() - 1);
}

Expr ingot::toChannelsFirst(Expr x) {
  return x.getBuilder().moveAxis(x, x.getRank() - 1, 1);
}
