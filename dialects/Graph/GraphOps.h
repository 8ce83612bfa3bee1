//===- GraphOps.h - The graph dialect ---------------------------*- C++ -*-===//

#ifndef INGOT_DIALECTS_GRAPH_GRAPHOPS_H
#define INGOT_DIALECTS_GRAPH_GRAPHOPS_H

#include "dialects/Dim/DimOps.h"
#include "dialects/Graph/Blob.h"
#include "dialects/Graph/DType.h"
#include "dialects/Runtime/Functions.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "dialects/Graph/GraphDialect.h.inc"
#include "dialects/Graph/GraphEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/Graph/GraphTypes.h.inc"

#define GET_OP_CLASSES
#include "dialects/Graph/GraphOps.h.inc"

namespace ingot::graph {

constexpr StringLiteral appendsAttribute = "appends";
/// On a call whose result may take the memory of its first input.
constexpr StringLiteral overwritesAttribute = "overwrites";

unsigned getArity(Fn fn);
bool isComparison(Fn fn);

inline bool isTensor(Value value) { return isa<TensorType>(value.getType()); }
/// The type of a tensor, or of a cell's contents.
TensorType getTensorType(Value value);
inline ArrayRef<Dim> getShape(Value value) {
  return getTensorType(value).getShape();
}
/// Of a scalar, a tensor or a cell.
DType getDType(Value value);

/// Whether each element of the result is one element of the only operand.
inline bool isView(Operation *op) {
  return isa_and_present<BroadcastOp, ReshapeOp, SliceOp, TransposeOp>(op);
}

/// What `tensor` is a view of, or else itself.
inline Value skipViews(Value tensor) {
  while (isView(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

/// The operation that gives `value` by applying `fn`, or null.
inline ElementwiseOp matchFunction(Value value, Fn fn) {
  auto op = value.getDefiningOp<ElementwiseOp>();
  return op && op.getFn() == fn ? op : nullptr;
}

/// The bits of element `index` of dense data, zero-extended.
uint64_t loadBits(ArrayRef<char> data, DType type, int64_t index);
/// Stores the low bits, in the form that `getByteWidth` describes.
void storeBits(MutableArrayRef<char> data, DType type, int64_t index,
               uint64_t bits);

} // namespace ingot::graph

#endif // INGOT_DIALECTS_GRAPH_GRAPHOPS_H
