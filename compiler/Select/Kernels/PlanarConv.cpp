//===- PlanarConv.cpp - Convolutions with lanes along the image -----------===//

#include "compiler/Optimize/Match.h"
#include "compiler/Select/CallBuilder.h"
#include "compiler/Select/Strides.h"
#include "runtime_support/kernels/vector/conv/planar_layout.h"

using namespace ingot;
using namespace ingot::graph;
using namespace ingot_rt;

/// Of one plane of the result.
static Dim countPixels(ConvOp op) {
  return product(op.getContext(),
                 getShape(op).drop_front().drop_back().take_back(2));
}

static bool applies(Operation *op) {
  // Up to this many filters, gathering windows would take as long as their
  // products. With fewer pixels, most lanes here would be idle.
  constexpr int64_t fewFilters = 32, fewestPixels = 32;
  auto conv = dyn_cast<ConvOp>(op);
  if (!conv || getDType(conv) != DType::F32 || conv.getStrides().size() > 3 ||
      !rt::targetHas(op, rt::Capability::Vectors))
    return false;
  bool hasOther = matchTunedConv(op) &&
                  (isDepthwise(conv) ||
                   (conv.getGroups() == 1 && conv.getStrides().size() <= 2));
  if (!hasOther)
    return true;
  if (getWeightFormat(conv.getWeights().getDefiningOp<ConstantOp>()) ||
      countPixels(conv).getConstant().value_or(fewestPixels) < fewestPixels)
    return false;
  // The other kernels would need a transposed copy. In a small image, the lanes
  // between the rows cost more than that.
  constexpr int64_t smallImage = 512;
  // And beside the products of a large window, the copy hardly counts.
  constexpr int64_t manyFilters = 64, deepWindow = 192;
  ArrayRef<Dim> weights = getShape(conv.getWeights());
  int64_t filters = weights.back().getConstantTerm();
  if (filters >= manyFilters && !weights.end()[-3].is(1) &&
      product(op->getContext(), weights.drop_back()).getConstantTerm() >=
          deepWindow)
    return false;
  if ((readsChannelsFirst(conv) || getShape(conv.getInput()).back().is(1)) &&
      *llvm::max_element(conv.getStrides()) <= 2 &&
      countPixels(conv).getConstant().value_or(smallImage) >= smallImage)
    return true;
  // With a stride, the planes take as long to fill as the windows do.
  bool isStrided = *llvm::max_element(conv.getStrides()) > 1;
  return isDepthwise(conv) || isStrided ? filters < kPanelWidth
                                        : filters <= fewFilters;
}

static void findOperands(GraphBuilder &b, TunedCall &call, Value input,
                         IsStored isStored) {
  call.operands.push_back(findAxisStrides(b, input, isStored));
  // The image comes before the axes that a line or a plane lacks.
  Shape &strides = call.operands.back().batchStrides;
  strides.insert(strides.begin() + 1, TunedCall::batchRank - strides.size(),
                 b.dim(0));
  if (Value weights = call.anchor->getOperand(1);
      !weights.getDefiningOp<ConstantOp>())
    call.operands.push_back(findAxisStrides(b, weights, isStored));
}

/// Constant weights lie as ONNX has them, so that a sum reads them in order.
static Value getWeights(CallBuilder &c) {
  StridedMatrices strides = c.call.operands.back();
  Value buffer;
  if (c.weights) {
    int64_t rank = c.rhs.getRank();
    SmallVector<int64_t> order = {rank - 1, rank - 2};
    llvm::append_range(order, llvm::seq(rank - 2));
    buffer = c.getWeights("filters of " + c.rhs.getSize(-2).str() + " channels",
                          [&] { return reorderAxes(c.weights, order); });
    strides = {{}, c.b.dim(0), {}, c.b.dim(1), c.getDepth()};
    for (int64_t axis : llvm::reverse(llvm::seq(rank - 2))) {
      strides.batchStrides.insert(strides.batchStrides.begin(),
                                  strides.rowStride);
      strides.rowStride = strides.rowStride * c.rhs.getSize(axis);
    }
  } else {
    buffer = c.kernels.getBuffer(strides.base);
  }
  Shape &window = strides.batchStrides;
  window.insert(window.begin(), TunedCall::batchRank - window.size(),
                c.b.dim(0));
  return c.getMatrix(buffer, strides);
}

/// The fewest groups whose channels fill a vector, and which divide all.
static int64_t chooseChunk(int64_t groups, Dim channels) {
  int64_t chunk = 1;
  while (chunk < groups &&
         (groups % chunk != 0 ||
          chunk * channels.getConstant().value_or(kPanelWidth) < kPanelWidth))
    ++chunk;
  return chunk;
}

static void build(CallBuilder &c) {
  auto op = cast<ConvOp>(c.call.anchor);
  auto groups = static_cast<int64_t>(op.getGroups());
  const StridedMatrices &input = c.call.operands.front();
  Dim channels = c.rhs.getSize(-2);
  // Planes that stay planes are best read and written one after the other.
  bool staysPlanar = input.rowStride.is(1) &&
                     llvm::any_of(c.call.epilogue.views, [](Operation *view) {
                       return transposesRows(view->getResult(0));
                     });
  int64_t chunk = staysPlanar ? 1 : chooseChunk(groups, channels);
  c.tileWidth =
      c.b.facts.simplify(floorDiv(c.result.getSize(-1), groups) * chunk);
  Dim taps = product(c.b.getContext(), ArrayRef(c.rhs.getShape()).drop_back(2));
  Dim floats =
      PlanarFloats(channels * chunk, c.tileWidth, taps, countPixels(op));
  c.build(KernelOp::of<rt::ConvPlanarOp>(),
          ConvPlanarScratch(floats, c.getDepth()),
          [&](kernel::Arguments &operands) {
            operands.add(c.getConvShape()).add(c.getConvDepth());
            operands.add(groups).add(chunk);
            operands.add(c.getMatrix(c.kernels.getBuffer(input.base), input));
            operands.add(getWeights(c));
          });
}

namespace ingot {
extern const TunedKernel planarConv = {"ConvPlanar", applies, build,
                                       findOperands, /*transposesTiles=*/true};
} // namespace ingot
