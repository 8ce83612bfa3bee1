//===- GraphOps.cpp - Verifiers of the graph dialect ----------------------===//

#include "dialects/Graph/GraphOps.h"

#include "mlir/IR/Builders.h"

using namespace ingot;

#define GET_OP_CLASSES
#include "dialects/Graph/GraphOps.cpp.inc"

namespace ingot::graph {

static bool mayEqual(Dim a, Dim b) {
  return a == b || !a.getConstant() || !b.getConstant();
}

static bool mayEqual(ArrayRef<Dim> a, ArrayRef<Dim> b) {
  return llvm::all_of_zip(a, b, [](Dim x, Dim y) { return mayEqual(x, y); });
}

static LogicalResult check(Operation *op, bool holds, const Twine &rule) {
  return holds ? success() : op->emitOpError(rule);
}

/// Checks that the first operand has the result's rank and element type, and
/// that each list has an entry per axis.
template <class... Lists>
static LogicalResult checkKeepsRank(Operation *op, const Lists &...lists) {
  TensorType from = getTensorType(op->getOperand(0));
  TensorType to = getTensorType(op->getResult(0));
  return check(op,
               from.getRank() == to.getRank() &&
                   from.getElementType() == to.getElementType() &&
                   ((lists.size() == to.getShape().size()) && ...),
               "must keep the rank and element type, and list every axis");
}

static bool canReduce(Fn fn) {
  return llvm::is_contained(
      {Fn::Add, Fn::Mul, Fn::Min, Fn::Max, Fn::And, Fn::Or}, fn);
}

LogicalResult ConstantOp::verify() {
  std::optional<int64_t> count = getType().getCount().getConstant();
  DenseElementsAttr elements = getElements();
  bool matches =
      elements ? elements.size() == count &&
                     elements.getElementType() == getType().getElementType()
               : isa<StringAttr>(getValue());
  return check(*this, getType().getStaticShape() && matches,
               "needs a static type that matches its elements");
}

LogicalResult SizesOp::verify() {
  return check(
      *this,
      !isFloat(getType().getDType()) &&
          getType().getCount().is(static_cast<int64_t>(getValuesAttr().size())),
      "needs one formula for each element of an integer tensor");
}

LogicalResult ElementwiseOp::verify() {
  Fn fn = getFn();
  if (getInputs().size() != getArity(fn))
    return emitOpError("has the wrong number of operands");
  for (Value input : getInputs())
    if (isTensor(input) != isTensor(getResult()) ||
        (isTensor(input) && !mayEqual(getShape(input), getShape(getResult()))))
      return emitOpError("needs operands of the result's shape");

  DType from = getDType(getInputs().back()), to = getDType(getResult());
  if (fn == Fn::Bitcast)
    return check(*this, getBitWidth(from) == getBitWidth(to),
                 "must keep the width");
  if (fn == Fn::Cast || fn == Fn::Narrow)
    return success();
  bool isSelect = fn == Fn::Select;
  return check(*this,
               getDType(getInputs()[isSelect]) == from &&
                   to == (isComparison(fn) ? DType::Bool : from) &&
                   (isSelect ? getDType(getInputs()[0]) == DType::Bool
                             : !isNarrowFloat(from)),
               "has element types that its function does not take");
}

LogicalResult BroadcastOp::verify() {
  if (failed(checkKeepsRank(*this)))
    return failure();
  return check(*this,
               llvm::all_of_zip(getShape(getInput()), getShape(getResult()),
                                [](Dim from, Dim to) {
                                  return from.is(1) || mayEqual(from, to);
                                }),
               "can repeat only an axis of size 1");
}

LogicalResult ReshapeOp::verify() {
  return check(
      *this,
      getDType(getInput()) == getDType(getResult()) &&
          mayEqual(getInput().getType().getCount(), getType().getCount()),
      "must keep the elements");
}

LogicalResult TransposeOp::verify() {
  if (failed(checkKeepsRank(*this, getPermutation())))
    return failure();
  auto axes = llvm::to_vector(llvm::seq<int64_t>(getType().getRank()));
  return check(*this, std::ranges::is_permutation(getPermutation(), axes),
               "needs a permutation of the axes");
}

LogicalResult SliceOp::verify() {
  return checkKeepsRank(*this, getStartsAttr(), getStepsAttr());
}

LogicalResult ConcatOp::verify() {
  return check(
      *this,
      !getInputs().empty() && getAxis() < getType().getShape().size() &&
          llvm::all_of(getInputs(),
                       [&](Value input) {
                         return getTensorType(input).getRank() ==
                                    getType().getRank() &&
                                getDType(input) == getType().getDType();
                       }),
      "needs operands of the result's rank and element type");
}

LogicalResult PadOp::verify() {
  if (failed(checkKeepsRank(*this, getBeforeAttr())))
    return failure();
  return check(*this,
               getShape(getFill()).empty() &&
                   getDType(getFill()) == getDType(getResult()),
               "needs a fill of rank 0");
}

LogicalResult GatherOp::verify() {
  size_t rank = getShape(getInput()).size();
  return check(*this,
               getAxis() < rank && isInteger(getDType(getIndices())) &&
                   getShape(getResult()).size() ==
                       rank - 1 + getShape(getIndices()).size(),
               "must replace an axis by the shape of its integer indices");
}

LogicalResult ReduceOp::verify() {
  if (failed(checkKeepsRank(*this)))
    return failure();
  return check(*this,
               canReduce(getFn()) &&
                   llvm::all_of(getAxes(),
                                [&](int64_t axis) {
                                  return axis >= 0 &&
                                         axis < getType().getRank() &&
                                         getShape(getResult())[axis].is(1);
                                }),
               "needs an associative function, and leaves axes of size 1");
}

LogicalResult WindowOp::verify() {
  if (!canReduce(getFn()))
    return emitOpError("needs an associative function");
  return checkKeepsRank(*this, getExtents(), getStrides(), getDilations(),
                        getBeforeAttr());
}

LogicalResult MatMulOp::verify() {
  if (failed(checkKeepsRank(*this)))
    return failure();
  ArrayRef<Dim> lhs = getShape(getLhs()), rhs = getShape(getRhs());
  return check(*this,
               lhs.size() >= 2 &&
                   (rhs.size() == 2 || rhs.size() == lhs.size()) &&
                   mayEqual(lhs.back(), rhs[rhs.size() - 2]) &&
                   getDType(getLhs()) == getDType(getRhs()),
               "needs matrices that fit each other");
}

LogicalResult ConvOp::verify() {
  if (failed(checkKeepsRank(*this, getShape(getWeights()))))
    return failure();
  size_t spatial = getStrides().size();
  return check(*this,
               getShape(getResult()).size() == spatial + 2 &&
                   getDilations().size() == spatial &&
                   getBeforeAttr().size() == spatial && getGroups() > 0,
               "must list every spatial axis");
}

LogicalResult SoftmaxOp::verify() {
  if (getType().getRank() == 0 || !isFloat(getType().getDType()))
    return emitOpError("needs rows of floats");
  return checkKeepsRank(*this);
}

LogicalResult GenerateOp::verifyRegions() {
  Operation *yield = getBody()->getTerminator();
  return check(*this,
               getSymbols().size() == getType().getShape().size() &&
                   yield->getNumOperands() == 1 &&
                   yield->getOperand(0).getType() == getType().getElementType(),
               "needs a symbol for each axis, and must yield one element");
}

LogicalResult UpdateOp::verifyRegions() {
  return check(
      *this,
      getNumOperands() == getNumResults() &&
          getNumOperands() == getBody()->getNumArguments() &&
          llvm::all_of(getBody()->getArgumentTypes(), llvm::IsaPred<CellType>),
      "needs a cell and a result for each operand");
}

static LogicalResult checkAccess(Operation *op, Value whole, ArrayAttr indices,
                                 Value part) {
  return check(op,
               getShape(whole).size() == indices.size() &&
                   getDType(whole) == getDType(part),
               "needs an index for each axis, and one element type");
}

LogicalResult ReadOp::verify() {
  return checkAccess(*this, getSource(), getIndicesAttr(), getResult());
}

LogicalResult WriteOp::verify() {
  return checkAccess(*this, getCell(), getIndicesAttr(), getValue());
}

LogicalResult AssignOp::verify() {
  if (getShape(getValue()).size() != getStartsAttr().size())
    return emitOpError("needs a tensor of the cell's rank");
  return checkAccess(*this, getCell(), getStartsAttr(), getValue());
}

void ReadOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (!isTensor(getSource()))
    effects.emplace_back(MemoryEffects::Read::get(), &getSourceMutable());
}

void CallOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (rt::getInfo(getCallee()).has(rt::Pure))
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

} // namespace ingot::graph
