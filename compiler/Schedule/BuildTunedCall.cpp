//===- BuildTunedCall.cpp - Calls of the runtime's tuned kernels ----------===//

#include "compiler/Builder/Indexing.h"
#include "compiler/Builder/Quantized.h"
#include "compiler/Schedule/KernelBuilder.h"
#include "compiler/Schedule/Prefetch.h"
#include "runtime_support/kernels/integer_layout.h"
#include "runtime_support/kernels/layout.h"

#include <cstring>

using namespace ingot;
using Kind = TunedCall::Kind;

/// A blob of `count` floats that `transform` makes from those of `source`.
static BlobRef
transformFloats(BlobRef source, int64_t count,
                std::function<void(const float *, float *)> transform) {
  int64_t bytes = count * ingot_rt::kFloatBytes;
  return std::make_shared<Blob>(bytes, [=] {
    Bytes input = source->read();
    // External data may lie at any offset of its file.
    if (!llvm::isAddrAligned(llvm::Align::Of<float>(), input.data.data()))
      input = Bytes::create(input.data.size(), [&](MutableArrayRef<char> copy) {
        llvm::copy(input.data, copy.begin());
      });
    return Bytes::create(bytes, [&](MutableArrayRef<char> output) {
      transform(reinterpret_cast<const float *>(input.data.data()),
                reinterpret_cast<float *>(output.data()));
    });
  });
}

namespace {

class CallBuilder {
public:
  CallBuilder(KernelBuilder &kernels, const TunedCall &call)
      : kernels(kernels), b(kernels.b), call(call), arguments(b),
        result(b.wrap(call.anchor->getResult(0))),
        lhs(b.wrap(call.anchor->getOperand(0))),
        rhs(b.wrap(call.anchor->getOperand(1))) {}

  void buildPackedProduct();
  void buildProduct();
  void buildAttention();
  void buildConv();
  void buildIntegerProduct();

private:
  /// Makes the kernel. `addArguments` adds those before the scratch.
  void build(StringRef callee, Dim multiplications, Dim scratchBytes,
             function_ref<void()> addArguments);
  void buildEpilogue(Region &callback, const Epilogue &epilogue);
  Value getStart(const StridedMatrices &operand);
  void addMatrices();
  /// Adds the 8-bit input with its zero point, and then the packed weights.
  void addIntegerOperands();
  /// The constant right-hand side, as a packed matrix whose columns are its
  /// last axis.
  Value getPackedWeights();
  Value getWinogradWeights(int64_t tile);
  graph::ConstantOp getWeights() {
    return rhs.getValue().getDefiningOp<graph::ConstantOp>();
  }
  Dim getRowCount() {
    return product(b.getContext(), ArrayRef(result.getShape()).drop_back());
  }

