//===- ShrinkWeights.cpp - Narrow large weights, on request ---------------===//

#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"
#include "compiler/Select/Suits.h"
#include "llvm/Support/Endian.h"

#include <cmath>

namespace ingot {
#define GEN_PASS_DEF_SHRINKWEIGHTS
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

using Kind = WeightFormat::Kind;

/// The rows that share a scale. Their parameters add 4% to the weights.
constexpr int64_t blockRows = 128;
constexpr int64_t fewestTableElements = 4096;

/// Whether the format would turn none of the elements into infinity or garbage.
static bool fits(ConstantOp constant, Kind kind) {
  if (!constant || !constant.hasData() || getDType(constant) != DType::F32)
    return false;
  float limit = kind == Kind::F16 ? 65504.0F : 1e38F;
  Bytes bytes = constant.getBlob()->read();
  for (size_t i = 0; i < bytes.data.size(); i += sizeof(float))
    if (!(std::abs(llvm::bit_cast<float>(
              llvm::support::endian::read32le(&bytes.data[i]))) <= limit))
      return false;
  return true;
}

static void shrinkWeights(Operation *op, Kind kind) {
  auto constant = op->getOperand(1).getDefiningOp<ConstantOp>();
  std::optional<WeightFormat> format =
      constant ? getWeightFormat(constant) : std::nullopt;
  if (format && (format->kind == Kind::Blocks || format->kind == kind ||
                 kind == Kind::F16))
    return;
  if (!fits(constant, kind))
    return;
  ArrayRef<Dim> rows = getShape(constant).drop_back();
  int64_t k = product(op->getContext(), rows).getConstantTerm();
  // Blocks of one size, a multiple of 8, that leave little padding.
  int64_t size =
      llvm::divideCeilSigned(k, llvm::divideCeilSigned(k, blockRows) * 8) * 8;
  setWeightFormat(constant, {kind, 8, size});
}

/// An int8 table has a scale for each row.
static Value shrinkTable(Rewriter &b, GatherOp op, Kind kind) {
  auto constant = op.getInput().getDefiningOp<ConstantOp>();
  if (!constant || op.getAxis() != 0 || getShape(constant).size() != 2 ||
      constant.getType().getCount().getConstantTerm() < fewestTableElements ||
      !llvm::all_of(constant->getUsers(), llvm::IsaPred<GatherOp>) ||
      !fits(constant, kind))
    return nullptr;
  Expr table = b.wrap(constant), indices = b.wrap(op.getIndices());
  if (kind == Kind::F16)
    return b.cast(b.gather(b.cast(table, DType::F16), indices, 0), DType::F32);
  Expr scales = max(b.reduce(Fn::Max, apply(Fn::Abs, table), 1) / 127.0, 1e-30);
  Expr values = b.cast(apply(Fn::Round, table / scales), DType::I8);
  return b.cast(b.gather(values, indices, 0), DType::F32) *
         b.gather(scales, indices, 0);
}

/// Has the producer of an input that nothing else reads store it as bfloat16.
/// That halves it, and spares the product a pass over it.
static Value roundInput(Rewriter &b, Operation *op) {
  if (!canReadBfloat(op))
    return nullptr;
  Value source = op->getOperand(0);
  while (source.hasOneUse() &&
         isa_and_present<ReshapeOp, TransposeOp>(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  if (!source.hasOneUse() ||
      !isa_and_present<ConvOp, ElementwiseOp, MatMulOp>(source.getDefiningOp()))
    return nullptr;
  GraphBuilder::Exprs operands = b.getOperands(op);
  Expr input = b.cast(b.cast(operands[0], DType::BF16), DType::F32);
  auto conv = dyn_cast<ConvOp>(op);
  return conv ? b.conv(input, operands[1], 1, getSliding(b, conv))
              : b.matmul(input, operands[1]);
}

namespace {

struct ShrinkWeightsPass : ingot::impl::ShrinkWeightsBase<ShrinkWeightsPass> {
  using Base::Base;

  void runOnOperation() override {
    Kind kind = type == "f16"    ? Kind::F16
                : type == "int8" ? Kind::Blocks
                                 : Kind::Pairs;
    getOperation().walk([&](Operation *op) {
      if (suitsWeightFormats(op))
        shrinkWeights(op, kind);
    });
    if (kind == Kind::Pairs) {
      allowBfloatProducts(getOperation());
      return rewriteGraph(getOperation(), Order::Forward, roundInput);
    }
    rewriteGraph(getOperation(), Order::Forward,
                 [&](Rewriter &b, Operation *op) -> Value {
                   auto gather = dyn_cast<GatherOp>(op);
                   return gather ? shrinkTable(b, gather, kind) : nullptr;
                 });
  }
};

} // namespace
