//===- Layer.cpp - An 8-bit product with its requantisation ---------------===//

#include "compiler/Optimize/Chains/Layer.h"

#include "compiler/Optimize/Match.h"
#include "compiler/Select/Suits.h"

using namespace ingot;
using namespace ingot::graph;
using ingot_rt::scalar::ChainLayer;

namespace {

/// Takes operations off a tensor that nothing else reads.
struct Peeler {
  /// Gives the second operand, or the first of a cast; null if it is no `fn`.
  Value peel(Fn fn) {
    ElementwiseOp op = matchFunction(tensor, fn);
    if (!op || (!operations.empty() && !tensor.hasOneUse()))
      return nullptr;
    operations.push_back(op);
    tensor = op.getOperand(0);
    return op.getOperands().back();
  }
  std::optional<Columns> peelColumns(Fn fn) {
    Value operand = peel(fn);
    if (ElementwiseOp cast =
            operand ? matchFunction(operand, Fn::Cast) : nullptr)
      operand = cast.getOperand(0);
    return operand ? matchColumns(operand) : std::nullopt;
  }
  std::optional<double> peelNumber(Fn fn) {
    std::optional<Columns> columns = peelColumns(fn);
    return columns && columns->size() == 1 ? std::optional(columns->front())
                                           : std::nullopt;
  }

  Value tensor;
  SmallVector<Operation *> &operations;
};

} // namespace

/// Gives the sums.
static Value matchRequantization(Layer &layer) {
  Peeler peeler{layer.result, layer.operations};
  if (!peeler.peel(Fn::Cast))
    return nullptr;
  std::optional<double> highest = peeler.peelNumber(Fn::Min);
  std::optional<double> lowest = peeler.peelNumber(Fn::Max);
  if (!highest || !lowest || !peeler.peel(Fn::Cast) ||
      peeler.peelNumber(Fn::ShiftRight) != 32)
    return nullptr;
  double zero = std::ldexp(peeler.peelNumber(Fn::Add).value_or(0), -32) - 0.5;
  std::optional<Columns> factors = peeler.peelColumns(Fn::Mul);
  if (zero != std::round(zero) || std::abs(zero) > 0x1p24 || !factors ||
      getLargest(*factors) > INT32_MAX ||
      getDType(peeler.tensor) != DType::I64 || !peeler.peel(Fn::Cast))
    return nullptr;
  while (matchFunction(peeler.tensor, Fn::Add)) {
    std::optional<Columns> biases = peeler.peelColumns(Fn::Add);
    if (!biases)
      return nullptr;
    if (biases->size() < layer.biases.size())
      std::swap(*biases, layer.biases);
    for (auto [i, bias] : llvm::enumerate(*biases))
      bias += layer.biases[i % layer.biases.size()];
    layer.biases = *biases;
  }
  layer.factors = *factors;
  layer.form.out_zero = static_cast<int32_t>(zero);
  layer.form.lowest = static_cast<int32_t>(*lowest);
  layer.form.highest = static_cast<int32_t>(*highest);
  return peeler.tensor.hasOneUse() ? peeler.tensor : nullptr;
}

static bool readSizes(Operation *op, Layer &layer) {
  // Each row takes a step and a place in flash.
  constexpr int64_t mostRows = 1024, mostElements = 1 << 28;
  bool isStatic = true;
  auto get = [&](Dim size) {
    isStatic &= size.getConstant().has_value() &&
                llvm::isUInt<24>(size.getConstantTerm());
    return static_cast<int32_t>(size.getConstantTerm());
  };
  MLIRContext *context = op->getContext();
  ArrayRef<Dim> from = getShape(op->getOperand(0)),
                to = getShape(op->getResult(0));
  ChainLayer &form = layer.form;
  form.channels = get(from.back());
  form.out_channels = get(to.back());
  form.height = form.kernel_height = form.kernel_width = 1;
  form.stride_h = form.stride_w = form.dilation_h = form.dilation_w = 1;
  if (auto conv = dyn_cast<ConvOp>(op)) {
    layer.batch = from.front();
    form.kind = isDepthwise(conv) ? ChainLayer::kDepthwise : ChainLayer::kDense;
    auto readAxis = [&](size_t axis, int32_t &size, int32_t &taps,
                        int32_t &stride, int32_t &dilation, int32_t &pad) {
      size = get(from[1 + axis]);
      taps = get(getShape(conv.getWeights())[axis]);
      stride = get(Dim::get(context, conv.getStrides()[axis]));
      dilation = get(Dim::get(context, conv.getDilations()[axis]));
      pad = get(conv.getBefore()[axis]);
      return get(to[1 + axis]);
    };
    size_t last = conv.getStrides().size() - 1;
    form.out_width = readAxis(last, form.width, form.kernel_width,
                              form.stride_w, form.dilation_w, form.pad_left);
    if (last == 1)
      layer.outHeight = readAxis(0, form.height, form.kernel_height,
                                 form.stride_h, form.dilation_h, form.pad_top);
  } else {
    Dim rows = product(context, to.drop_back()), one = Dim::get(context, 1);
    layer.batch = rows.getConstant().has_value() ? one : rows;
    form.width = form.out_width =
        get(rows.getConstant().has_value() ? rows : one);
  }
  form.gathers = form.kernel_height * int64_t{form.kernel_width} > 1 ||
                 form.pad_top > 0 || form.pad_left > 0 ||
                 (form.out_width - 1) * int64_t{form.stride_w} >= form.width ||
                 (layer.outHeight - 1) * form.stride_h >= form.height;
  auto isModest = [](int64_t rows, int64_t bytes) {
    return rows > 0 && rows <= mostRows && bytes > 0 &&
           rows * bytes < mostElements;
  };
  return isStatic && isModest(layer.outHeight, layer.getRowBytes()) &&
         isModest(form.height, int64_t{form.width} * form.channels);
}

static bool isByte(Value tensor) {
  return getDType(tensor) == DType::I8 || getDType(tensor) == DType::U8;
}

std::optional<Layer> ingot::matchLayer(Value result) {
  Layer layer;
  layer.result = result;
  Value sums =
      isTensor(result) && isByte(result) ? matchRequantization(layer) : nullptr;
  Operation *op = sums ? sums.getDefiningOp() : nullptr;
  if (!op || op->getBlock() != result.getParentBlock() ||
      !isIntegerProduct(op) || !readSizes(op, layer))
    return std::nullopt;
  std::optional<Centered> input = matchCentered(op->getOperand(0));
  layer.weights = matchIntegerWeights(op->getOperand(1));
  if (!input || !isByte(input->values) || !layer.weights.hasData())
    return std::nullopt;
  std::optional<Columns> zero =
      input->zero ? matchColumns(input->zero) : Columns{0};
  if (!zero)
    return std::nullopt;
  layer.input = input->values;
  layer.form.zero = static_cast<int32_t>(zero->front());
  layer.operations.push_back(op);
  layer.operations.append(input->operations);
  return layer;
}
