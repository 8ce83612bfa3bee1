//===- KeepWeightsNarrow.cpp - Weights at the size the model has ----------===//
//
// Folding would turn a weight of 16 bits or fewer into float32. So the weights
// of a product get a note of their format first, and a table is gathered from
// before it is widened.
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Narrow/FindWeightFormat.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"
#include "compiler/Select/Suits.h"
#include "dialects/Runtime/Runtime.h"
#include "runtime_support/kernels/vector/product/narrow_layout.h"

namespace ingot {
#define GEN_PASS_DEF_KEEPWEIGHTSNARROW
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

/// Gathers from the narrow tensors that `tensor` is computed from.
static Expr gatherFirst(Rewriter &b, GatherOp gather, Value tensor) {
  if (isUniform(tensor))
    return getUniformElement(b, tensor);
  auto op = tensor.getDefiningOp<ElementwiseOp>();
  if (!op || getBitWidth(getDType(tensor)) < 32)
    return b.gather(b.wrap(tensor), b.wrap(gather.getIndices()),
                    static_cast<int64_t>(gather.getAxis()));
  return b.rebuild(op, llvm::map_to_vector(op.getInputs(), [&](Value input) {
                     return gatherFirst(b, gather, input);
                   }));
}

static Value keepNarrow(Rewriter &b, Operation *op,
                        const ConstantTable &table) {
  if (auto gather = dyn_cast<GatherOp>(op)) {
    Value input = gather.getInput();
    std::optional<Dequantized> parts = matchScaled(b, input);
    if (table.lookup(input) && !isUniform(input) &&
        (keepsValues(input.getDefiningOp()) || (parts && parts->views.empty())))
      return gatherFirst(b, gather, input);
  }
  if (!suitsWeightFormats(op))
    return nullptr;
  Value weights = op->getOperand(1);
  const KnownTensor *known = table.lookup(weights);
  std::optional<WeightFormat> format =
      known ? findFormat(b, weights, table) : std::nullopt;
  bool hasVectors = rt::targetHas(op, rt::Capability::Vectors);
  if (!format || (format->mantissaBits != 0 && !hasVectors))
    return nullptr;
  format->roundsInput = hasVectors && op->hasAttr(roundsInputAttribute) &&
                        format->bits == 4 && format->mantissaBits == 0 &&
                        format->blockRows % ingot_rt::kRoundedGroup == 0;
  Value constant = b.constant(DType::F32, known->array.shape,
                              known->array.getDense(), known->name);
  setWeightFormat(constant.getDefiningOp<ConstantOp>(), *format);
  // For all readers, so that layers go on sharing it.
  constant.getDefiningOp()->moveBefore(weights.getDefiningOp());
  b.replace(weights, constant);
  return nullptr;
}

namespace {

struct KeepWeightsNarrowPass
    : ingot::impl::KeepWeightsNarrowBase<KeepWeightsNarrowPass> {
  void runOnOperation() override {
    if (!widensElements(getOperation()))
      return;
    ConstantTable table;
    rewriteGraph(getOperation(), Order::Forward,
                 [&](Rewriter &b, Operation *op) {
                   table.add(b, op);
                   return keepNarrow(b, op, table);
                 });
  }
};

} // namespace
