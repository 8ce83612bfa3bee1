//===- FindWeightFormat.cpp - How a model stores its weights --------------===//

#include "compiler/Optimize/Narrow/FindWeightFormat.h"

#include "compiler/Builder/Element.h"
#include "compiler/Builder/Indexing.h"
#include "compiler/Optimize/Match.h"

#include <cmath>

using namespace ingot;
using namespace ingot::graph;

namespace {

/// Finds the format of weights that are `(values - zero) * scale`.
class BlockFinder {
public:
  BlockFinder(GraphBuilder &b, const ConstantTable &table, Value weights,
              const Dequantized &parts)
      : b(b), table(table), parts(parts), shape(getShape(weights)),
        k(product(b.getContext(), ArrayRef(shape).drop_back())
              .getConstantTerm()),
        n(shape.back().getConstantTerm()),
        type(getDType(parts.centered.values)),
        bits(getBitWidth(type) <= 4 ? 4 : 8),
        shift(isInteger(type) && isSigned(type) ? 1 << (bits - 1) : 0) {}

  std::optional<WeightFormat> find();

private:
  /// A scale or a zero point for each block and column, as `to`. Null unless it
  /// is the same throughout each block.
  BlobRef sample(Value parameter, int64_t blockRows, DType to);
  BlobRef getValues();
  bool isCentered();
  StringAttr keep(BlobRef blob) {
    return b.getContext()->getLoadedDialect<GraphDialect>()->addBlob(
        "blocks", std::move(blob));
  }

  GraphBuilder &b;
  const ConstantTable &table;
  const Dequantized &parts;
  Shape shape;
  int64_t k, n;
  DType type;
  /// `shift` makes the values unsigned.
  int bits, shift;
};

} // namespace

bool ingot::keepsValues(Operation *op) {
  if (!op || !matchFunction(op->getResult(0), Fn::Cast))
    return false;
  return matchWidening(op->getResult(0)) ||
         (isNarrowFloat(getDType(op->getOperand(0))) &&
          getDType(op->getResult(0)) == DType::F32);
}

static int64_t getExponentBias(DType type) {
  return 1 - APFloat::semanticsMinExponent(getFloatSemantics(type));
}

static int64_t getMantissaBits(DType type) {
  return isFloat(type)
             ? APFloat::semanticsPrecision(getFloatSemantics(type)) - 1
             : 0;
}

std::optional<Dequantized> ingot::matchScaled(GraphBuilder &b, Value tensor) {
  if (std::optional<Dequantized> parts = matchDequantized(tensor))
    return parts;
  Dequantized found;
  for (; isView(tensor.getDefiningOp());
       tensor = found.views.back()->getOperand(0))
    found.views.push_back(tensor.getDefiningOp());
  if (ElementwiseOp scaled = matchFunction(tensor, Fn::Mul)) {
    tensor = scaled.getInputs()[0];
    found.scale = scaled.getInputs()[1];
  }
  if (ElementwiseOp shifted = matchFunction(tensor, Fn::Sub);
      shifted && getRealSplat(b, shifted.getInputs()[1]) == 0)
    tensor = shifted.getInputs()[0];
  if (!keepsValues(tensor.getDefiningOp()))
    return std::nullopt;
  found.centered.values = tensor.getDefiningOp()->getOperand(0);
  DType type = getDType(found.centered.values);
  if (!isFloat(type) || getBitWidth(type) > 8 || type == DType::F8E8M0)
    return std::nullopt;
  return found;
}

/// For elements of at most a byte.
static bool isFinite(const LazyArray &array) {
  if (!isFloat(array.type))
    return true;
  std::array<bool, 256> finite{};
  for (auto [code, entry] : llvm::enumerate(finite))
    entry = std::isfinite(Number::ofBits(array.type, code).getReal());
  Bytes bytes = array.readDense();
  return llvm::all_of(bytes.data, [&](uint8_t code) { return finite[code]; });
}

