//===- CallBuilder.h - What the tuned kernels build alike -------*- C++ -*-===//

#ifndef INGOT_COMPILER_SELECT_CALLBUILDER_H
#define INGOT_COMPILER_SELECT_CALLBUILDER_H

#include "compiler/Schedule/Fuse/KernelBuilder.h"
#include "compiler/Select/PackedWeights.h"
#include "compiler/Select/Suits.h"
#include "dialects/Runtime/RuntimeOps.h"

namespace ingot {

/// An operation of the runtime dialect, as a value to choose among others.
struct KernelOp {
  template <class Op>
  static KernelOp of() {
    return {Op::getOperationName(), Op::takesPlainEpilogue};
  }

  StringRef name;
  bool takesPlainEpilogue;
};

/// Builds the kernel for a tuned call, which stores its epilogue's result.
class CallBuilder {
public:
  CallBuilder(KernelBuilder &kernels, const TunedCall &call);

  /// `addOperands` adds those that come before the scratch.
  void build(KernelOp op, Dim multiplications, Dim scratchBytes,
             function_ref<void(kernel::Arguments &)> addOperands);
  /// The same for a kernel that has weights.
  void build(KernelOp op, Dim scratchBytes,
             function_ref<void(kernel::Arguments &)> addOperands) {
    build(op, result.getCount() * getDepth(), scratchBytes, addOperands);
  }

  /// The one input of a kernel that has weights.
  Value getInput();
  Value getConvShape();
  Value getConvDepth();
  Value getBatch() {
    return kernel::Arguments(b).add(call.batch).make<rt::BatchOp>();
  }
  Value getMatrix(Value buffer, const StridedMatrices &strides);
  void addMatrices(kernel::Arguments &operands);
  Value getWeights(const Twine &layout, function_ref<BlobRef()> pack);
  /// The length of each sum over the weights, and the rows of the result.
  Dim getDepth() const {
    return product(b.getContext(), ArrayRef(rhs.getShape()).drop_back());
  }
  Dim getRowCount() const {
    return product(b.getContext(), ArrayRef(result.getShape()).drop_back());
  }

  KernelBuilder &kernels;
  GraphBuilder &b;
  const TunedCall &call;
  const Expr result, lhs, rhs;
  const bool isInteger, hasVectors;
  graph::ConstantOp weights;
  /// Whether a plain epilogue may have an addend, and end within a panel.
  bool takesAddend = true, takesAnyWidth = false;
  /// The columns of every tile, if they are not those of the usual blocks.
  Dim tileWidth;

private:
  Value getStart(Value buffer, Dim offset);
  void buildEpilogue(Region &callback, const Epilogue &epilogue);
  /// Null unless the epilogue only adds a bias and a residual, and clamps.
  Value buildPlainEpilogue();
};

} // namespace ingot

#endif // INGOT_COMPILER_SELECT_CALLBUILDER_H
