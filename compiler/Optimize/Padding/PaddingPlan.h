//===- PaddingPlan.h - Which tensors need not all tokens --------*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_PADDING_PADDINGPLAN_H
#define INGOT_COMPILER_OPTIMIZE_PADDING_PADDINGPLAN_H

#include "compiler/Optimize/Padding/TokenAxes.h"

namespace ingot {

/// A tensor is sparse if nothing depends on its elements at dropped tokens, as
/// long as those are finite. Which tokens are dropped is decided while running:
/// none that a `Demand` asks for, nor any that attention lets a kept one see.
class PaddingPlan {
public:
  /// A place where a whole tensor is made from a sparse one.
  struct Demand {
    /// Takes a few positions, or else null.
    graph::SliceOp slice;
    /// Early. The tokens count where it is not 0, or if `isInverted`, is 0.
    Value mask;
    bool isInverted = false;
    TokenLayout layout;
  };

  PaddingPlan(const TokenAxes &axes, Block &entry);

  /// Whether an input's elements can spare most products some tokens.
  bool skipsPadding() const {
    return packedProducts > wholeProducts && hasMask;
  }
  /// Whether `op` is to work on the kept tokens alone, all in one row.
  bool isPacked(Operation *op) const { return packed.contains(op); }
  /// Whether it is to work on pairs of them, a row of the batch at a time.
  bool isByRow(Operation *op) const { return byRow.contains(op); }
  /// Whether it can be built on packed operands.
  bool canPack(Operation *op) const;
  /// Whether it is a step from scores to a softmax over tokens.
  bool isMaskingStep(Operation *op) const;

  const TokenAxes &axes;
  SmallVector<Demand> demands;
  /// Those over tokens that may hide some.
  SmallVector<graph::SoftmaxOp> softmaxes;
  /// The early values that all of these read.
  llvm::SetVector<Value> masks;
  /// Whether an input's elements decide some mask.
  bool hasMask = false;
  /// What makes the last product need all tokens, or null.
  Operation *obstacle = nullptr;

private:
  void visit(Operation *op);
  bool visitSoftmax(graph::SoftmaxOp op);
  bool visitMasking(Operation *op);
  bool vanishes(Value tensor, bool keepsLastAxis) const;
  bool isTokenwise(Value tensor) const;
  void addDemand(Value mask, bool isInverted, const TokenLayout &layout);
  /// The steps from the scores to `tensor`, and the early values among them.
  void findMasking(Value tensor, DenseSet<Operation *> &steps,
                   llvm::SetVector<Value> &values) const;
  bool hidesKeys(graph::SoftmaxOp op) const;

  /// For each tensor that is needed whole, the operation to blame.
  DenseMap<Value, Operation *> whole;
  DenseSet<Operation *> packed, byRow, staysDense;
  int64_t packedProducts = 0, wholeProducts = 0;
};

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_PADDING_PADDINGPLAN_H
