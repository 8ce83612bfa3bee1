//===- Retired.cpp - Operators that ONNX has withdrawn --------------------===//
//
// Old converters wrote them in the standard domain, and onnxruntime still runs
// them.
//
//===----------------------------------------------------------------------===//

#include "compiler/Import/Operators/Support.h"

using namespace ingot;

static Expr importImageScaler(Node &n, GraphBuilder &b) {
  Expr y = n.input(0, 4) * n.getFloat("scale", 1);
  SmallVector<double> bias = n.getFloats("bias");
  if (bias.empty())
    return y;
  Expr shifts = makeReals(b, y.getType(), bias);
  return y + alongAxis(requireShape(shifts, y.getSize(1), "a bias"), 1, 4);
}

static Expr importCrop(Node &n, GraphBuilder &b) {
  Expr x = n.input(0, 4);
  // Left, top, right and bottom.
  Shape border = b.dims(n.getInts("border", 4, 0));
  Shape starts = {border[1], border[0]};
  Shape sizes = {x.getSize(2) - border[1] - border[3],
                 x.getSize(3) - border[0] - border[2]};
  if (n.has("scale"))
    sizes = b.dims(n.getInts("scale", 2, 0));
  for (int64_t i : {0, 1}) {
    b.require(ge(starts[i], 0) & ge(sizes[i], 0) &
                  le(starts[i] + sizes[i], x.getSize(i + 2)),
              Message() << "crops " << sizes << " at " << starts << " from "
                        << n.input(0).getShape());
    x = b.slice(x, i + 2, starts[i], sizes[i]);
  }
  return x;
}

namespace ingot {
void addRetiredOperators(OperatorTable &table) {
  table.add("Affine", [](Node &n, GraphBuilder &) {
    return n.floatInput(0) * n.getFloat("alpha", 1) + n.getFloat("beta", 0);
  });
  table.add("Crop", importCrop);
  table
      .add("DynamicSlice",
           [](Node &n, GraphBuilder &) {
             return buildStandard(
                 n, "Slice",
                 {n.input(0), n.input(1), n.input(2), n.optionalInput(3)})[0];
           })
      .sizedBy({1, 2, 3});
  table.add("ImageScaler", importImageScaler);
  for (StringRef name : {"MemcpyFromHost", "MemcpyToHost"})
    table.add(name, [](Node &n, GraphBuilder &) { return n.datum(0); });
  table.add("ParametricSoftplus", [](Node &n, GraphBuilder &) {
    Expr scaled = n.floatInput(0) * n.getFloat("beta");
    return buildStandard(n, "Softplus", scaled)[0] * n.getFloat("alpha");
  });
  table.add("Scale", [](Node &n, GraphBuilder &) {
    return n.floatInput(0) * n.getFloat("scale", 1);
  });
  table.add("ScaledTanh", [](Node &n, GraphBuilder &) {
    Expr scaled = n.floatInput(0) * n.getFloat("beta");
    return apply(Fn::Tanh, scaled) * n.getFloat("alpha");
  });
}
} // namespace ingot
