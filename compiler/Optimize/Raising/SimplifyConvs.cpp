//===- SimplifyConvs.cpp - Absorb padding, and make products of points ----===//

#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"
#include "dialects/Runtime/Runtime.h"

namespace ingot {
#define GEN_PASS_DEF_SIMPLIFYCONVS
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

/// Planes of this many pixels keep vectors busy.
constexpr int64_t largePlane = 512;
constexpr int64_t mostMixedPlanes = 4;

/// Whether `pad` only adds zeros around the image, as a convolution does.
static bool addsZerosAround(GraphBuilder &b, PadOp pad) {
  Shape from = b.wrap(pad.getInput()).getShape(), to = b.wrap(pad).getShape();
  Shape before = b.simplify(pad.getBefore());
  for (size_t axis = 0; axis < from.size(); ++axis) {
    Dim after = to[axis] - from[axis] - before[axis];
    bool isSpatial = axis > 0 && axis + 1 < from.size();
    if (!b.facts.proves(isSpatial ? ge(before[axis], 0) & ge(after, 0)
                                  : eq(before[axis], 0) & eq(after, 0)))
      return false;
  }
  std::optional<Number> fill = b.getSplat(pad.getFill());
  return fill && fill->getBits() == 0;
}

/// Whether each output pixel comes from the input pixel in its place alone.
static bool isPointwise(GraphBuilder &b, Expr input, Expr weights,
                        const Sliding &sliding) {
  return llvm::all_of(llvm::seq(input.getRank() - 2), [&](int64_t axis) {
    return weights.getSize(axis).is(1) && sliding.strides[axis] == 1 &&
           sliding.before[axis].is(0) &&
           b.provesEqual(sliding.positions[axis], input.getSize(axis + 1));
  });
}

/// Whether a reshape would hide how the weights are to be stored.
static bool keepsFormat(ConvOp op) {
  return !isFloat(getDType(op)) ||
         (op.getWeights().getDefiningOp<ConstantOp>() &&
          !getConstantWeights(op));
}

/// A pointwise convolution that adds up a few whole planes, as plain arithmetic
/// on them. That takes less time than a tuned kernel does for its copies.
static Expr mixPlanes(GraphBuilder &b, Expr planes, Expr weights,
                      int64_t groups) {
  Dim images = planes.getSize(0), channels = weights.getSize(-2),
      filters = floorDiv(weights.getSize(-1), groups), one = b.dim(1),
      count = b.dim(groups);
  Shape spatial(ArrayRef(planes.getShape()).drop_front(2));
  Dim pixels = product(b.getContext(), spatial);
  Expr x = b.reshape(planes, {images, count, channels, pixels});
  Expr w = b.reshape(weights, {channels, count, filters, one});
  Expr sum;
  for (int64_t i : llvm::seq(channels.getConstantTerm())) {
    Expr term = b.slice(x, 2, b.dim(i), one) * b.slice(w, 0, b.dim(i), one);
    sum = sum ? sum + term : term;
  }
  spatial.insert(spatial.begin(), {images, count * filters});
  SmallVector<int64_t> order = {0};
  llvm::append_range(order, llvm::seq<int64_t>(2, planes.getRank()));
  order.push_back(1);
  return b.transpose(b.reshape(sum, spatial), order);
}

static Value simplifyConv(Rewriter &b, Operation *candidate) {
  auto op = dyn_cast<ConvOp>(candidate);
  if (!op)
    return nullptr;
  Expr input = b.wrap(op.getInput()), weights = b.wrap(op.getWeights());
  Sliding sliding = getSliding(b, op);
  auto groups = static_cast<int64_t>(op.getGroups());

  if (auto pad = op.getInput().getDefiningOp<PadOp>();
      pad && addsZerosAround(b, pad)) {
    Shape added = pad.getBefore();
    for (auto [before, more] :
         llvm::zip(sliding.before, llvm::drop_begin(added)))
      before = before + more;
    return b.conv(b.wrap(pad.getInput()), weights, groups, sliding);
  }
  Dim pixels = product(b.getContext(), sliding.positions);
  // A product would need a transposed copy of such an image.
  bool isPlanar = readsChannelsFirst(op) &&
                  rt::targetHas(op, rt::Capability::Vectors) &&
                  pixels.getConstant().value_or(largePlane) >= largePlane;
  if (keepsFormat(op) || !isPointwise(b, input, weights, sliding))
    return nullptr;
  if (int64_t channels = weights.getSize(-2).getConstant().value_or(0);
      isPlanar && channels >= 1 && channels <= mostMixedPlanes)
    return mixPlanes(b, b.wrap(op.getInput().getDefiningOp()->getOperand(0)),
                     weights, groups);
  if (groups != 1 || isPlanar)
    return nullptr;
  return b.matmul(
      input, b.reshape(weights, {weights.getSize(-2), weights.getSize(-1)}));
}

namespace {

struct SimplifyConvsPass : ingot::impl::SimplifyConvsBase<SimplifyConvsPass> {
  void runOnOperation() override {
    rewriteGraph(getOperation(), Order::ForwardWithNew, simplifyConv);
  }
};

} // namespace
