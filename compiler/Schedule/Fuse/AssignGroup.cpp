//===- AssignGroup.cpp - Assignments that share a kernel ------------------===//

#include "compiler/Schedule/Fuse/AssignGroup.h"

using namespace ingot;
using namespace ingot::graph;

static auto dropOnes(Value tensor) {
  return llvm::filter_to_vector(getShape(tensor),
                                [](Dim size) { return !size.is(1); });
}

Value ingot::getAssignedSource(AssignOp assign) {
  auto reshape = assign.getValue().getDefiningOp<ReshapeOp>();
  if (reshape && dropOnes(reshape.getInput()) == dropOnes(reshape))
    return reshape.getInput();
  return assign.getValue();
}

static bool fits(AssignOp assign, const AssignGroup &group) {
  // Each value is held in a register until all are computed.
  constexpr size_t mostAssignments = 8;
  return !group.empty() && group.size() < mostAssignments &&
         llvm::all_of(
             group,
             [&](AssignOp member) {
               return member.getCell() != assign.getCell() &&
                      getShape(getAssignedSource(member)) ==
                          getShape(getAssignedSource(assign));
             });
}

std::vector<AssignGroup>
ingot::groupAssignments(ArrayRef<Operation *> operations) {
  std::vector<AssignGroup> groups(1);
  for (Operation *op : operations) {
    auto assign = dyn_cast<AssignOp>(op);
    bool closes = assign ? !fits(assign, groups.back())
                         : !isMemoryEffectFree(op) ||
                               isa<dim::ForOp, scf::IfOp>(op) ||
                               op->hasTrait<OpTrait::IsTerminator>();
    if (closes && !groups.back().empty())
      groups.emplace_back();
    if (assign)
      groups.back().push_back(assign);
  }
  if (groups.back().empty())
    groups.pop_back();
  return groups;
}
