//===- KernelBuilder.h - Loads, stores and fused elements -------*- C++ -*-===//

#ifndef INGOT_COMPILER_SCHEDULE_FUSE_KERNELBUILDER_H
#define INGOT_COMPILER_SCHEDULE_FUSE_KERNELBUILDER_H

#include "compiler/Schedule/Fuse/FusionPlan.h"
#include "dialects/Kernel/KernelOps.h"

namespace ingot {

/// Keeps the buffer of each stored tensor, and builds the code that reads and
/// writes elements.
class KernelBuilder {
public:
  using Index = ArrayRef<Dim>;

  KernelBuilder(GraphBuilder &b, const FusionPlan &plan, Block &entry)
      : b(b), plan(plan), entry(entry) {}

  GraphBuilder &b;

  /// Builds one kernel at the insertion point, with what `body` builds inside.
  /// It runs `flops` operations, or as many as its loops show if that is null.
  void buildKernel(Dim flops, function_ref<void()> body);

  /// Gives a tensor or a cell its buffer: its output's, its donor's or a new
  /// one.
  Value allocate(Value tensor);
  /// Gives a tensor room for what follows its first `rowRank` axes.
  void allocateRow(Value tensor, unsigned rowRank);
  /// A buffer of `bytes` for each thread.
  Value allocateScratch(Dim bytes);
  void setBuffer(Value tensor, Value buffer) { storage[tensor] = {buffer, 0}; }
  /// Of a stored tensor or a constant, or of a reshape of one.
  Value getBuffer(Value tensor);
  /// The model's input or output.
  Value getPort(rt::Function accessor, uint64_t index, Value tensor);
  /// A constant that is made from `constant`, once for each `form`.
  Value getWeight(graph::ConstantOp constant, StringRef form,
                  function_ref<BlobRef()> make);
  /// A float32 constant as `packFloats` lays it out.
  Value getPanels(graph::ConstantOp matrix);

  /// The buffer and the offset of an element that can be loaded as it is.
  std::optional<std::pair<Value, Dim>> locate(Value tensor, Index index);
  /// Loads the element if it is stored, and computes it otherwise.
  Expr read(Value tensor, Index index);
  /// Computes the element from its operation, stored or not.
  Expr compute(Value tensor, Index index);
  /// Computes the element from constants and sizes alone.
  Expr computeUnstored(Value tensor, Index index);
  void write(Value tensor, Index index, Expr value);
  /// What an epilogue makes of the element at `index` in its source.
  Expr computeEpilogue(const Epilogue &epilogue, Expr source, Index index);

  /// Records that the current kernel does the work of `op`.
  void credit(Operation *op) { credited.insert(op); }

private:
  Expr readPanels(graph::ConstantOp matrix, Index index);
  struct Storage {
    Value buffer;
    /// How many leading axes the buffer leaves out.
    unsigned rowRank;
  };

  Dim getOffset(Value tensor, Index index);
  /// Gives the earlier result of `build` for this element, if it is in scope.
  Expr remember(Value tensor, Index index, function_ref<Expr()> build);

  const FusionPlan &plan;
  Block &entry;
  DenseMap<Value, Storage> storage;
  DenseMap<std::pair<Attribute, StringRef>, Value> weights;
  DenseMap<std::pair<Value, Attribute>, Value> elements;
  llvm::SetVector<Operation *> credited;
};

} // namespace ingot

#endif // INGOT_COMPILER_SCHEDULE_FUSE_KERNELBUILDER_H
