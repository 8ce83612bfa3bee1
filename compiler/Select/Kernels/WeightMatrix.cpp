//===- WeightMatrix.cpp - Products and convolutions with packed weights ---===//
//
// A convolution of one group is the product of its gathered windows with a
// matrix, so both come in every format of that matrix.
//
//===----------------------------------------------------------------------===//

#include "compiler/Select/CallBuilder.h"
#include "compiler/Select/ScalarWeights.h"
#include "compiler/Select/Strides.h"
#include "runtime_support/kernels/scalar/layout.h"
#include "runtime_support/kernels/vector/integer/integer_layout.h"
#include "runtime_support/kernels/vector/product/narrow_layout.h"

using namespace ingot;
using Format = WeightFormat::Kind;

static bool productApplies(Operation *op) {
  // Without vectors, a loop over this many weights is worth the code it saves.
  constexpr int64_t fewWeights = 256;
  if (isa<graph::MatMulOp>(op) && isIntegerProduct(op))
    return true;
  auto weights = op->getOperand(1).getDefiningOp<graph::ConstantOp>();
  // A loop would read a narrow matrix as float32.
  if (isa<graph::MatMulOp>(op) && weights && getWeightFormat(weights) &&
      !rt::targetHas(op, rt::Capability::Vectors))
    return true;
  return suitsFloatProduct(op) && weights && weights.getType().getRank() == 2 &&
         (rt::targetHas(op, rt::Capability::Vectors) ||
          (weights.getType().getCount().getConstantTerm() > fewWeights &&
           !hasLongSums(weights)));
}

static bool convApplies(Operation *op) {
  graph::ConvOp conv = matchTunedConv(op);
  return conv && conv.getGroups() == 1 && conv.getStrides().size() <= 2;
}

template <class Product, class Conv>
static KernelOp either(CallBuilder &c) {
  return isa<graph::ConvOp>(c.call.anchor) ? KernelOp::of<Conv>()
                                           : KernelOp::of<Product>();
}

static KernelOp chooseOp(CallBuilder &c) {
  using namespace rt;
  std::optional<WeightFormat> format = getWeightFormat(c.weights);
  if (!c.hasVectors)
    return c.isInteger ? either<ScalarIntegerMatMulOp, ScalarIntegerConvOp>(c)
           : format    ? either<ScalarMatMulNarrowOp, ScalarConvNarrowOp>(c)
                       : either<ScalarMatMulOp, ScalarConvOp>(c);
  if (!format)
    return c.isInteger ? either<IntegerMatMulOp, IntegerConvOp>(c)
                       : either<MatMulPackedOp, ConvOp>(c);
  if (format->roundsInput)
    return KernelOp::of<MatMulNibblesOp>();
  if (format->kind == Format::Pairs)
    return matchRoundedInput(c.call.anchor)
               ? either<MatMulRoundedOp, ConvRoundedOp>(c)
               : either<MatMulPairsOp, ConvPairsOp>(c);
  return format->kind == Format::Blocks
             ? either<MatMulBlockwiseOp, ConvBlockwiseOp>(c)
             : either<MatMulHalfOp, ConvHalfOp>(c);
}

static void addScalarWeights(CallBuilder &c, kernel::Arguments &operands) {
  std::optional<WeightFormat> format = getWeightFormat(c.weights);
  int bits = c.isInteger ? findIntegerBits(c.weights) : 0;
  operands.add(c.getWeights("columns", [&] {
    return c.isInteger ? packIntegerMatrix(c.weights, bits)
           : format    ? packNarrowColumns(c.weights, *format)
                       : packFloatColumns(c.weights);
  }));
  if (c.isInteger)
    operands.add(int64_t{bits});
  else if (format)
    operands.add(int64_t{getScalarFormat(*format)}).add(format->blockRows);
}

static void addWeights(CallBuilder &c, kernel::Arguments &operands) {
  std::optional<WeightFormat> format = getWeightFormat(c.weights);
  if (!c.hasVectors)
    return addScalarWeights(c, operands);
  if (c.isInteger)
    operands.add(
        c.getWeights("quads", [&] { return packIntegers(c.weights); }));
  else if (!format)
    operands.add(c.kernels.getPanels(c.weights));
  else
    operands.add(c.getWeights("narrow panels",
                              [&] { return packNarrow(c.weights, *format); }));

  if (format && format->kind == Format::Blocks)
    operands.add(kernel::Arguments(c.b)
                     .add(format->bits)
                     .add(format->blockRows)
                     .add(c.getDepth())
                     .add(format->mantissaBits)
                     .add(int64_t{format->isCentered})
                     .make<rt::BlockLayoutOp>());
  else if (format && format->kind != Format::Pairs)
    operands.add(
        c.b.scalar(DType::Bool, format->kind == Format::BF16).getValue());
}

static Dim getScratch(CallBuilder &c) {
  using namespace ingot_rt;
  Dim m = c.getRowCount(), n = c.result.getSize(-1), k = c.getDepth();
  bool gathers = isa<graph::ConvOp>(c.call.anchor);
  if (!c.hasVectors) {
    int64_t columns = n.getConstantTerm(), depth = k.getConstantTerm();
    int64_t rows = c.b.facts.getRange(m).upper.value_or(INT32_MAX);
    return c.b.dim(
        c.isInteger ? scalar::IntegerScratch(rows, columns, depth,
                                             findIntegerBits(c.weights))
                    : scalar::FloatScratch(rows, columns, gathers ? depth : 0));
  }
  if (c.isInteger)
    return IntegerProductScratch(m, n, k);
  std::optional<WeightFormat> format = getWeightFormat(c.weights);
  if (format && format->roundsInput) {
    gathers = true;
    k = c.b.dim(RoundedRowFloats(k.getConstantTerm()));
  }
  gathers |= format && format->kind == Format::Pairs &&
             !matchRoundedInput(c.call.anchor);
  return (gathers ? ConvScratch(m, n, k) : MatMulPackedScratch(m, n)) +
         (format && format->kind == Format::Blocks ? kWidenedBytes : 0);
}

static void findRows(GraphBuilder &b, TunedCall &call, Value input,
                     IsStored isStored) {
  call.operands.push_back(findRowStride(b, input, isStored));
}

static void buildProduct(CallBuilder &c) {
  c.build(chooseOp(c), getScratch(c), [&](kernel::Arguments &operands) {
    operands.add({c.getRowCount(), c.result.getSize(-1), c.getDepth()});
    addWeights(c, operands.add(c.getInput()).add(c.call.operands[0].rowStride));
  });
}

static void buildConv(CallBuilder &c) {
  c.build(chooseOp(c), getScratch(c), [&](kernel::Arguments &operands) {
    addWeights(c, operands.add(c.getConvShape()).add(c.getInput()));
  });
}

namespace ingot {
extern const TunedKernel packedProduct = {"MatMulPacked", productApplies,
                                          buildProduct, findRows};
extern const TunedKernel denseConv = {"Conv", convApplies, buildConv};
} // namespace ingot
