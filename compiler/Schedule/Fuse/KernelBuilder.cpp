//===- KernelBuilder.cpp - Loads, stores and fused elements ---------------===//

#include "compiler/Schedule/Fuse/KernelBuilder.h"

#include "codegen/NodeNames.h"
#include "compiler/Builder/Indexing.h"
#include "compiler/Builder/ScalarCloner.h"
#include "compiler/Schedule/Loops/Loops.h"
#include "compiler/Select/PackedWeights.h"
#include "runtime_support/kernels/common/layout.h"

using namespace ingot;

static MemRefType getBufferType(Value tensor) {
  return kernel::getBufferType(graph::getTensorType(tensor).getElementType());
}

void KernelBuilder::buildKernel(Dim flops, function_ref<void()> body) {
  elements.clear();
  credited.clear();
  auto kernel = b.create<kernel::InlineOp>(b.dim(0));
  {
    OpBuilder::InsertionGuard guard(b);
    Facts::Scope scope(b.facts);
    b.setInsertionPointToEnd(&kernel.getRegion().emplaceBlock());
    body();
  }
  kernel.setFlopsAttr(
      flops && !flops.overflows() ? flops : estimateWork(*kernel.getBody()));
  SmallVector<Location> nodes =
      llvm::map_to_vector(credited, [](Operation *op) { return op->getLoc(); });
  kernel->setLoc(nodes.empty() ? b.getLoc() : b.getFusedLoc(nodes));
  elements.clear();
}

Value KernelBuilder::allocate(Value tensor) {
  Value buffer;
  if (Value donor = plan.getDonor(tensor)) {
    buffer = getBuffer(donor);
    setBuffer(tensor, buffer);
    return buffer;
  }
  if (graph::OutputOp home = plan.getHome(tensor))
    buffer = getPort(rt::Function::Output, home.getIndex(), tensor);
  else
    buffer = b.create<kernel::AllocOp>(
        getBufferType(tensor),
        b.wrap(tensor).getCount() * getByteWidth(graph::getDType(tensor)));
  buffer.getDefiningOp()->setAttr(
      kernel::nameHint, b.getStringAttr(nameAfterResult(tensor.getLoc())));
  setBuffer(tensor, buffer);
  return buffer;
}

void KernelBuilder::allocateRow(Value tensor, unsigned rowRank) {
  Dim count = product(b.getContext(),
                      ArrayRef(b.wrap(tensor).getShape()).drop_front(rowRank));
  storage[tensor] = {b.create<memref::AllocaOp>(getBufferType(tensor),
                                                kernel::createIndex(b, count)),
                     rowRank};
}

Value KernelBuilder::allocateScratch(Dim bytes) {
  if (rt::targetHas(entry.getParentOp(), rt::Capability::Threads))
    bytes =
        b.facts.simplify(bytes) * Dim::get(getThreadsSymbol(b.getContext()));
  return b.create<kernel::AllocOp>(kernel::getBufferType(b.getI8Type()), bytes);
}

Value KernelBuilder::getPort(rt::Function accessor, uint64_t index,
                             Value tensor) {
  Value bytes = kernel::Arguments(b)
                    .add(static_cast<int64_t>(index))
                    .call(accessor)
                    .getResult();
  auto view = b.create<kernel::ViewOp>(getBufferType(tensor), bytes,
                                       kernel::createIndex(b, b.dim(0)));
  view->setAttr(kernel::nameHint,
                b.getStringAttr(nameAfterResult(tensor.getLoc())));
  return view;
}

Value KernelBuilder::getWeight(graph::ConstantOp constant, StringRef form,
                               function_ref<BlobRef()> make) {
  Value &weight = weights[{constant->getAttrDictionary(), form}];
  if (weight)
    return weight;
  auto *dialect = b.getContext()->getLoadedDialect<graph::GraphDialect>();
  auto large = dyn_cast<StringAttr>(constant.getValue());
  std::string name = large ? large.str()
                           : dialect->smallNames.lookup(llvm::toStringRef(
                                 constant.getBlob()->read().data));
  if (name.empty())
    name = nameAfterResult(constant.getLoc());
  BlobRef blob = make();
  int64_t bytes = blob->getSize();
  StringAttr unique =
      dialect->addBlob(name + " (" + form.str() + ")", std::move(blob));

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&entry);
  weight = b.create<kernel::WeightOp>(::getBufferType(constant), unique,
                                      /*offset=*/0, bytes);
  return weight;
}

Value KernelBuilder::getPanels(graph::ConstantOp matrix) {
  Dim rows = product(b.getContext(), graph::getShape(matrix).drop_back());
  return getWeight(matrix, b.getStringAttr("panels of " + rows.str() + " rows"),
                   [&] { return packFloats(matrix); });
}

