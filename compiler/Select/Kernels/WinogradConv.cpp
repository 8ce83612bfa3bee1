//===- WinogradConv.cpp - 3 x 3 windows in fewer products -----------------===//

#include "compiler/Builder/TrainedWeights.h"
#include "compiler/Select/CallBuilder.h"
#include "runtime_support/kernels/common/layout.h"

using namespace ingot;
using namespace ingot::graph;
using namespace ingot_rt;

int64_t ingot::chooseWinogradTile(ConvOp op) {
  // With fewer channels the transforms cost more than the products save. With
  // more, images are small, and larger weights cost more to read than that.
  constexpr int64_t fewestChannels = 32, mostChannelsForFour = 256;

  ArrayRef<Dim> weights = getShape(op.getWeights());
  auto isOne = [](int64_t value) { return value == 1; };
  if (weights.size() < 4 ||
      !llvm::all_of(weights.drop_back(2).take_back(2),
                    [](Dim taps) { return taps.is(3); }) ||
      !llvm::all_of(op.getStrides().take_back(2), isOne) ||
      !llvm::all_of(op.getDilations().take_back(2), isOne))
    return 0;
  int64_t channels = mostChannelsForFour + 1;
  for (Dim size : weights.take_back(2)) {
    int64_t count = size.getConstantTerm();
    // A single panel pays only if it is full.
    if (count < fewestChannels && count != kPanelWidth)
      return 0;
    channels = std::min(channels, count);
  }
  int64_t tile = channels <= mostChannelsForFour ? 4 : 2;
  // Its weights are larger, and must be float32. Only the larger tile saves
  // more than bfloat16 products do.
  auto constant = op.getWeights().getDefiningOp<ConstantOp>();
  std::optional<WeightFormat> format =
      constant ? getWeightFormat(constant) : std::nullopt;
  return !format || (format->kind == WeightFormat::Kind::Pairs && tile == 4)
             ? tile
             : 0;
}

static bool applies(Operation *op) {
  ConvOp conv = matchTunedConv(op);
  if (!conv || conv.getGroups() != 1 || getDType(conv) != DType::F32 ||
      !rt::targetHas(op, rt::Capability::Vectors | rt::Capability::Room) ||
      !chooseWinogradTile(conv))
    return false;
  auto weights = conv.getWeights().getDefiningOp<ConstantOp>();
  return looksTrained(weights) && !isSparse(weights);
}

/// Of all the planes that a window covers.
static int64_t countChannels(ConstantOp weights) {
  return product(weights.getContext(), getShape(weights).drop_back())
             .getConstantTerm() /
         9;
}

static BlobRef pack(ConstantOp weights, int64_t tile) {
  int64_t channels = countChannels(weights);
  int64_t filters = getShape(weights).back().getConstantTerm();
  return repack<float, float>(
      getShape(weights).size() == 4 ? weights.getBlob()
                                    : reorderAxes(weights, {1, 2, 0, 3, 4}),
      WinogradWeightCount(tile, channels, filters) * kFloatBytes,
      [=](const float *from, float *to) {
        PackWinogradWeights(tile, from, channels, filters, to);
      });
}

static void build(CallBuilder &c) {
  int64_t tile = chooseWinogradTile(cast<ConvOp>(c.call.anchor));
  Dim planes =
      product(c.b.getContext(), ArrayRef(c.result.getShape()).drop_back(3));
  Dim tiles = planes * ceilDiv(c.result.getSize(-3), tile) *
              ceilDiv(c.result.getSize(-2), tile);
  Dim scratch = ConvWinogradScratch(
      tile, tiles, c.b.dim(countChannels(c.weights)), c.result.getSize(-1));
  c.build(KernelOp::of<rt::ConvWinogradOp>(), scratch,
          [&](kernel::Arguments &operands) {
            operands.add(c.getConvShape()).add(c.getConvDepth());
            operands.add(tile).add(c.getInput());
            operands.add(c.getWeights("winograd",
                                      [&] { return pack(c.weights, tile); }));
          });
}

namespace ingot {
extern const TunedKernel winogradConv = {"ConvWinograd", applies, build};
} // namespace ingot
