//===- CallBuilder.cpp - What the tuned kernels build alike ---------------===//

#include "compiler/Select/CallBuilder.h"

#include "compiler/Builder/Indexing.h"
#include "compiler/Select/Prefetch.h"
#include "runtime_support/kernels/common/layout.h"

using namespace ingot;

CallBuilder::CallBuilder(KernelBuilder &kernels, const TunedCall &call)
    : kernels(kernels), b(kernels.b), call(call),
      result(b.wrap(call.anchor->getResult(0))),
      lhs(b.wrap(call.anchor->getOperand(0))),
      rhs(b.wrap(call.anchor->getOperand(1))),
      isInteger(result.getType() == DType::I32),
      hasVectors(rt::targetHas(call.anchor, rt::Capability::Vectors)),
      weights(isInteger ? matchIntegerWeights(rhs)
                        : rhs.getValue().getDefiningOp<graph::ConstantOp>()) {}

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

  // Only the batched kernels number their rows within a matrix or an image.
  Shape shape = b.wrap(epilogue.source).getShape();
  bool isTransposed = call.kernel->transposesTiles;
  size_t batchAxes = isTransposed         ? 1
                     : call.batch.empty() ? 0
                                          : shape.size() - 2;
  ArrayRef<Dim> leading = ArrayRef(shape).take_front(batchAxes);
  ArrayRef<Dim> middle = ArrayRef(shape).drop_front(batchAxes).drop_back();
  Dim count = product(b.getContext(), leading), zero = b.dim(0);
  Dim height = product(b.getContext(), middle), width = shape.back();

  Dim batch = take("batch", zero, count - 1);
  Dim row = take("row", zero, height - 1);
  Dim rows = take("rows", zero, height - row);
  Dim column = take("column", zero, width - 1);
  Dim columns = take("columns", zero, width - column);
  Value tile = block.addArgument(
      kernel::getBufferType(
          graph::getTensorType(epilogue.source).getElementType()),
      b.getLoc());
  Dim stride = take("stride", zero, {});
  // Without vectors a tile has all columns, and no room between its rows.
  if (!hasVectors)
    stride = width;
  // Tiles that are all alike get a loop of a constant count. Otherwise, saying
  // that a tile holds whole panels spares the loop its tail.
  using namespace ingot_rt;
  int64_t whole = width.getConstant().value_or(0);
  int64_t part = PartSize(whole, kBlockColumns, kPanelWidth);
  if (&epilogue == &call.scores && call.probes > 0) {
    // The kernel leaves out the keys that are hidden.
  } else if (tileWidth && tileWidth != width) {
    columns = tileWidth;
  } else if (!hasVectors || &epilogue == &call.scores || tileWidth ||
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
    Shape index = delinearize(batch, leading, b.facts);
    index.append(middle.size() == 1 && !call.batch.empty()
                     ? Shape{i}
                     : delinearize(i, middle, b.facts));
    index.push_back(j);
    Value at =
        kernel::createIndex(b, isTransposed ? (j - column) * stride + i - row
                                            : (i - row) * stride + j - column);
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
      loop && &epilogue != &call.scores && hasVectors && !isTransposed)
    prefetchNextTile(b, loop, tile, height, width);
  b.create<dim::YieldOp>();
}

void CallBuilder::build(KernelOp op, Dim multiplications, Dim scratchBytes,
                        function_ref<void(kernel::Arguments &)> addOperands) {
  kernels.allocate(call.epilogue.result);
  Value scratch = kernels.allocateScratch(scratchBytes);
  kernels.buildKernel(multiplications * 2, [&] {
    for (Operation *done : call.operations)
      if (!graph::isView(done))
        kernels.credit(done);
    kernel::Arguments operands(b);
    addOperands(operands);
    operands.add(scratch);
    Value plain = op.takesPlainEpilogue ? buildPlainEpilogue() : Value();
    if (plain)
      operands.add(plain);
    OperationState state(b.getLoc(), op.name, operands.get(), {});
    if (call.softmax)
      state.addRegion();
    state.addRegion();
    MutableArrayRef<Region> regions = b.OpBuilder::create(state)->getRegions();
    if (call.softmax)
      buildEpilogue(regions.front(), call.scores);
    if (!plain)
      buildEpilogue(regions.back(), call.epilogue);
  });
}

Value CallBuilder::getStart(Value buffer, Dim offset) {
  if (offset.is(0))
    return buffer;
  return b.create<kernel::ViewOp>(buffer.getType(), buffer,
                                  kernel::createIndex(b, offset));
}

Value CallBuilder::getMatrix(Value buffer, const StridedMatrices &strides) {
  return kernel::Arguments(b)
      .add(getStart(buffer, strides.offset))
      .add(strides.batchStrides)
      .add({strides.rowStride, strides.columnStride})
      .make<rt::MatrixOp>();
}

void CallBuilder::addMatrices(kernel::Arguments &operands) {
  for (const StridedMatrices &operand : call.operands)
    operands.add(getMatrix(kernels.getBuffer(operand.base), operand));
}

Value CallBuilder::getInput() {
  const StridedMatrices &input = call.operands.front();
  Value start = getStart(kernels.getBuffer(input.base), input.offset);
  if (!isInteger)
    return start;
  Expr zero = call.zero
                  ? kernels.read(call.zero, Shape(lhs.getRank(), b.dim(0)))
                  : b.scalar(DType::I32, 0);
  Expr hasSign = b.scalar(DType::Bool, isSigned(graph::getDType(input.base)));
  return kernel::Arguments(b)
      .add(start)
      .add(zero.getValue())
      .add(hasSign.getValue())
      .make<rt::ActivationsOp>();
}

Value CallBuilder::getWeights(const Twine &layout,
                              function_ref<BlobRef()> pack) {
  return kernels.getWeight(
      weights, b.getStringAttr(layout + " of " + getDepth().str() + " rows"),
      pack);
}

/// The last two spatial axes; a line is an image of one row.
Value CallBuilder::getConvShape() {
  auto op = cast<graph::ConvOp>(call.anchor);
  Shape shape;
  auto addPlane = [&](ArrayRef<Dim> spatial, int64_t fill) {
    spatial = spatial.take_back(2);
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
  return kernel::Arguments(b).add(shape).make<rt::ConvShapeOp>();
}

Value CallBuilder::getConvDepth() {
  auto op = cast<graph::ConvOp>(call.anchor);
  Shape depth = b.dims({1, 1, 1, 1, 1, 0});
  if (op.getStrides().size() == 3)
    depth = {lhs.getSize(1),
             result.getSize(1),
             rhs.getSize(0),
             b.dim(op.getStrides()[0]),
             b.dim(op.getDilations()[0]),
             op.getBefore()[0]};
  return kernel::Arguments(b).add(depth).make<rt::ConvDepthOp>();
}
