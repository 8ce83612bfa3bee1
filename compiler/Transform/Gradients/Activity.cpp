//===- Activity.cpp - What depends on the weights that learn --------------===//

#include "compiler/Transform/Gradients/Activity.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace ingot;
using namespace ingot::graph;

llvm::SetVector<Value> ingot::getValuesUsed(Operation *op) {
  llvm::SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return used;
}

static bool isHandle(Value value) { return isa<HandleType>(value.getType()); }

static bool holdsIntegers(Value value) {
  return !isHandle(value) && isInteger(getDType(value));
}

std::optional<Location> Activity::findQuantization(Operation *op) const {
  for (Value value : getValuesUsed(op))
    if (contains(value) && holdsIntegers(value))
      return origins.at(value);
  return std::nullopt;
}

void Activity::propagate(ArrayRef<Operation *> operations) {
  for (Operation *op : operations)
    propagate(op);
}

void Activity::propagate(Operation *op) {
  if (llvm::none_of(getValuesUsed(op), [&](Value x) { return contains(x); }))
    return;
  if (auto assign = dyn_cast<AssignOp>(op))
    return insert(assign.getCell());
  // A turn of a loop reads the cells that the last one wrote.
  for (size_t known = 0;
       isa<dim::ForOp, scf::IfOp>(op) && known != origins.size();) {
    known = origins.size();
    for (Region &region : op->getRegions())
      for (Operation &nested : region.getOps())
        propagate(&nested);
  }
  for (Value operand : llvm::make_filter_range(op->getOperands(), isHandle))
    insert(operand);

  constexpr unsigned widestQuantized = 16;
  auto function = dyn_cast<ElementwiseOp>(op);
  std::optional<Location> quantization = findQuantization(op);
  for (Value result : op->getResults()) {
    if (isHandle(result) || isFloat(getDType(result)))
      insert(result);
    else if (holdsIntegers(result) &&
             (quantization ||
              getBitWidth(getDType(result)) <= widestQuantized ||
              (function && function.getFn() == Fn::Bitcast)))
      origins.try_emplace(result, quantization.value_or(op->getLoc()));
  }
}

/// Its results, and the cells that it assigns to.
static SmallVector<Value> getValuesMade(Operation *op) {
  SmallVector<Value> made(op->getResults());
  op->walk([&](AssignOp assign) { made.push_back(assign.getCell()); });
  return made;
}

static bool isFlat(Operation *op) {
  auto function = dyn_cast<ElementwiseOp>(op);
  return (function &&
          llvm::is_contained({Fn::Floor, Fn::Ceil, Fn::Round, Fn::Trunc},
                             function.getFn())) ||
         llvm::any_of(op->getResults(), [](Value result) {
           return isHandle(result) || !isFloat(getDType(result));
         });
}

std::optional<Location> ingot::findFlatNode(ArrayRef<Operation *> operations,
                                            Value weight, Value result) {
  DenseSet<Value> needed = {result}, reached = {weight};
  SmallVector<Operation *> way;
  for (Operation *op : llvm::reverse(operations))
    if (llvm::any_of(getValuesMade(op),
                     [&](Value x) { return needed.contains(x); })) {
      needed.insert_range(getValuesUsed(op));
      way.push_back(op);
    }
  std::optional<Location> first;
  for (Operation *op : llvm::reverse(way)) {
    if (llvm::none_of(getValuesUsed(op),
                      [&](Value x) { return reached.contains(x); }))
      continue;
    if (isFlat(op))
      return op->getLoc();
    first = first.value_or(op->getLoc());
    reached.insert_range(getValuesMade(op));
  }
  return first;
}
