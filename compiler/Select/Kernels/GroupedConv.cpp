//===- GroupedConv.cpp - Several filters in each of several groups --------===//

#include "compiler/Select/CallBuilder.h"
#include "runtime_support/kernels/common/layout.h"

using namespace ingot;

static bool applies(Operation *op) {
  graph::ConvOp conv = matchTunedConv(op);
  // A lone filter does better with its channels across the lanes.
  return conv && conv.getGroups() > 1 &&
         rt::targetHas(op, rt::Capability::Vectors) &&
         !graph::getShape(conv).back().is(
             static_cast<int64_t>(conv.getGroups()));
}

static void build(CallBuilder &c) {
  auto groups =
      static_cast<int64_t>(cast<graph::ConvOp>(c.call.anchor).getGroups());
  int64_t perGroup = c.rhs.getSize(-2).getConstantTerm();
  int64_t scratch = ingot_rt::ConvGroupedScratch(
      product(c.b.getContext(), ArrayRef(c.rhs.getShape()).drop_back(2))
          .getConstantTerm(),
      perGroup * groups, c.rhs.getSize(-1).getConstantTerm());
  c.build(KernelOp::of<rt::ConvGroupedOp>(), c.b.dim(scratch),
          [&](kernel::Arguments &operands) {
            operands.add(c.getConvShape()).add(groups).add(c.getInput());
            operands.add(
                c.getWeights("panels in " + Twine(groups) + " groups",
                             [&] { return packFloats(c.weights, groups); }));
          });
}

namespace ingot {
extern const TunedKernel groupedConv = {"ConvGrouped", applies, build};
} // namespace ingot
