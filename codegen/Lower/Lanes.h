//===- Lanes.h - What differs between the lanes of a loop -------*- C++ -*-===//

#ifndef INGOT_CODEGEN_LOWER_LANES_H
#define INGOT_CODEGEN_LOWER_LANES_H

#include "dialects/Kernel/KernelOps.h"

namespace ingot {

/// The runtime's vectors have a power of two of lanes, up to this many.
constexpr int64_t mostLanes = 16;
/// And its bundles up to this many.
constexpr int64_t mostBundleLanes = 32;

/// On a buffer that has room for whole vectors, and on a store whose spare
/// lanes may be written too. A load soon after a masked store would wait for
/// it.
constexpr StringLiteral paddedAttribute = "kernel.padded";

/// Finds the values that vary with the index of a loop, and whether vectors can
/// hold them all.
class Lanes {
public:
  explicit Lanes(dim::ForOp loop);

  bool canVectorize() const { return legal; }
  bool varies(Value value) const { return varying.contains(value); }
  /// How many loads and stores are neither contiguous nor the same in all
  /// lanes.
  unsigned getStridedCount() const { return strided; }
  /// Whether the loop waits on a long chain of operations, and bundles of
  /// vectors can do all that it does.
  bool wantsBundles() const { return bundles; }

private:
  void visit(Block &block);
  bool visit(Operation &op);
  bool visitAccess(Operation &op);
  bool visitLoop(dim::ForOp inner);
  bool mark(Value value);
  bool suitsBundles(dim::ForOp loop) const;

  Symbol index;
  DenseSet<Value> varying;
  unsigned strided = 0;
  bool legal = true;
  bool bundles = false;
  /// Whether any lanes have 64 bits.
  bool wide = false;
};

/// Empty unless the turns of `loop` should run side by side in vectors, given
/// that those of no loop around it do.
std::optional<Lanes> chooseLanes(dim::ForOp loop);

/// Whether 32-bit lanes serve for all uses of an int64.
bool isOnlyTruncated(Value value);

/// How a reduction loop combines its carried value `number`, if it is in a form
/// that lanes can do side by side.
std::optional<vector::CombiningKind> getCombiningKind(dim::ForOp loop,
                                                      unsigned number);

} // namespace ingot

#endif // INGOT_CODEGEN_LOWER_LANES_H
