//===- HoistStateWrites.cpp - Holding a state once ------------------------===//
//
// The next state is computed in the workspace, and copied last so that a run
// that fails changes nothing. Where nothing can fail any more it is copied at
// once, and the workspace holds one of its tensors at a time.
//
//===----------------------------------------------------------------------===//

#include "compiler/Schedule/Memory/Planned.h"
#include "compiler/Schedule/Passes.h"
#include "dialects/ContainsOp.h"
#include "dialects/Dim/Symbols.h"
#include "dialects/Graph/GraphOps.h"
#include "dialects/Kernel/KernelOps.h"

namespace ingot {
#define GEN_PASS_DEF_HOISTSTATEWRITES
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;

static Value getRoot(Value buffer) {
  while (auto view = buffer.getDefiningOp<kernel::ViewOp>())
    buffer = view.getSource();
  return buffer;
}

/// Not counting what the plan has checked before the run.
static bool mayFail(Operation &op, const Planned &planned) {
  if (planned.contains(&op))
    return false;
  return kernel::canFail(&op) || containsOp(op, [&](Operation *nested) {
           if (auto buffer = dyn_cast<kernel::AllocOp>(nested))
             return !planned.covers(buffer.getBytes());
           auto call = dyn_cast<kernel::CallOp>(nested);
           return call && call.getCallee() != rt::Function::WriteState &&
                  !(rt::getInfo(call.getCallee()).traits &
                    (rt::Pure | rt::Query)) &&
                  call.getCallee() != rt::Function::SetOutputShape;
         });
}

/// Moves a write up to the last use of the old tensor, or the making of the
/// new.
static void hoist(kernel::CallOp write, Operation *limit) {
  Value state = getRoot(write.getInputs()[0]),
        next = getRoot(write.getInputs()[2]);
  SmallVector<Operation *> sizes;
  for (Value operand : write.getInputs()) {
    Operation *source = operand.getDefiningOp();
    if (isa<MemRefType>(operand.getType()))
      continue;
    if (!isa<dim::ValueOp, graph::ScalarOp>(source) ||
        !llvm::all_of(getFreeSymbols(source), isParameter))
      return;
    sizes.push_back(source);
  }
  auto isInTheWay = [&](Operation &op) {
    return &op == limit || isa<dim::ParameterOp>(op) ||
           &op == write.getInputs()[0].getDefiningOp() ||
           &op == write.getInputs()[2].getDefiningOp() ||
           containsOp(op, [&](Operation *nested) {
             return llvm::any_of(nested->getOperands(), [&](Value operand) {
               return getRoot(operand) == state || getRoot(operand) == next;
             });
           });
  };
  Operation *after = write->getPrevNode();
  while (after->getPrevNode() && !isInTheWay(*after))
    after = after->getPrevNode();
  write->moveAfter(after);
  for (Operation *size : sizes)
    if (write->isBeforeInBlock(size))
      size->moveBefore(write);
}

namespace {

struct HoistStateWritesPass
    : ingot::impl::HoistStateWritesBase<HoistStateWritesPass> {
  void runOnOperation() override {
    Block *entry = kernel::getEntry(getOperation());
    auto isWrite = [](Operation *op) {
      return op && kernel::isCallOf(op, rt::Function::WriteState);
    };
    if (!entry || llvm::none_of(llvm::make_pointer_range(*entry), isWrite))
      return;
    SmallVector<kernel::CallOp> writes;
    for (kernel::CallOp call : entry->getOps<kernel::CallOp>())
      if (isWrite(call))
        writes.push_back(call);
    Planned planned(*entry);
    Operation *limit = nullptr;
    for (Operation &op : *entry) {
      if (isWrite(&op))
        break;
      if (mayFail(op, planned))
        limit = &op;
    }
    for (kernel::CallOp write : writes)
      hoist(write, limit);
  }
};

} // namespace
