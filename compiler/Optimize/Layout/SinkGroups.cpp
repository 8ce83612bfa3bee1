//===- SinkGroups.cpp - Normalise groups of channels with channels last ---===//
//
// Group normalisation reshapes [N, C, spatial...] to a row for each group. Work
// on those rows is redone on the channels-last image that they come from, and
// the transpose and the reshape move on down until they are undone.
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/Layout/SinkGroups.h"

#include "compiler/Optimize/Match.h"

using namespace ingot;
using namespace ingot::graph;

/// The image [N, spatial..., C] that `value` shows as [N, groups, rest].
static Expr matchGroupedImage(GraphBuilder &b, Value value) {
  auto reshape = value.getDefiningOp<ReshapeOp>();
  TransposeOp moved =
      reshape ? matchChannelsFirst(reshape.getInput()) : nullptr;
  if (!moved || getShape(value).size() != 3)
    return {};
  Expr image = b.wrap(moved.getInput()), rows = b.wrap(value);
  int64_t channels = image.getSize(-1).getConstant().value_or(0);
  int64_t groups = rows.getSize(1).getConstant().value_or(0);
  bool divides = groups > 0 && groups < channels && channels % groups == 0;
  return divides && image.getSize(0) == rows.getSize(0) ? image : Expr();
}

/// Gives each channel of `image` its group's element of [N or 1, groups, 1].
static Expr spreadOverChannels(GraphBuilder &b, Expr perGroup, Expr image) {
  Shape shape(image.getRank(), b.dim(1));
  shape.front() = perGroup.getSize(0);
  if (perGroup.getSize(1).is(1))
    return b.reshape(perGroup, shape);
  // Unlike a view this is stored, so that its readers load whole vectors.
  shape.back() = image.getSize(-1);
  Dim width = floorDiv(shape.back(), perGroup.getSize(1));
  return b.generate(shape, [&](ArrayRef<Dim> at) {
    return perGroup[{at.front(), floorDiv(at.back(), width), b.dim(0)}];
  });
}

static Value rebuild(Rewriter &b, ElementwiseOp op, Expr image) {
  GraphBuilder::Exprs operands;
  for (Value operand : op.getInputs()) {
    Expr own = matchGroupedImage(b, operand),
         source = b.wrap(skipBroadcast(operand));
    if (own && own.getShape() == image.getShape())
      operands.push_back(own);
    else if (source.getSize(2).is(1))
      operands.push_back(spreadOverChannels(b, source, image));
    else
      return nullptr;
  }
  return b.reshape(b.moveAxis(b.rebuild(op, operands), image.getRank() - 1, 1),
                   b.wrap(op).getShape());
}

static Value rebuild(Rewriter &b, ReduceOp op, Expr image) {
  if (op.getAxes() != ArrayRef<int64_t>(2))
    return nullptr;
  Expr perChannel =
      b.reduce(op.getFn(), image,
               llvm::to_vector(llvm::seq<int64_t>(1, image.getRank() - 1)));
  Shape shape = b.wrap(op).getShape();
  shape[2] = floorDiv(image.getSize(-1), shape[1]);
  return b.reduce(op.getFn(), b.reshape(perChannel, shape), 2);
}

Value ingot::sinkGroups(Rewriter &b, Operation *op) {
  if (auto reshape = dyn_cast<ReshapeOp>(op);
      reshape && matchGroupedImage(b, reshape.getInput()))
    return b.reshape(b.wrap(reshape.getInput()), b.wrap(reshape).getShape());
  for (Value operand : op->getOperands())
    if (Expr image = matchGroupedImage(b, operand))
      return TypeSwitch<Operation *, Value>(op)
          .Case<ElementwiseOp, ReduceOp>(
              [&](auto typed) { return rebuild(b, typed, image); })
          .Default(Value());
  return nullptr;
}
