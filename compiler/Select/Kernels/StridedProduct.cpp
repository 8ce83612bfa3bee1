//===- StridedProduct.cpp - Products of two strided matrices --------------===//

#include "compiler/Select/CallBuilder.h"
#include "compiler/Select/Strides.h"
#include "runtime_support/kernels/common/layout.h"

using namespace ingot;

static bool applies(Operation *op) {
  return suitsFloatProduct(op) && rt::targetHas(op, rt::Capability::Vectors);
}

static void findOperands(GraphBuilder &b, TunedCall &call, Value input,
                         IsStored isStored) {
  findBatchedStrides(b, call, {input, call.anchor->getOperand(1)}, isStored);
}

static void build(CallBuilder &c) {
  Dim m = c.result.getSize(-2), n = c.result.getSize(-1), k = c.lhs.getSize(-1);
  c.build(KernelOp::of<rt::MatMulOp>(), c.result.getCount() * k,
          ingot_rt::MatMulScratch(m, n, k), [&](kernel::Arguments &operands) {
            c.addMatrices(operands.add(c.getBatch()).add({m, n, k}));
          });
}

namespace ingot {
extern const TunedKernel stridedProduct = {"MatMul", applies, build,
                                           findOperands};
} // namespace ingot
