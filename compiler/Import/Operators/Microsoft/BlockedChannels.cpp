//===- BlockedChannels.cpp - onnxruntime's NCHWc operators ----------------===//
//
// A file saved at ORT_ENABLE_ALL holds them. Their tensors have the shape [N,
// C, H, W], and the elements of [N, C / block, H, W, block]. Standard operators
// run on those too, so the order must be kept between nodes; the optimiser
// cancels what it can.
//
//===----------------------------------------------------------------------===//

#include "compiler/Import/Operators/Math/Activation.h"
#include "compiler/Import/Operators/Support.h"
#include "compiler/Import/Rewrites.h"

using namespace ingot;

static Dim getBlock(Node &n) {
  return n.getBuilder().dim(n.getInt(channelBlockAttribute));
}

static Dim countBlocks(Node &n, Dim channels) {
  n.getBuilder().require(eq(mod(channels, getBlock(n)), 0),
                         Message() << "needs blocks of " << getBlock(n)
                                   << " channels, and gets " << channels);
  return floorDiv(channels, getBlock(n));
}

/// Input `index`, with its elements in the order that its shape says.
static Expr unblock(Node &n, size_t index) {
  GraphBuilder &b = n.getBuilder();
  Shape shape = n.input(index, 4).getShape();
  Expr blocks = b.reshape(n.input(index), {shape[0], countBlocks(n, shape[1]),
                                           shape[2], shape[3], getBlock(n)});
  return b.reshape(b.moveAxis(blocks, 4, 2), shape);
}

static Expr block(Node &n, Expr x) {
  GraphBuilder &b = n.getBuilder();
  Shape shape = x.getShape();
  x = b.reshape(
      x, {shape[0], countBlocks(n, shape[1]), getBlock(n), shape[2], shape[3]});
  return b.reshape(b.moveAxis(x, 2, 4), shape);
}

static Expr importReorderInput(Node &n, GraphBuilder &b) {
  Expr x = n.input(0, 4);
  if (n.getFlag("channels_last"))
    x = b.moveAxis(x, 3, 1);
  Shape none(4, b.dim(0));
  return block(n, b.pad(x, b.like(x, 0.0), none,
                        withEntry(none, 1, mod(-x.getSize(1), getBlock(n)))));
}

static Expr importReorderOutput(Node &n, GraphBuilder &b) {
  Expr x = unblock(n, 0);
  Dim channels = b.dim(n.getInt("channels"));
  b.require(gt(channels, 0) & le(channels, x.getSize(1)),
            Message() << "takes " << channels << " channels of "
                      << x.getShape());
  x = b.slice(x, 1, b.dim(0), channels);
  return n.getFlag("channels_last") ? b.moveAxis(x, 1, 3) : x;
}

static Expr importConv(Node &n, GraphBuilder &b) {
  Shape shape = n.input(1, 4).getShape();
  // Fewer inputs than a block lie one after the other, as the image's do
  // unless the convolution is depthwise.
  bool isNarrow = b.facts.proves(lt(shape[1], getBlock(n)));
  Shape stored = {
      countBlocks(n, shape[0]), isNarrow ? shape[1] : countBlocks(n, shape[1]),
      shape[2] * shape[3], isNarrow ? b.dim(1) : getBlock(n), getBlock(n)};
  Expr weights = b.reshape(
      b.transpose(b.reshape(n.input(1), stored), {0, 4, 1, 3, 2}), shape);
  Expr x =
      isNarrow && n.getInt("group", 1) == 1 ? n.input(0, 4) : unblock(n, 0);
  Expr y = buildConv(n, x, weights, n.optionalInput(2));
  if (n.optionalInput(3))
    y = y + requireShape(unblock(n, 3), y.getShape(), "a summand");
  return block(n, activateConv(n, y));
}

static Expr importUpsample(Node &n, GraphBuilder &b) {
  Attributes attributes = takeAttributes(n, {"mode"});
  attributes.push_back(
      {"coordinate_transformation_mode",
       n.getString("coordinate_transformation_mode", "asymmetric").str()});
  attributes.push_back({"nearest_mode", std::string("floor")});
  Expr scales = b.cast(makeIntegers(b, DType::I64, n.getInts("scales", 4, 1)),
                       DType::F32);
  return block(n, buildStandard(n, "Resize", {unblock(n, 0), Expr(), scales},
                                attributes)[0]);
}

namespace ingot {
void addBlockedChannelsOperators(OperatorTable &table) {
  std::string domain = (blockedChannelsDomain + ".").str();
  table.add(domain + "Conv", importConv);
  table.add(domain + "ReorderInput", importReorderInput);
  table.add(domain + "ReorderOutput", importReorderOutput);
  table.add(domain + "Upsample", importUpsample);
  for (StringRef op :
       {"AveragePool", "GlobalAveragePool", "GlobalMaxPool", "MaxPool"})
    table.add(domain + op.str(), [op](Node &n, GraphBuilder &) {
      Attributes attributes = takeAttributes(
          n, {"auto_pad", "ceil_mode", "count_include_pad", "dilations",
              "kernel_shape", "pads", "storage_order", "strides"});
      return block(n, buildStandard(n, op, unblock(n, 0), attributes)[0]);
    });
}
} // namespace ingot
