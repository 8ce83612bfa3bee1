//===- StridedProduct.cpp - Products of two strided matrices --------------===//

#include "compiler/Select/CallBuilder.h"
#include "compiler/Select/Strides.h"
#include "runtime_support/kernels/common/layout.h"

using namespace ingot;

static bool applies(Operation *op) {
  return isLargeProduct(op) &&
         getBitWidth(graph::getDType(op->getResult(0))) >= 32 &&
         rt::targetHas(op, rt::Capability::Vectors);
}

static void findOperands(GraphBuilder &b, TunedCall &call, Value input,
                         IsStored isStored) {
  findBatchedStrides(b, call, {input, call.anchor->getOperand(1)}, isStored);
}

static void build(CallBuilder &c) {
  Dim m = c.result.getSize(-2), n = c.result.getSize(-1), k = c.lhs.getSize(-1);
  bool isFloat = c.result.getType() == DType::F32;
  c.build(isFloat ? KernelOp::of<rt::MatMulOp>()
                  : KernelOp::of<rt::MatMulAnyOp>(),
          c.result.getCount() * k,
          isFloat ? ingot_rt::MatMulScratch(m, n, k)
                  : ingot_rt::MatMulAnyScratch(m, n, k),
          [&](kernel::Arguments &operands) {
            c.addMatrices(operands.add(c.getBatch()).add({m, n, k}));
          });
}

namespace ingot {
extern const TunedKernel stridedProduct = {"MatMul", applies, build,
                                           findOperands};
} // namespace ingot
