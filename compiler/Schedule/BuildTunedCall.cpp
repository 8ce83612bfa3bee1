//===- BuildTunedCall.cpp - Calls of the runtime's tuned kernels ----------===//

#include "codegen/BareMetal.h"
#include "compiler/Builder/Indexing.h"
#include "compiler/Builder/Quantized.h"
#include "compiler/Builder/TrainedWeights.h"
#include "compiler/Schedule/KernelBuilder.h"
#include "compiler/Schedule/PackedWeights.h"
#include "compiler/Schedule/Prefetch.h"
#include "runtime_support/firmware/kernels/scalar_layout.h"
#include "runtime_support/kernels/integer_layout.h"

using namespace ingot;
using Kind = TunedCall::Kind;

namespace {

class CallBuilder {
public:
  CallBuilder(KernelBuilder &kernels, const TunedCall &call)
      : kernels(kernels), b(kernels.b), call(call), arguments(b),
        result(b.wrap(call.anchor->getResult(0))),
        lhs(b.wrap(call.anchor->getOperand(0))),
        rhs(b.wrap(call.anchor->getOperand(1))),
        isInteger(result.getType() == DType::I32),
        isBareMetal(isForBareMetal(call.anchor)),
        weights(isInteger ? matchIntegerWeights(rhs)
                          : rhs.getValue().getDefiningOp<graph::ConstantOp>()),
        format(weights ? getWeightFormat(weights) : std::nullopt) {}

  void buildPackedProduct();
  void buildProduct();
  void buildAttention();
  void buildConv();

private:
  /// Makes the kernel. `addArguments` adds those before the scratch.
  void build(StringRef callee, Dim multiplications, Dim scratchBytes,
             function_ref<void()> addArguments);
  /// The same for a matrix of weights, whose arguments come after the others.
  /// The rows that meet it are `gathered` for a convolution.
  void buildWithMatrix(bool gathered, function_ref<void()> addArguments);
  void buildEpilogue(Region &callback, const Epilogue &epilogue);
  Value getStart(const StridedMatrices &operand);
  void addMatrices();
  /// Adds the one input of a kernel that has weights.
  void addInput();
  void addMatrix();
  Dim getMatrixScratch(bool gathered);
  Shape getConvShape();
  Dim getDepth() {
    return product(b.getContext(), ArrayRef(rhs.getShape()).drop_back());
  }
  Value getWeights(const Twine &layout, function_ref<BlobRef()> pack) {
    return kernels.getWeight(
        weights, b.getStringAttr(layout + " of " + getDepth().str() + " rows"),
        pack);
  }
  Dim getRowCount() {
    return product(b.getContext(), ArrayRef(result.getShape()).drop_back());
  }

  KernelBuilder &kernels;
  GraphBuilder &b;
  const TunedCall &call;
  kernel::Arguments arguments;
  Expr result, lhs, rhs;
  bool isInteger, isBareMetal;
  graph::ConstantOp weights;
  std::optional<WeightFormat> format;
};

} // namespace

