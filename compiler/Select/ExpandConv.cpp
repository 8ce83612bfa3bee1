//===- ExpandConv.cpp - Convolutions as products --------------------------===//
//
// The runtime's convolutions want constant weights and at most two spatial
// axes. Any other gathers its windows into a
// matrix for each group, which costs memory but reaches the tuned product.
//
//===----------------------------------------------------------------------===//

#include "compiler/Schedule/Passes.h"
#include "compiler/Select/TunedCall.h"

namespace ingot {
#define GEN_PASS_DEF_EXPANDCONV
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;

/// With fewer filters in a group, a product would leave most lanes idle.
constexpr int64_t fewestFilters = 4;

static Expr expand(GraphBuilder &b, graph::ConvOp op, Dim filters) {
  Expr input = b.wrap(op.getInput()), weights = b.wrap(op.getWeights());
  Shape result = b.wrap(op).getShape(), window = weights.getShape();
  window.pop_back();
  Dim groups = b.dim(static_cast<int64_t>(op.getGroups()));
  size_t spatial = op.getStrides().size();

  // [group, image, position..., window..., channel]
  Shape shape = {groups};
  shape.append(result.begin(), result.end() - 1);
  shape.append(window);
  Expr patches = b.generate(shape, [&](ArrayRef<Dim> index) {
    Shape at = {index[1]};
    Cond inside = Cond::get(b.getContext(), true);
    for (size_t axis : llvm::seq(spatial)) {
      Dim position = index[2 + axis] * op.getStrides()[axis] +
                     index[2 + spatial + axis] * op.getDilations()[axis] -
                     op.getBefore()[axis];
      inside =
          inside & ge(position, 0) & lt(position, input.getShape()[axis + 1]);
      at.push_back(position);
    }
    at.push_back(index[0] * window.back() + index.back());
    return b.choose(
        inside, [&] { return input[at]; },
        [&] { return b.scalar(DType::F32, 0); });
  });

  Dim pixels = product(b.getContext(), ArrayRef(result).drop_back());
  Dim depth = product(b.getContext(), window);
  Expr sums =
      b.matmul(b.reshape(patches, {groups, pixels, depth}),
               b.moveAxis(b.reshape(weights, {depth, groups, filters}), 1, 0));
  return b.reshape(b.moveAxis(sums, 0, 1), result);
}

namespace {

struct ExpandConvPass : ingot::impl::ExpandConvBase<ExpandConvPass> {
  void runOnOperation() override {
    Block *entry = kernel::getEntry(getOperation());
    if (!entry || !rt::targetHas(getOperation(), rt::Capability::Room))
      return;
    GraphBuilder b(*entry);
    b.refusesImpossible = false;
    entry->walk([&](graph::ConvOp op) {
      Dim filters = floorDiv(op.getType().getShape().back(),
                             static_cast<int64_t>(op.getGroups()));
      if (op.getType().getDType() != DType::F32 || hasTunedKernel(op) ||
          filters.getConstant().value_or(fewestFilters) < fewestFilters)
        return;
      b.setInsertionPoint(op);
      b.setLoc(op.getLoc());
      op.replaceAllUsesWith(expand(b, op, filters).getValue());
      op.erase();
    });
  }
};

} // namespace
