//===- ExactTensors.cpp - Where the last bit matters ----------------------===//

#include "compiler/Optimize/Narrow/ExactTensors.h"

#include "compiler/Builder/Element.h"
#include "compiler/Optimize/Match.h"
#include "dialects/ContainsOp.h"
#include "mlir/IR/Iterators.h"

using namespace ingot;
using namespace ingot::graph;

/// Whether `tensor` is a small float constant whose elements all pass `test`.
static bool isConstantThat(Value tensor,
                           function_ref<bool(const APFloat &)> test) {
  auto constant = skipViews(tensor).getDefiningOp<ConstantOp>();
  auto elements = dyn_cast_if_present<DenseFPElementsAttr>(
      constant ? constant.getValue() : nullptr);
  return elements && llvm::all_of(elements, test);
}

/// Each reader of a narrow float widens it for itself.
static Value skipWidening(Value value) {
  ElementwiseOp cast = matchFunction(value, Fn::Cast);
  return cast && getDType(value) == DType::F32 ? cast.getOperand(0) : value;
}

static bool areSame(Value a, Value b) {
  return skipWidening(a) == skipWidening(b);
}

/// By its form, and so however the operations before it round.
static bool isNeverNegative(Value value, unsigned depth = 12) {
  Operation *op = skipViews(value).getDefiningOp();
  if (!op || depth == 0)
    return false;
  auto holds = [&](Value operand) {
    return isNeverNegative(operand, depth - 1);
  };
  if (isa<ReduceOp, WindowOp>(op))
    return holds(op->getOperand(0));
  auto function = dyn_cast<ElementwiseOp>(op);
  if (!function)
    return isa<SizesOp, SoftmaxOp>(op) ||
           isConstantThat(value, std::not_fn(&APFloat::isNegative));
  ValueRange inputs = function.getInputs();
  switch (function.getFn()) {
  case Fn::Abs:
  case Fn::Exp:
  case Fn::Sigmoid:
  case Fn::Sqrt:
    return true;
  case Fn::Max:
    return llvm::any_of(inputs, holds);
  case Fn::Mul:
    return areSame(inputs[0], inputs[1]) || llvm::all_of(inputs, holds);
  case Fn::Add:
  case Fn::Cast:
  case Fn::Div:
  case Fn::Min:
  case Fn::Narrow:
    return llvm::all_of(inputs, holds);
  default:
    return false;
  }
}

/// Whether `test` compares a tensor with 0 only to choose between that tensor
/// and something else, as a leaky activation does.
static bool choosesBySign(ElementwiseOp test) {
  auto isZero = [](Value x) {
    return isConstantThat(x, std::mem_fn(&APFloat::isZero));
  };
  Value left = test.getOperand(0), right = test.getOperand(1);
  if (!isZero(left) && !isZero(right))
    return false;
  Value tested = isZero(left) ? right : left;
  return llvm::all_of(test->getUsers(), [&](Operation *user) {
    auto choice = dyn_cast<ElementwiseOp>(user);
    return choice && choice.getFn() == Fn::Select &&
           (areSame(choice.getOperand(1), tested) ||
            areSame(choice.getOperand(2), tested));
  });
}

/// Whether the result can jump when a float operand changes a little.
static bool jumps(ElementwiseOp op) {
  Value x = op.getOperand(0);
  if (!isFloat(getDType(x)))
    return false;
  // A tensor meets itself in the test for NaN.
  if (isComparison(op.getFn()))
    return !areSame(x, op.getOperand(1)) && !choosesBySign(op);
  switch (op.getFn()) {
  case Fn::Acos:
  case Fn::Acosh:
  case Fn::Asin:
  case Fn::Atanh:
  case Fn::Bitcast:
  case Fn::Ceil:
  case Fn::Floor:
  case Fn::Mod:
  case Fn::Rem:
  case Fn::Round:
  case Fn::Trunc:
    return true;
  case Fn::Log:
  case Fn::Log1p:
  case Fn::Pow:
  case Fn::Sqrt:
    return !isNeverNegative(x);
  default:
    return !isFloat(getDType(op)) || getBitWidth(getDType(op)) < 16;
  }
}

static bool isDiscontinuous(Operation *op) {
  if (auto function = dyn_cast<ElementwiseOp>(op))
    return jumps(function);
  return isa<AssignOp, CallOp, ReadOp>(op) ||
         containsOp<ElementwiseOp>(*op, jumps);
}

static bool addsInAnyOrder(Operation *op) {
  auto reduction = dyn_cast<ReduceOp>(op);
  return isa<ConvOp, MatMulOp>(op) ||
         (reduction && reduction.getFn() == Fn::Add);
}

bool ingot::isTensorWork(Operation *op) {
  return !isa<dim::ForOp, scf::IfOp>(op) &&
         !op->getParentOfType<GenerateOp>() &&
         !op->getParentOfType<UpdateOp>() &&
         !op->hasTrait<OpTrait::IsIsolatedFromAbove>();
}

DenseSet<Value> ingot::findExactTensors(Operation *root) {
  DenseSet<Value> exact;
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (!isTensorWork(op) || addsInAnyOrder(op))
      return;
    auto floats = llvm::filter_to_vector(
        getTensorsRead(op), [](Value read) { return isFloat(getDType(read)); });
    if (!floats.empty() && (isDiscontinuous(op) ||
                            llvm::any_of(op->getResults(), [&](Value result) {
                              return exact.contains(result);
                            })))
      exact.insert_range(floats);
  });
  return exact;
}