void CallBuilder::buildEpilogue(Region &callback, const Epilogue &epilogue) {
  OpBuilder::InsertionGuard guard(b);
  Facts::Scope scope(b.facts);
  Block &block = callback.emplaceBlock();
  b.setInsertionPointToEnd(&block);
  auto take = [&](StringRef stem, Dim lower, Dim upper) {
    auto bind =
        b.create<dim::BindOp>(block.addArgument(b.getIndexType(), b.getLoc()),
                              b.symbols.next(stem), lower, upper);
    learnFrom(bind, b.facts);
    return Dim::get(bind.getSymbol());
  };

  // Only the batched kernels number their rows within a matrix.
  Shape shape = b.wrap(epilogue.source).getShape();
  bool batched = !call.batch.empty();
  ArrayRef<Dim> leading = ArrayRef(shape).drop_back(batched ? 2 : 1);
  Dim count = product(b.getContext(), leading), zero = b.dim(0);
  Dim height = batched ? shape[leading.size()] : count, width = shape.back();

  Dim batch = take("batch", zero, batched ? count - 1 : zero);
  Dim row = take("row", zero, height - 1);
  Dim rows = take("rows", zero, height - row);
  Dim column = take("column", zero, width - 1);
  Dim columns = take("columns", zero, width - column);
  Value tile = block.addArgument(
      kernel::getBufferType(
          graph::getTensorType(epilogue.source).getElementType()),
      b.getLoc());
  Dim stride = take("stride", zero, {});
  // On bare metal a tile has all columns, and no room between its rows.
  if (isBareMetal)
    stride = width;
  // Tiles that are all alike get a loop of a constant count. Otherwise, saying
  // that a tile holds whole panels spares the loop its tail.
  using namespace ingot_rt;
  int64_t whole = width.getConstant().value_or(0);
  int64_t part = PartSize(whole, kBlockColumns, kPanelWidth);
  if (isBareMetal || &epilogue == &call.scores ||
      (whole > 0 && part == whole)) {
    column = zero;
    columns = width;
  } else if (whole > 0 && whole % part == 0) {
    columns = b.dim(part);
  } else if (b.facts.proves(eq(mod(width, kPanelWidth), 0))) {
    columns = floorDiv(columns, kPanelWidth) * kPanelWidth;
  }

  auto buildElement = [&](Dim i, Dim j) {
    b.facts.assume(lt(i, height) & lt(j, width));
    Shape index = delinearize(batched ? batch : i, leading, b.facts);
    if (batched)
      index.push_back(i);
    index.push_back(j);
    Value at = kernel::createIndex(b, (i - row) * stride + j - column);
    Expr value = kernels.computeEpilogue(
        epilogue, b.wrap(b.create<memref::LoadOp>(tile, at)), index);
    if (&epilogue == &call.scores)
      b.create<memref::StoreOp>(value, tile, at);
    else
      kernels.write(epilogue.result, epilogue.getResultIndex(b, index), value);
  };
  auto forRange = [&](Dim begin, Dim size, function_ref<void(Dim)> body) {
    auto turn = [&](Dim index, ArrayRef<Expr>) {
      body(index);
      return GraphBuilder::Exprs();
    };
    b.loop(begin, begin + size, {}, turn, dim::LoopKind::Parallel);
  };
  if (&epilogue != &call.scores || !epilogue.operations.empty())
    forRange(row, rows, [&](Dim i) {
      forRange(column, columns, [&](Dim j) { buildElement(i, j); });
    });
  if (auto loop = dyn_cast<dim::ForOp>(block.back());
      loop && &epilogue != &call.scores && !isBareMetal)
    prefetchNextTile(b, loop, tile, height, width);
  b.create<dim::YieldOp>();
}

void CallBuilder::build(StringRef callee, Dim multiplications, Dim scratchBytes,
                        function_ref<void()> addArguments) {
  kernels.allocate(call.epilogue.result);
  Value scratch = kernels.allocateScratch(scratchBytes);
  kernels.buildKernel(multiplications * 2, [&] {
    for (Operation *op : call.operations)
      if (!graph::isView(op))
        kernels.credit(op);
    addArguments();
    bool hasScores = call.kind == Kind::Attention;
    kernel::CallOp op =
        arguments.add(scratch).call(callee, {}, hasScores ? 2 : 1);
    if (hasScores)
      buildEpilogue(op.getCallbacks().front(), call.scores);
    buildEpilogue(op.getCallbacks().back(), call.epilogue);
  });
}

Value CallBuilder::getStart(const StridedMatrices &operand) {
  Value buffer = kernels.getBuffer(operand.base);
  if (operand.offset.is(0))
    return buffer;
  return b.create<kernel::ViewOp>(buffer.getType(), buffer,
                                  kernel::createIndex(b, operand.offset));
}

void CallBuilder::addMatrices() {
  for (const StridedMatrices &operand : call.operands) {
    Shape strides = operand.batchStrides;
    strides.append({operand.rowStride, operand.columnStride});
    arguments.group(strides, getStart(operand));
  }
}

