//===- TunedCall.cpp - What a tuned kernel takes on -----------------------===//

#include "compiler/Select/TunedCall.h"

#include "compiler/Select/Suits.h"

namespace ingot {
extern const TunedKernel packedProduct, stridedProduct, winogradConv,
    planarConv, pairedConv, denseConv, depthwiseConv;
} // namespace ingot

using namespace ingot;

/// The first that applies is taken.
static const TunedKernel *const kernels[] = {
    &packedProduct, &stridedProduct, &winogradConv, &planarConv,
    &pairedConv,    &denseConv,      &depthwiseConv};

static std::optional<Centered> matchIntegerInput(Operation *op) {
  return isIntegerProduct(op) ? matchCentered(op->getOperand(0)) : std::nullopt;
}

static void findOperands(GraphBuilder &b, TunedCall &call, IsStored isStored) {
  Value input = call.anchor->getOperand(0);
  if (std::optional<Centered> centered = matchIntegerInput(call.anchor)) {
    input = centered->values;
    call.zero = centered->zero;
  } else if (Value rounded = matchRoundedInput(call.anchor)) {
    input = rounded;
  }
  if (call.kernel->findOperands)
    call.kernel->findOperands(b, call, input, isStored);
  else
    call.operands.push_back({input, b.dim(0), {}, {}, {}});
}

std::vector<TunedCall> ingot::findTunedCalls(GraphBuilder &b, Block &entry) {
  DenseSet<Operation *> taken;
  std::vector<TunedCall> calls = findAttention(b, entry, taken);
  entry.walk([&](Operation *op) {
    if (!isa<graph::MatMulOp, graph::ConvOp>(op) || taken.contains(op))
      return;
    const auto *chosen = llvm::find_if(kernels, [&](const TunedKernel *kernel) {
      return kernel->applies(op);
    });
    if (chosen == std::end(kernels))
      return;
    // An earlier epilogue must stop at the narrow values.
    if (std::optional<Centered> input = matchIntegerInput(op))
      taken.insert_range(input->operations);
    else if (matchRoundedInput(op))
      taken.insert(op->getOperand(0).getDefiningOp());
    TunedCall &call = calls.emplace_back();
    call.kernel = *chosen;
    call.anchor = op;
    call.operations = {op};
  });

  // Where two products meet, as in a residual block, the later one goes on.
  DenseSet<Value> results;
  for (TunedCall &call : llvm::reverse(calls)) {
    call.epilogue = growEpilogue(b, call.anchor->getResult(0), taken,
                                 call.kernel->transposesTiles);
    call.operations.append(call.epilogue.operations);
    taken.insert_range(call.epilogue.operations);
    results.insert(call.epilogue.result);
  }
  for (TunedCall &call : calls)
    findOperands(b, call, [&](Value value) { return results.contains(value); });
  return calls;
}
