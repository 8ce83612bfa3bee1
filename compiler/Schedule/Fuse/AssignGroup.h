//===- AssignGroup.h - Assignments that share a kernel ----------*- C++ -*-===//

#ifndef INGOT_COMPILER_SCHEDULE_FUSE_ASSIGNGROUP_H
#define INGOT_COMPILER_SCHEDULE_FUSE_ASSIGNGROUP_H

#include "dialects/Graph/GraphOps.h"

namespace ingot {

/// Assignments to different cells of tensors that have one shape, such as the
/// states and the outputs of a loop's turn. One kernel, in the place of the
/// last, computes an element of each and then writes them all. So they share
/// work, and each may read the old element of another's cell.
using AssignGroup = SmallVector<graph::AssignOp, 2>;

/// Puts every assignment among `operations`, which are in order, in one group.
std::vector<AssignGroup> groupAssignments(ArrayRef<Operation *> operations);

/// The assigned tensor, before any reshape that only adds or drops axes of
/// size 1.
Value getAssignedSource(graph::AssignOp assign);

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_FUSE_ASSIGNGROUP_H