Value KernelBuilder::getBuffer(Value tensor) {
  if (auto found = storage.find(tensor); found != storage.end())
    return found->second.buffer;
  if (auto constant = tensor.getDefiningOp<graph::ConstantOp>())
    return getWeight(constant, "dense", [&] { return constant.getBlob(); });
  return getBuffer(cast<graph::ReshapeOp>(tensor.getDefiningOp()).getInput());
}

Dim KernelBuilder::getOffset(Value tensor, Index index) {
  Shape shape = b.wrap(tensor).getShape();
  unsigned rowRank = storage.lookup(tensor).rowRank;
  return b.facts.simplify(linearize(b.getContext(), index.drop_front(rowRank),
                                    ArrayRef(shape).drop_front(rowRank)));
}

std::optional<std::pair<Value, Dim>> KernelBuilder::locate(Value tensor,
                                                           Index index) {
  Operation *op = tensor.getDefiningOp();
  if (b.getSplat(tensor) || op->hasAttr(inPanelsAttribute))
    return std::nullopt;
  if (storage.contains(tensor) || isa<graph::ConstantOp>(op))
    return std::pair(getBuffer(tensor), getOffset(tensor, index));
  if (!graph::isView(op))
    return std::nullopt;
  return locate(op->getOperand(0), getViewedIndex(b, op, index));
}

Expr KernelBuilder::remember(Value tensor, Index index,
                             function_ref<Expr()> build) {
  std::pair<Value, Attribute> key = {tensor,
                                     getDimArray(b.getContext(), index)};
  if (Value known = elements.lookup(key))
    for (Block *block = b.getBlock(); block;
         block = block->getParentOp()->getBlock())
      if (block == known.getParentBlock())
        return b.wrap(known);
  Expr value = build();
  elements[key] = value;
  return value;
}

Expr KernelBuilder::readPanels(graph::ConstantOp matrix, Index index) {
  constexpr int64_t width = ingot_rt::kPanelWidth;
  Dim row = floorDiv(index[1], width) * graph::getShape(matrix)[0] + index[0];
  return b.wrap(b.create<memref::LoadOp>(
      getPanels(matrix),
      kernel::createIndex(
          b, b.facts.simplify(row * width + mod(index[1], width)))));
}

Expr KernelBuilder::read(Value tensor, Index index) {
  auto load = [&] {
    if (auto matrix = tensor.getDefiningOp<graph::ConstantOp>();
        matrix && matrix->hasAttr(inPanelsAttribute))
      return readPanels(matrix, index);
    return b.wrap(b.create<memref::LoadOp>(
        getBuffer(tensor), kernel::createIndex(b, getOffset(tensor, index))));
  };
  if (!graph::isTensor(tensor))
    return load();
  if (std::optional<Number> splat = b.getSplat(tensor))
    return b.scalar(*splat);
  return remember(tensor, index, [&] {
    if (storage.contains(tensor) || tensor.getDefiningOp<graph::ConstantOp>())
      return load();
    return compute(tensor, index);
  });
}

Expr KernelBuilder::compute(Value tensor, Index index) {
  Operation *op = tensor.getDefiningOp();
  Expr value = buildElement(b, op, index, [&](Value operand, Index inner) {
    return read(operand, inner);
  });
  if (!isa<graph::BroadcastOp, graph::ReshapeOp>(op))
    credit(op);
  return value;
}

Expr KernelBuilder::computeUnstored(Value tensor, Index index) {
  if (!hasElements(tensor.getDefiningOp())) {
    // The builder folds a constant's element at a known index.
    Expr element = b.read(b.wrap(tensor), index);
    if (b.getNumber(element))
      return element;
    element.getValue().getDefiningOp()->erase();
    return read(tensor, index);
  }
  return remember(tensor, index, [&] {
    return buildElement(b, tensor.getDefiningOp(), index,
                        [&](Value operand, Index inner) {
                          return computeUnstored(operand, inner);
                        });
  });
}

void KernelBuilder::write(Value tensor, Index index, Expr value) {
  b.create<memref::StoreOp>(value, storage.at(tensor).buffer,
                            kernel::createIndex(b, getOffset(tensor, index)));
}

Expr KernelBuilder::computeEpilogue(const Epilogue &epilogue, Expr source,
                                    Index index) {
  DenseMap<Value, Expr> inside = {{epilogue.source, source}};
  Shape position(index);
  for (Operation *op : epilogue.operations) {
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      Expr known = inside.lookup(operand);
      return known ? known : read(operand, position);
    });
    if (auto function = dyn_cast<graph::ElementwiseOp>(op)) {
      inside[function] = applyLike(b, function, operands);
    } else {
      inside[op->getResult(0)] = operands.front();
      position = moveIndex(b, op, position);
    }
  }
  return inside.lookup(epilogue.result);
}
