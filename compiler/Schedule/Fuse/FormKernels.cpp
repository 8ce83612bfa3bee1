//===- FormKernels.cpp - From tensors to buffers and kernels --------------===//

#include "codegen/NodeNames.h"
#include "compiler/Builder/Indexing.h"
#include "compiler/Builder/ScalarCloner.h"
#include "compiler/Schedule/Fuse/KernelBuilder.h"
#include "compiler/Schedule/Passes.h"
#include "compiler/Select/CallBuilder.h"
#include "dialects/Runtime/Runtime.h"
#include "llvm/ADT/TypeSwitch.h"

namespace ingot {
#define GEN_PASS_DEF_FORMKERNELS
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using Index = GraphBuilder::Index;

namespace {

/// Builds, before each operation of the graph, what is to run in its place.
class KernelFormer {
public:
  KernelFormer(Block &entry, bool tuned)
      : entry(entry), b(entry), plan(b, entry, tuned), kernels(b, plan, entry) {
    b.refusesImpossible = false;
  }

  void run();

private:
  void form(Operation *op);
  void form(const RowGroup &group);
  void form(graph::InputOp op);
  void form(graph::OutputOp op);
  void form(graph::ReadOp op);
  void form(graph::UpdateOp op);
  void form(graph::CallOp op);
  void form(graph::CellOp op) { kernels.allocate(op); }
  void form(graph::StateOp op) {
    kernels.setBuffer(op,
                      kernels.getPort(rt::Function::State, op.getIndex(), op));
  }
  void form(graph::AssignOp op);
  void form(graph::SnapshotOp op);

  void copy(Value source, Value target);

