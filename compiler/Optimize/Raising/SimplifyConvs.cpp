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

/// Rows of this many pixels fill vectors.
constexpr int64_t widePlane = 32;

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
  // A product would need a transposed copy of such an image.
  bool isPlanar =
      readsChannelsFirst(op) && rt::targetHas(op, rt::Capability::Vectors) &&
      input.getSize(-2).getConstant().value_or(widePlane) >= widePlane;
  if (groups != 1 || keepsFormat(op) || isPlanar ||
      !isPointwise(b, input, weights, sliding))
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
