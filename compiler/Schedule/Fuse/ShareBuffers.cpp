//===- ShareBuffers.cpp - Computing a tensor in the place of another ------===//

#include "compiler/Builder/Element.h"
#include "compiler/Schedule/Fuse/FusionPlan.h"

using namespace ingot;
using namespace ingot::graph;

/// Whether the kernel that stands at `root` is the last to read `donor`, and is
/// done with each element when it writes its own.
bool FusionPlan::canOverwrite(
    Value donor, Operation *root,
    const DenseMap<Operation *, Operation *> &kernelOf) const {
  Value result = root->getResult(0);
  Operation *producer = donor.getDefiningOp();
  bool isTakenByCall = root->hasAttr(overwritesAttribute);
  if (rowLocal.contains(donor) || homes.contains(donor) ||
      !(hasElements(producer) || isa<CallOp>(producer)) ||
      donor.getParentBlock() != root->getBlock() ||
      kernelOf.lookup(producer) == root ||
      (isTakenByCall ? donor != root->getOperand(0)
                     : donor.getType() != result.getType()))
    return false;

  const TunedCall *call = getTunedCall(root);
  auto isOwnElement = [&](const Access &access) {
    if (!call)
      return access.path == 0;
    // After a view, an operation of the epilogue may be at another position.
    for (Operation *op : llvm::reverse(call->epilogue.operations))
      if (isView(op) || access.path == size_t{llvm::hash_value(op)})
        return !isView(op);
    return false;
  };
  return llvm::all_of(accesses.lookup(donor), [&](const Access &access) {
    if (access.root == root)
      return isTakenByCall ||
             (!access.needsMemory && !access.repeats && isOwnElement(access));
    Operation *kernel = kernelOf.lookup(access.root);
    if (kernel == root)
      return access.rows >= getRowGroup(root)->rowRank;
    kernel = root->getBlock()->findAncestorOpInBlock(kernel ? *kernel
                                                            : *access.root);
    return kernel && kernel->isBeforeInBlock(root);
  });
}

void FusionPlan::shareBuffers() {
  DenseMap<Operation *, Operation *> kernelOf;
  for (const auto &[last, group] : groups)
    for (Value tensor : group.tensors)
      kernelOf[tensor.getDefiningOp()] = last;

  // In the graph's order, so that the choice among donors is repeatable.
  for (Operation *op : operations) {
    if (op->getNumResults() != 1 ||
        !(stored.contains(op->getResult(0)) || isa<CallOp>(op)))
      continue;
    Value donor = op->getResult(0);
    for (const Access &access : accesses.lookup(donor)) {
      Operation *root = access.root;
      if ((callAt.contains(root) || groups.contains(root) ||
           root->hasAttr(overwritesAttribute)) &&
          !homes.contains(root->getResult(0)) &&
          canOverwrite(donor, root, kernelOf))
        donors.try_emplace(root->getResult(0), donor);
    }
  }
}