BlobRef BlockFinder::sample(Value parameter, int64_t blockRows, DType to) {
  int64_t blocks = llvm::divideCeilSigned(k, blockRows);
  int64_t bias = isFloat(to)     ? 0
                 : isFloat(type) ? getExponentBias(type)
                                 : shift;
  if (!parameter)
    parameter =
        b.splat(to, isFloat(to) ? 1 : 0,
                parts.views.empty() ? shape : getShape(parts.centered.values));

  Facts::Scope scope(b.facts);
  Symbol block = b.declareIndex(b.dim(blocks)),
         within = b.declareIndex(b.dim(std::min(blockRows, k))),
         column = b.declareIndex(b.dim(n));
  Shape index = delinearize(Dim::get(block) * blockRows + Dim::get(within),
                            ArrayRef(shape).drop_back(), b.facts);
  index.push_back(Dim::get(column));
  for (Operation *view : parts.views)
    index = b.simplify(getViewedIndex(b, view, index));
  for (Operation *op; isView(op = parameter.getDefiningOp()) || keepsValues(op);
       parameter = op->getOperand(0))
    if (isView(op))
      index = b.simplify(getViewedIndex(b, op, index));
  Dim offset =
      b.facts.simplify(linearize(b.getContext(), index, getShape(parameter)));
  const KnownTensor *known = table.lookup(parameter);
  auto constant = parameter.getDefiningOp<ConstantOp>();
  if (offset.uses(within) || (!known && !(constant && constant.hasData())))
    return nullptr;

  BlobRef source = known ? known->array.getDense() : constant.getBlob();
  auto fill = [=, from = getDType(parameter),
               n = n](MutableArrayRef<char> data) {
    Bytes bytes = source->read();
    for (int64_t i : llvm::seq(blocks * n)) {
      auto position = [&](Symbol symbol) {
        return symbol == block ? i / n : i % n;
      };
      double value =
          Number::ofBits(from, loadBits(bytes.data, from,
                                        offset.evaluate(position).value_or(0)))
              .getReal();
      storeBits(
          data, to, i,
          Number::ofReal(to, value + static_cast<double>(bias)).getBits());
    }
  };
  return LazyArray::ofRecipe(to, {blocks, n}, fill).getDense();
}

BlobRef BlockFinder::getValues() {
  auto getSizes = [](ArrayRef<Dim> dims) {
    return llvm::map_to_vector(dims,
                               [](Dim size) { return size.getConstantTerm(); });
  };
  LazyArray array = table.lookup(parts.centered.values)->array;
  for (Operation *view : llvm::reverse(parts.views)) {
    auto sizes = getSizes(getShape(view->getResult(0)));
    if (auto slice = dyn_cast<SliceOp>(view))
      array = array.slice(getSizes(slice.getStarts()), sizes,
                          getSizes(slice.getSteps()));
    else if (auto transpose = dyn_cast<TransposeOp>(view))
      array = array.transpose(transpose.getPermutation());
    else
      array =
          isa<ReshapeOp>(view) ? array.reshape(sizes) : array.broadcast(sizes);
  }
  auto fill = [array, shift = shift](MutableArrayRef<char> data) {
    Bytes bytes = array.readDense();
    for (size_t i = 0; i < data.size(); ++i)
      data[i] = static_cast<char>(bytes.data[i] + shift);
  };
  return LazyArray::ofRecipe(DType::U8, {k, n}, fill).getDense();
}

bool BlockFinder::isCentered() {
  std::optional<Number> zero = parts.centered.zero
                                   ? b.getSplat(parts.centered.zero)
                                   : Number::ofInteger(DType::I32, 0);
  return zero && zero->getReal() + shift == 1 << (bits - 1);
}

std::optional<WeightFormat> BlockFinder::find() {
  constexpr int64_t fewestRows = 16, mostRows = 1024, lineRows = 8;
  SmallVector<int64_t> sizes = {llvm::divideCeilSigned(k, lineRows) * lineRows};
  for (int64_t rows = mostRows; rows >= fewestRows; rows /= 2)
    if (rows < k)
      sizes.push_back(rows);
  for (int64_t rows : sizes) {
    BlobRef scales = sample(parts.scale, rows, DType::F32);
    if (BlobRef zeros =
            scales ? sample(parts.centered.zero, rows, DType::U8) : nullptr)
      return WeightFormat{WeightFormat::Kind::Blocks,
                          bits,
                          rows,
                          getMantissaBits(type),
                          keep(getValues()),
                          keep(scales),
                          keep(zeros),
                          isCentered()};
  }
  return std::nullopt;
}

std::optional<WeightFormat> ingot::findFormat(GraphBuilder &b, Value weights,
                                              const ConstantTable &table) {
  std::optional<Dequantized> parts = matchScaled(b, weights);
  const KnownTensor *values =
      parts ? table.lookup(parts->centered.values) : nullptr;
  if (values && isFinite(values->array))
    return BlockFinder(b, table, weights, *parts).find();
  if (ElementwiseOp cast = matchFunction(skipViews(weights), Fn::Cast)) {
    DType type = getDType(cast.getInputs()[0]);
    // float16 holds the other 8-bit floats exactly.
    if (isNarrowFloat(type))
      return WeightFormat{type == DType::BF16 || type == DType::F8E8M0
                              ? WeightFormat::Kind::BF16
                              : WeightFormat::Kind::F16};
  }
  return std::nullopt;
}
