//===- KernelOps.h - The kernel dialect -------------------------*- C++ -*-===//

#ifndef INGOT_DIALECTS_KERNEL_KERNELOPS_H
#define INGOT_DIALECTS_KERNEL_KERNELOPS_H

#include "dialects/Dim/DimOps.h"
#include "dialects/Runtime/Functions.h"
#include "dialects/Runtime/Runtime.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

#include "dialects/Kernel/KernelDialect.h.inc"

#define GET_OP_CLASSES
#include "dialects/Kernel/KernelOps.h.inc"

namespace ingot::kernel {

/// The function that launches the kernels, and the one that checks the
/// dimensions and gives the sizes.
constexpr StringLiteral runName = "main";
constexpr StringLiteral planName = "plan";

/// A string on an operation or a function's argument that suggests a name for
/// the value, or for the index of a loop.
constexpr StringLiteral nameHint = "kernel.name";

/// On a function's buffer that it never writes.
constexpr StringLiteral readOnly = "kernel.read_only";

/// Buffers and weights start on a cache line, which also suits any vector.
constexpr int64_t alignment = 64;

/// The most that is set aside for one tensor whose size depends on values.
constexpr int64_t mostReservedBytes = int64_t{1} << 30;

/// The body of the function that launches the kernels. Null if there is none.
Block *getEntry(ModuleOp module);

/// The size of the block that holds all weights.
int64_t getWeightBytes(ModuleOp module);

MemRefType getBufferType(Type element);

/// `dim.value` as an index.
Value createIndex(ImplicitLocOpBuilder &b, Dim formula, bool checked = false);

/// The formula of a value made by `dim.value`, or null.
Dim getFormula(Value value);

/// Whether `op` calls `function`.
bool isCallOf(Operation *op, rt::Function function);

/// The buffers that code under `op` may write, and those that they are views
/// of.
DenseSet<Value> findWritten(Operation *op);

/// Collects the operands of a call, a tuned kernel or a structure.
class Arguments {
public:
  explicit Arguments(ImplicitLocOpBuilder &b) : b(b) {}

  Arguments &add(Value value) {
    values.push_back(value);
    return *this;
  }
  Arguments &add(Dim size) { return add(createIndex(b, size)); }
  Arguments &add(int64_t size) { return add(Dim::get(b.getContext(), size)); }
  Arguments &add(ArrayRef<Dim> sizes);
  ArrayRef<Value> get() const { return values; }

  /// An integer result is an index, and a buffer one of bytes.
  CallOp call(rt::Function callee, StringAttr text = {});
  template <class Op>
  Value make() {
    Type type = decltype(Op().getType())::get(b.getContext());
    return b.create<Op>(TypeRange(type), ValueRange(values));
  }

private:
  ImplicitLocOpBuilder &b;
  SmallVector<Value> values;
};

/// Leaves the enclosing function if the run has failed.
void createExitOnFailure(ImplicitLocOpBuilder &b);

/// Whether running `op` can fail the run, not counting the functions it calls.
bool canFail(Operation *op);

} // namespace ingot::kernel

#endif // INGOT_DIALECTS_KERNEL_KERNELOPS_H