void CallBuilder::addInput() {
  const StridedMatrices &input = call.operands.front();
  if (!isInteger) {
    arguments.add(getStart(input));
    return;
  }
  Expr zero = call.zero
                  ? kernels.read(call.zero, Shape(lhs.getRank(), b.dim(0)))
                  : b.scalar(DType::I32, 0);
  arguments.groupValues(
      {getStart(input), zero,
       b.scalar(DType::Bool, isSigned(graph::getDType(input.base)))});
}

void CallBuilder::addMatrix() {
  using enum WeightFormat::Kind;
  if (isBareMetal)
    arguments.add(getWeights("columns", [&] { return packColumns(weights); }));
  else if (isInteger)
    arguments.add(getWeights("quads", [&] { return packIntegers(weights); }));
  else if (!format)
    arguments.add(kernels.getPanels(weights));
  else
    arguments.add(getWeights("narrow panels",
                             [&] { return packNarrow(weights, *format); }));

  if (format && format->kind == Blocks)
    arguments.group(
        b.dims({format->bits, format->blockRows, getDepth().getConstantTerm(),
                format->mantissaBits}));
  else if (format && format->kind != Pairs)
    arguments.add(b.scalar(DType::Bool, format->kind == BF16).getValue());
}

Dim CallBuilder::getMatrixScratch(bool gathered) {
  using namespace ingot_rt;
  Dim m = getRowCount(), n = result.getSize(-1), k = getDepth();
  if (isBareMetal) {
    int64_t columns = n.getConstantTerm(), depth = k.getConstantTerm();
    return b.dim(isInteger
                     ? scalar::IntegerScratch(columns, depth)
                     : scalar::FloatScratch(columns, gathered ? depth : 0));
  }
  if (isInteger)
    return IntegerProductScratch(m, n, k);
  gathered |= format && format->kind == WeightFormat::Kind::Pairs &&
              !matchRoundedInput(call.anchor);
  return (gathered ? ConvScratch(m, n, k) : MatMulPackedScratch(m, n)) +
         (format && format->kind == WeightFormat::Kind::Blocks ? kWidenedBytes
                                                               : 0);
}

void CallBuilder::buildWithMatrix(bool gathered,
                                  function_ref<void()> addArguments) {
  constexpr StringLiteral suffixes[] = {"Half", "Half", "Blockwise", "Pairs"};
  std::string callee = getName(call.kind).str();
  if (format)
    callee = ((gathered ? "Conv" : "MatMul") +
              (matchRoundedInput(call.anchor)
                   ? "Rounded"
                   : suffixes[static_cast<int>(format->kind)]))
                 .str();
  build(callee, result.getCount() * getDepth(), getMatrixScratch(gathered),
        [&] {
          addArguments();
          addMatrix();
        });
}

void CallBuilder::buildPackedProduct() {
  buildWithMatrix(/*gathered=*/false, [&] {
    arguments.add(getRowCount()).add(result.getSize(-1)).add(getDepth());
    addInput();
    arguments.add(call.operands.front().rowStride);
  });
}

void CallBuilder::buildProduct() {
  Dim m = result.getSize(-2), n = result.getSize(-1), k = lhs.getSize(-1);
  build("MatMul", result.getCount() * k, ingot_rt::MatMulScratch(m, n, k), [&] {
    arguments.group(call.batch).add(m).add(n).add(k);
    addMatrices();
  });
}

void CallBuilder::buildAttention() {
  Dim queries = result.getSize(-2), keys = lhs.getSize(-1);
  Dim depth = b.wrap(call.operations.front()->getOperand(0)).getSize(-1);
  Dim valueDepth = result.getSize(-1);
  build(allowsBfloatProducts(call.anchor) ? "AttentionPairs" : "Attention",
        lhs.getCount() * (depth + valueDepth),
        ingot_rt::AttentionScratch(queries, keys, depth, valueDepth), [&] {
          arguments.group(call.batch).add(queries).add(keys);
          arguments.add(depth).add(valueDepth);
          addMatrices();
          graph::SoftmaxOp softmax = call.softmax;
          arguments.add(
              b.scalar(DType::Bool, softmax.getZeroEmptyRows()).getValue());
          arguments.add(b.scalar(DType::Bool, call.zeroNanRows).getValue());
        });
}

