//===- PairedConv.cpp - Two outputs that share products -------------------===//

#include "compiler/Builder/TrainedWeights.h"
#include "compiler/Select/CallBuilder.h"
#include "runtime_support/kernels/vector/conv/paired_layout.h"

using namespace ingot;
using namespace ingot::graph;
using namespace ingot_rt;

namespace {
/// The sizes of constant weights. A line is an image of one row.
struct Filters {
  explicit Filters(ConvOp op) : stride(op.getStrides().back()) {
    ArrayRef<Dim> shape = getShape(op.getWeights());
    height = shape.size() == 4 ? shape.front().getConstantTerm() : 1;
    width = shape.end()[-3].getConstantTerm();
    channels = shape.end()[-2].getConstantTerm();
    count = shape.back().getConstantTerm();
  }
  PairedDepths getDepths() const { return {height, width, stride, channels}; }

  int64_t height, width, stride, channels, count;
};
} // namespace

static bool applies(Operation *op) {
  // With fewer filters the differences cost more than the products save. With
  // more channels, images are small, and larger weights cost more than that.
  constexpr int64_t fewestFilters = 64, fewestPaired = 64,
                    mostImageChannels = 128, narrowestRow = 16;
  ConvOp conv = matchTunedConv(op);
  if (!conv || conv.getGroups() != 1 || getDType(conv) != DType::F32 ||
      conv.getStrides().size() > 2 || conv.getDilations().back() != 1 ||
      !rt::targetHas(op, rt::Capability::Vectors | rt::Capability::Room))
    return false;
  auto weights = conv.getWeights().getDefiningOp<ConstantOp>();
  Filters filters(conv);
  return !getWeightFormat(weights) && !hasLongSums(weights) &&
         filters.channels % kPanelWidth == 0 &&
         filters.count >= fewestFilters &&
         filters.getDepths().paired >= fewestPaired &&
         (filters.height == 1 || filters.channels <= mostImageChannels) &&
         getShape(conv).end()[-2].getConstant().value_or(narrowestRow) >=
             narrowestRow &&
         looksTrained(weights) && !isSparse(weights);
}

static void build(CallBuilder &c) {
  Filters f(cast<ConvOp>(c.call.anchor));
  auto pack = [&] {
    return repack<float, float>(
        c.weights.getBlob(),
        PackedWeightCount(f.getDepths().OfWeights(), f.count) * kFloatBytes,
        [=](const float *from, float *to) {
          PackPairedWeights(from, f.height, f.width, f.stride, f.channels,
                            f.count, to);
        });
  };
  Dim rows =
      product(c.b.getContext(), ArrayRef(c.result.getShape()).drop_back(2));
  Dim scratch = ConvPairedScratch(rows * ceilDiv(c.result.getSize(-2), 2),
                                  f.getDepths().OfInputs());
  c.build(KernelOp::of<rt::ConvPairedOp>(), scratch,
          [&](kernel::Arguments &operands) {
            operands.add(c.getConvShape()).add(c.getInput());
            operands.add(c.getWeights("pairs of " + Twine(f.width) +
                                          " taps at stride " + Twine(f.stride),
                                      pack));
          });
}

namespace ingot {
extern const TunedKernel pairedConv = {"ConvPaired", applies, build};
} // namespace ingot
