//===- DepthwiseConv.cpp - A filter for each channel ----------------------===//

#include "compiler/Select/CallBuilder.h"
#include "runtime_support/kernels/common/layout.h"
#include "runtime_support/kernels/scalar/layout.h"

using namespace ingot;

static bool applies(Operation *op) {
  graph::ConvOp conv = matchTunedConv(op);
  return conv && isDepthwise(conv);
}

static KernelOp chooseOp(CallBuilder &c) {
  if (c.hasVectors)
    return c.isInteger ? KernelOp::of<rt::IntegerDepthwiseOp>()
                       : KernelOp::of<rt::ConvDepthwiseOp>();
  return c.isInteger ? KernelOp::of<rt::ScalarIntegerDepthwiseOp>()
                     : KernelOp::of<rt::ScalarConvDepthwiseOp>();
}

static void build(CallBuilder &c) {
  Dim channels = c.result.getSize(-1);
  Dim scratch =
      c.hasVectors
          ? ingot_rt::ConvDepthwiseScratch(channels)
          : c.b.dim(ingot_rt::scalar::DepthwiseScratch(
                channels.getConstantTerm(), c.getDepth().getConstantTerm()));
  c.takesAddend = false;
  c.takesAnyWidth = true;
  c.build(chooseOp(c), scratch, [&](kernel::Arguments &operands) {
    operands.add(c.getConvShape());
    if (c.hasVectors && !c.isInteger)
      operands.add(c.getConvDepth());
    operands.add(c.getInput()).add(c.kernels.getBuffer(c.weights));
  });
}

namespace ingot {
extern const TunedKernel depthwiseConv = {"ConvDepthwise", applies, build};
} // namespace ingot