/// The runtime's convolutions are 2-D; a line is an image of one row.
Shape CallBuilder::getConvShape() {
  auto op = cast<graph::ConvOp>(call.anchor);
  Shape shape;
  auto addPlane = [&](ArrayRef<Dim> spatial, int64_t fill) {
    shape.append(2 - spatial.size(), b.dim(fill));
    llvm::append_range(shape, spatial);
  };
  shape.push_back(lhs.getSize(0));
  for (Expr image : {lhs, result}) {
    addPlane(ArrayRef(image.getShape()).drop_front().drop_back(), 1);
    shape.push_back(image.getSize(-1));
  }
  addPlane(ArrayRef(rhs.getShape()).drop_back(2), 1);
  addPlane(b.dims(op.getStrides()), 1);
  addPlane(b.dims(op.getDilations()), 1);
  addPlane(op.getBefore(), 0);
  return shape;
}

void CallBuilder::buildConv() {
  auto op = cast<graph::ConvOp>(call.anchor);
  Dim channels = lhs.getSize(-1),
      multiplications = result.getCount() * getDepth();
  if (isDepthwise(op)) {
    Dim scratch = isBareMetal ? b.dim(ingot_rt::scalar::DepthwiseScratch(
                                    static_cast<int64_t>(op.getGroups()),
                                    getDepth().getConstantTerm()))
                              : ingot_rt::ConvDepthwiseScratch(channels);
    return build(getName(call.kind), multiplications, scratch, [&] {
      arguments.group(getConvShape());
      addInput();
      arguments.add(kernels.getBuffer(weights));
    });
  }

  if (call.kind == Kind::ConvGrouped) {
    auto groups = static_cast<int64_t>(op.getGroups());
    int64_t perGroup = rhs.getSize(-2).getConstantTerm();
    int64_t scratch = ingot_rt::ConvGroupedScratch(
        product(b.getContext(), ArrayRef(rhs.getShape()).drop_back(2))
            .getConstantTerm(),
        perGroup * groups, rhs.getSize(-1).getConstantTerm());
    return build(getName(call.kind), multiplications, b.dim(scratch), [&] {
      arguments.group(getConvShape()).add(groups);
      addInput();
      arguments.add(getWeights("panels in " + Twine(groups) + " groups",
                               [&] { return packFloats(weights, groups); }));
    });
  }

  if (int64_t tile = isInteger || isBareMetal ? 0 : chooseWinogradTile(op);
      tile && looksTrained(weights) && !isSparse(weights)) {
    Dim tiles = lhs.getSize(0) * ceilDiv(result.getSize(1), tile) *
                ceilDiv(result.getSize(2), tile);
    return build("ConvWinograd", multiplications,
                 ingot_rt::ConvWinogradScratch(tile, tiles, channels,
                                               result.getSize(-1)),
                 [&] {
                   arguments.group(getConvShape()).add(tile);
                   addInput();
                   arguments.add(getWeights("winograd", [&] {
                     return packWinograd(weights, tile);
                   }));
                 });
  }
  buildWithMatrix(/*gathered=*/true, [&] {
    arguments.group(getConvShape());
    addInput();
  });
}

void ingot::buildTunedCall(KernelBuilder &kernels, const TunedCall &call) {
  CallBuilder builder(kernels, call);
  switch (call.kind) {
  case Kind::IntegerMatMul:
  case Kind::MatMulPacked:
    return builder.buildPackedProduct();
  case Kind::MatMul:
    return builder.buildProduct();
  case Kind::Attention:
    return builder.buildAttention();
  case Kind::Conv:
  case Kind::ConvDepthwise:
  case Kind::ConvGrouped:
  case Kind::IntegerConv:
  case Kind::IntegerDepthwise:
    return builder.buildConv();
  }
}
