//===- FusionPlan.h - Which tensors are stored, and by whom -----*- C++ -*-===//
//
// A tensor is either stored, or computed element by element wherever it is
// read. A view is stored only for a kernel that needs it dense. Other work is
// computed in its reader when that does not repeat it. Stored tensors that
// follow each other row by row, as the steps of a normalisation do, then share
// one kernel.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_SCHEDULE_FUSE_FUSIONPLAN_H
#define INGOT_COMPILER_SCHEDULE_FUSE_FUSIONPLAN_H

#include "compiler/Schedule/Fuse/AssignGroup.h"
#include "compiler/Select/TunedCall.h"

namespace ingot {

/// Stored tensors that one kernel computes, in order. They agree in their first
/// `rowRank` axes, and each reads only the current row of the others.
struct RowGroup {
  SmallVector<Value> tensors;
  unsigned rowRank = 0;
};

class FusionPlan {
public:
  FusionPlan(GraphBuilder &b, Block &entry, bool tuned);

  /// The operations at the level of whole tensors, outer before inner.
  ArrayRef<Operation *> getOperations() const { return operations; }

  /// What runs in the place of `op`, if anything.
  const TunedCall *getTunedCall(Operation *op) const {
    return callAt.lookup(op);
  }
  const RowGroup *getRowGroup(Operation *op) const;
  const AssignGroup &getAssignGroup(graph::AssignOp op) const {
    return *assignGroupOf.at(op);
  }

  /// For a snapshot: whether it needs a copy of its cell.
  bool isStored(Value tensor) const { return stored.contains(tensor); }
  /// Whether only its own kernel reads it, so that one row is room enough.
  bool isRowLocal(Value tensor) const { return rowLocal.contains(tensor); }
  /// The tensor that it overwrites as it is computed, or null.
  Value getDonor(Value tensor) const { return donors.lookup(tensor); }
  /// The output in whose memory the tensor is computed, or null.
  graph::OutputOp getHome(Value tensor) const { return homes.lookup(tensor); }
  bool needsCopy(graph::OutputOp output) const {
    return copied.contains(output);
  }
  /// False for what follows from constants and sizes by generated code alone.
  bool dependsOnData(Value tensor) const { return data.contains(tensor); }

private:
  /// One way in which a kernel comes to read a tensor.
  struct Access {
    /// Where the kernel stands.
    Operation *root = nullptr;
    /// Identifies the mapping from the kernel's index to the tensor's. 0 is the
    /// identity.
    size_t path = 0;
    /// How many leading indices are the kernel's own.
    unsigned rows = 0;
    unsigned depth = 0;
    /// An element may be read more than once.
    bool repeats = false;
    /// The reader needs a pointer.
    bool needsMemory = false;
  };

  void collect(Block &block);
  void classify(Operation *op);
  void placeOutput(graph::OutputOp output);
  void decide(Operation *op);
  void decideCall(const TunedCall &call, Operation *root);
  bool shouldStore(Operation *op, ArrayRef<Access> readers) const;
  bool isOverwrittenWhileRead(graph::SnapshotOp snapshot) const;
  void addAccess(Value tensor, const Access &access);
  void addReads(Operation *op, const Access &access);
  void addMemoryAccess(Value tensor, Operation *root);
  void groupRows();
  void closeGroup(RowGroup &group);
  void shareBuffers();
  bool canOverwrite(Value donor, Operation *root,
                    const DenseMap<Operation *, Operation *> &kernelOf) const;

  GraphBuilder &b;
  std::vector<Operation *> operations;
  std::vector<TunedCall> calls;
  DenseMap<Operation *, const TunedCall *> callAt;
  DenseSet<Operation *> inCalls;
  DenseMap<Operation *, RowGroup> groups;
  std::vector<AssignGroup> assignGroups;
  DenseMap<Operation *, const AssignGroup *> assignGroupOf;
  DenseMap<Value, SmallVector<Access, 1>> accesses;
  DenseMap<Value, graph::OutputOp> homes;
  DenseMap<Value, Value> donors;
  DenseSet<Operation *> copied;
  DenseSet<Value> stored, rowLocal, data;
  /// Tensors that cost less to compute again than to load, with the number of
  /// operations that takes.
  DenseMap<Value, unsigned> cheap;
  /// Those of them whose elements are formulas in the index.
  DenseSet<Value> formulas;
};

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_FUSE_FUSIONPLAN_H