  KernelBuilder &kernels;
  GraphBuilder &b;
  const TunedCall &call;
  kernel::Arguments arguments;
  Expr result, lhs, rhs;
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
  // Saying that the tile holds whole panels spares the loop its tail.
  if (b.facts.proves(eq(mod(width, ingot_rt::kPanelWidth), 0)))
    columns = floorDiv(columns, ingot_rt::kPanelWidth) * ingot_rt::kPanelWidth;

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
      loop && &epilogue != &call.scores)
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

Value CallBuilder::getPackedWeights() {
  int64_t n = rhs.getSize(-1).getConstantTerm();
  int64_t k = product(b.getContext(), ArrayRef(rhs.getShape()).drop_back())
                  .getConstantTerm();
  StringRef form = b.getStringAttr("packed " + Twine(k) + "x" + Twine(n));
  return kernels.getWeight(getWeights(), form, [&] {
    return transformFloats(getWeights().getBlob(),
                           ingot_rt::PackedWeightCount(k, n),
                           [=](const float *from, float *to) {
                             ingot_rt::PackWeights(from, n, 1, k, n, to);
                           });
  });
}

Value CallBuilder::getWinogradWeights(int64_t tile) {
  int64_t channels = rhs.getSize(-2).getConstantTerm();
  int64_t filters = rhs.getSize(-1).getConstantTerm();
  StringRef form = b.getStringAttr("winograd " + Twine(tile));
  return kernels.getWeight(getWeights(), form, [&] {
    return transformFloats(
        getWeights().getBlob(),
        ingot_rt::WinogradWeightCount(tile, channels, filters),
        [=](const float *from, float *to) {
          ingot_rt::PackWinogradWeights(tile, from, channels, filters, to);
        });
  });
}

void CallBuilder::buildPackedProduct() {
  Dim m = getRowCount(), n = result.getSize(-1), k = lhs.getSize(-1);
  build("MatMulPacked", m * n * k, ingot_rt::MatMulPackedScratch(m, n, k), [&] {
    const StridedMatrices &rows = call.operands.front();
    arguments.add(m).add(n).add(k).add(getStart(rows)).add(rows.rowStride);
    arguments.add(getPackedWeights());
  });
}

void CallBuilder::addIntegerOperands() {
  const StridedMatrices &input = call.operands.front();
  Expr zero = call.zero
                  ? kernels.read(call.zero, Shape(lhs.getRank(), b.dim(0)))
                  : b.scalar(DType::I32, 0);
  Expr hasSign = b.scalar(DType::Bool, isSigned(graph::getDType(input.base)));
  arguments.add(getStart(input)).add(zero.getValue()).add(hasSign.getValue());

  graph::ConstantOp weights = matchIntegerWeights(rhs);
  int64_t n = rhs.getSize(-1).getConstantTerm();
  int64_t k = product(b.getContext(), ArrayRef(rhs.getShape()).drop_back())
                  .getConstantTerm();
  StringRef form = b.getStringAttr("quads " + Twine(k) + "x" + Twine(n));
  arguments.add(kernels.getWeight(weights, form, [&] {
    int64_t bytes = ingot_rt::PackedIntegerBytes(k, n);
    return std::make_shared<Blob>(bytes, [=, source = weights.getBlob()] {
      return Bytes::create(bytes, [&](MutableArrayRef<char> packed) {
        ingot_rt::PackIntegerWeights(
            reinterpret_cast<const int8_t *>(source->read().data.data()), k, n,
            reinterpret_cast<int8_t *>(packed.data()));
      });
    });
  }));
}

void CallBuilder::buildIntegerProduct() {
  Dim m = getRowCount(), n = result.getSize(-1), k = lhs.getSize(-1);
  build("IntegerMatMul", m * n * k, ingot_rt::IntegerProductScratch(m, n, k),
        [&] {
          arguments.add(m).add(n).add(k).add(call.operands.front().rowStride);
          addIntegerOperands();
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
  build("Attention", lhs.getCount() * (depth + valueDepth),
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

/// The tile of Winograd's method for a convolution, or 0 to convolve directly.
static int64_t chooseWinogradTile(graph::ConvOp op) {
  // With fewer channels the transforms cost more than the products save. With
  // more, images are small, and larger weights cost more to read than that.
  constexpr int64_t fewestChannels = 32, mostChannelsForFour = 256;

  ArrayRef<Dim> weights = graph::getShape(op.getWeights());
  auto isOne = [](int64_t value) { return value == 1; };
  if (weights.size() != 4 || !weights[0].is(3) || !weights[1].is(3) ||
      !llvm::all_of(op.getStrides(), isOne) ||
      !llvm::all_of(op.getDilations(), isOne))
    return 0;
  int64_t channels =
      std::min(weights[2].getConstantTerm(), weights[3].getConstantTerm());
  if (channels < fewestChannels)
    return 0;
  return channels <= mostChannelsForFour ? 4 : 2;
}

void CallBuilder::buildConv() {
  auto op = cast<graph::ConvOp>(call.anchor);
  // The runtime's convolutions are 2-D; a line is an image of one row.
  auto asPlane = [&](ArrayRef<Dim> spatial, int64_t fill) {
    Shape plane(2 - spatial.size(), b.dim(fill));
    plane.append(spatial.begin(), spatial.end());
    return plane;
  };
  auto getImage = [&](Expr tensor) {
    return asPlane(ArrayRef(tensor.getShape()).drop_front().drop_back(), 1);
  };
  Dim images = lhs.getSize(0), channels = lhs.getSize(-1);
  Dim filters = result.getSize(-1);
  Shape out = getImage(result), weights = rhs.getShape();

  Shape shape = {images};
  llvm::append_range(shape, getImage(lhs));
  shape.append({channels, out[0], out[1], filters});
  llvm::append_range(shape, asPlane(ArrayRef(weights).drop_back(2), 1));
  llvm::append_range(shape, asPlane(b.dims(op.getStrides()), 1));
  llvm::append_range(shape, asPlane(b.dims(op.getDilations()), 1));
  llvm::append_range(shape, asPlane(op.getBefore(), 0));

  Dim k = product(b.getContext(), ArrayRef(weights).drop_back());
  Dim multiplications = result.getCount() * k;
  const StridedMatrices &input = call.operands.front();
  if (call.kind == Kind::IntegerConv)
    return build("IntegerConv", multiplications,
                 ingot_rt::IntegerProductScratch(getRowCount(), filters, k),
                 [&] {
                   arguments.group(shape);
                   addIntegerOperands();
                 });
  if (call.kind == Kind::ConvDepthwise)
    return build("ConvDepthwise", multiplications,
                 ingot_rt::ConvDepthwiseScratch(channels), [&] {
                   arguments.group(shape).add(getStart(input));
                   arguments.add(kernels.getBuffer(rhs));
                 });
  if (int64_t tile = chooseWinogradTile(op)) {
    Dim tiles = images * ceilDiv(out[0], tile) * ceilDiv(out[1], tile);
    return build("ConvWinograd", multiplications,
                 ingot_rt::ConvWinogradScratch(tile, tiles, channels, filters),
                 [&] {
                   arguments.group(shape).add(tile).add(getStart(input));
                   arguments.add(getWinogradWeights(tile));
                 });
  }
  build("Conv", multiplications,
        ingot_rt::ConvScratch(getRowCount(), filters, k), [&] {
          arguments.group(shape).add(getStart(input)).add(getPackedWeights());
        });
}

void ingot::buildTunedCall(KernelBuilder &kernels, const TunedCall &call) {
  CallBuilder builder(kernels, call);
  switch (call.kind) {
  case Kind::MatMulPacked:
    return builder.buildPackedProduct();
  case Kind::MatMul:
    return builder.buildProduct();
  case Kind::Attention:
    return builder.buildAttention();
  case Kind::Conv:
  case Kind::ConvDepthwise:
  case Kind::IntegerConv:
    return builder.buildConv();
  case Kind::IntegerMatMul:
    return builder.buildIntegerProduct();
  }
}