  Block &entry;
  GraphBuilder b;
  FusionPlan plan;
  KernelBuilder kernels;
};

} // namespace

void KernelFormer::copy(Value source, Value target) {
  auto copyElement = [&](Index index) {
    kernels.write(target, index, kernels.read(source, index));
  };
  b.forEach(b.wrap(source).getShape(), copyElement, dim::LoopKind::Parallel);
}

void KernelFormer::form(const RowGroup &group) {
  for (Value tensor : group.tensors) {
    LocationScope location(b, tensor.getLoc());
    if (!plan.isRowLocal(tensor))
      kernels.allocate(tensor);
  }
  auto buildRow = [&](Index row) {
    for (Value tensor : group.tensors) {
      if (plan.isRowLocal(tensor))
        kernels.allocateRow(tensor, group.rowRank);
      auto buildElement = [&](Index rest) {
        Shape index(row);
        index.append(rest.begin(), rest.end());
        kernels.write(tensor, index, kernels.compute(tensor, index));
      };
      b.forEach(ArrayRef(b.wrap(tensor).getShape()).drop_front(group.rowRank),
                buildElement, dim::LoopKind::Parallel);
    }
  };
  Shape shape = b.wrap(group.tensors.back()).getShape();
  kernels.buildKernel({}, [&] {
    b.forEach(ArrayRef(shape).take_front(group.rowRank), buildRow,
              dim::LoopKind::Parallel);
  });
}

void KernelFormer::form(graph::InputOp op) {
  if (graph::getDType(op) == DType::String) {
    Value numbers = kernels.allocate(op);
    kernel::Arguments arguments(b);
    arguments.add(static_cast<int64_t>(op.getIndex()));
    arguments.add(b.wrap(op).getCount()).add(numbers);
    arguments.call(rt::Function::ReadStrings);
    kernel::createExitOnFailure(b);
    return;
  }
  kernels.setBuffer(op,
                    kernels.getPort(rt::Function::Input, op.getIndex(), op));
}

void KernelFormer::form(graph::OutputOp op) {
  Value tensor = op.getValue();
  Shape shape = b.wrap(tensor).getShape();
  auto index = static_cast<int64_t>(op.getIndex());
  kernel::Arguments(b).add(index).add(shape).call(
      op.getAsValue() ? rt::Function::BoundOutputShape
                      : rt::Function::SetOutputShape);

  if (op.isWrittenByRuntime()) {
    kernel::Arguments arguments(b);
    arguments.add(index).add(kernels.getBuffer(tensor)).add(shape);
    arguments.call(op.holdsStrings() ? rt::Function::WriteStrings
                                     : rt::Function::WriteOutput);
  } else if (plan.needsCopy(op)) {
    auto target = b.create<graph::CellOp>(
        graph::CellType::get(b.getContext(), op.getValue().getType()));
    kernels.setBuffer(target,
                      kernels.getPort(rt::Function::Output, index, tensor));
    kernels.buildKernel({}, [&] { copy(tensor, target); });
  }
}

void KernelFormer::form(graph::ReadOp op) {
  Value source = op.getSource();
  op.replaceAllUsesWith((graph::isTensor(source) && !plan.dependsOnData(source)
                             ? kernels.computeUnstored(source, op.getIndices())
                             : kernels.read(source, op.getIndices()))
                            .getValue());
}

void KernelFormer::form(graph::UpdateOp op) {
  for (auto [result, cell] :
       llvm::zip(op.getResults(), op.getBody()->getArguments()))
    kernels.setBuffer(cell, kernels.allocate(result));
  auto read = [&](Value source, Index index) {
    return kernels.read(source, index);
  };
  auto write = [&](Value cell, Index index, Expr value) {
    kernels.write(cell, index, value);
  };
  kernels.buildKernel({}, [&] {
    for (auto [init, result] : llvm::zip(op.getInits(), op.getResults()))
      if (!op.getOverwrites())
        copy(init, result);
    ScalarCloner(b, read, write).clone(*op.getBody());
    kernels.credit(op);
  });
}

void KernelFormer::form(graph::CallOp op) {
  const rt::FunctionInfo &info = rt::getInfo(op.getCallee());
  SmallVector<Value> given(op.getInputs());
  if (info.has(rt::CanSpareScratch) &&
      !rt::targetHas(op, rt::Capability::Room)) {
    given.back() = b.scalar(b.dim(0));
    // Any buffer of its type stands in for the table that will not be read.
    Value &table = given.end()[-2];
    table = *llvm::find_if(given, [&](Value input) {
      return graph::isTensor(input) &&
             graph::getDType(input) == graph::getDType(table);
    });
  }
  auto inputs = llvm::map_to_vector(given, [&](Value input) {
    return isa<graph::TensorType, graph::CellType>(input.getType())
               ? kernels.getBuffer(input)
               : input;
  });
  Value returned;
  for (Value result : op.getResults()) {
    if (graph::isTensor(result))
      inputs.push_back(kernels.allocate(result));
    else
      returned = result;
  }
  if (info.has(rt::HasScratch))
    inputs.push_back(kernels.allocateScratch(b.bind(b.wrap(given.back()))));
  StringAttr text = info.takes(rt::Kind::Node)
                        ? b.getStringAttr(describeNodes(op.getLoc()))
                        : op.getTextAttr();
  auto call = b.create<kernel::CallOp>(returned ? returned.getType() : Type(),
                                       op.getCallee(), text, inputs,
                                       /*callbacksCount=*/0);
  if (returned)
    returned.replaceAllUsesWith(call.getResult());
  if (!info.has(rt::Pure))
    kernel::createExitOnFailure(b);
}

void KernelFormer::form(graph::AssignOp op) {
  AssignGroup group = plan.getAssignGroup(op);
  if (op != group.back())
    return;
  Shape shape = b.wrap(getAssignedSource(op)).getShape();
  auto assignElements = [&](Index index) {
    auto values = llvm::map_to_vector(group, [&](graph::AssignOp assign) {
      return kernels.read(getAssignedSource(assign), index);
    });
    for (auto [assign, value] : llvm::zip(group, values)) {
      Shape target =
          reshapeIndex(index, shape, b.wrap(assign.getValue()).getShape(),
                       b.getContext(), b.facts);
      for (auto [position, start] : llvm::zip(target, assign.getStarts()))
        position = position + start;
      kernels.write(assign.getCell(), target, value);
    }
  };
  kernels.buildKernel(
      {}, [&] { b.forEach(shape, assignElements, dim::LoopKind::Parallel); });
}

void KernelFormer::form(graph::SnapshotOp op) {
  if (!plan.isStored(op))
    return kernels.setBuffer(op, kernels.getBuffer(op.getCell()));
  kernels.allocate(op);
  kernels.buildKernel({}, [&] { copy(op.getCell(), op); });
}

void KernelFormer::form(Operation *op) {
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  if (const TunedCall *call = plan.getTunedCall(op)) {
    b.setLoc(call->anchor->getLoc());
    CallBuilder builder(kernels, *call);
    return call->kernel->build(builder);
  }
  if (const RowGroup *group = plan.getRowGroup(op))
    return form(*group);
  TypeSwitch<Operation *>(op)
      .Case<graph::AssignOp, graph::CallOp, graph::CellOp, graph::InputOp,
            graph::OutputOp, graph::ReadOp, graph::SnapshotOp, graph::StateOp,
            graph::UpdateOp>([&](auto typed) { form(typed); });
}

/// Whether `op` is of the graph dialect, and not of its scalar arithmetic.
static bool isReplaced(Operation *op) {
  return isa<graph::GraphDialect>(op->getDialect()) &&
         (!isa<graph::ElementwiseOp, graph::ScalarOp>(op) ||
          graph::isTensor(op->getResult(0)));
}

void KernelFormer::run() {
  b.setInsertionPointToStart(&entry);
  Value count = kernel::Arguments(b).call(rt::Function::Threads).getResult();
  learnFrom(b.create<dim::BindOp>(count, getThreadsSymbol(b.getContext()),
                                  b.dim(1), Dim()),
            b.facts);

  walkWithFacts(entry, b.facts, [&](Operation *op) {
    form(op);
    // The entry's own facts are known already.
    return !isReplaced(op) && !isa<dim::ParameterOp>(op);
  });

  SmallVector<Operation *> replaced;
  entry.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isReplaced(op))
      return WalkResult::advance();
    replaced.push_back(op);
    return WalkResult::skip();
  });
  for (Operation *op : llvm::reverse(replaced))
    op->erase();
}

namespace {

struct FormKernelsPass : ingot::impl::FormKernelsBase<FormKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (Block *entry = kernel::getEntry(getOperation()))
      KernelFormer(*entry, tuned).run();
  }
};

} // namespace
