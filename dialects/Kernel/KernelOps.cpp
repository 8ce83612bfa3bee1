//===- KernelOps.cpp - The kernel dialect ---------------------------------===//

#include "dialects/Kernel/KernelOps.h"

#include "dialects/ContainsOp.h"

using namespace ingot;

#include "dialects/Kernel/KernelDialect.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/Kernel/KernelOps.cpp.inc"

namespace ingot::kernel {

void KernelDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialects/Kernel/KernelOps.cpp.inc"
      >();
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(*this, getKernelAttr());
  if (!kernel || kernel.getArgumentTypes() != getArguments().getTypes())
    return emitOpError("needs a kernel that takes its arguments");
  return success();
}

LogicalResult CallOp::verify() {
  size_t grouped = 0;
  for (int32_t count : getGroups())
    grouped += std::abs(count);
  if (grouped > getInputs().size())
    return emitOpError("groups more operands than it has");
  return success();
}

Block *getEntry(ModuleOp module) {
  auto function = module.lookupSymbol<func::FuncOp>(runName);
  return function && !function.empty() ? &function.front() : nullptr;
}

int64_t getWeightBytes(ModuleOp module) {
  uint64_t bytes = 0;
  module.walk([&](WeightOp weight) {
    bytes = std::max(bytes, weight.getOffset() + weight.getBytes());
  });
  return static_cast<int64_t>(llvm::alignTo(bytes, alignment));
}

MemRefType getBufferType(Type element) {
  return MemRefType::get({ShapedType::kDynamic}, element);
}

Value createIndex(ImplicitLocOpBuilder &b, Dim formula, bool checked) {
  return b.create<dim::ValueOp>(b.getIndexType(), formula, checked);
}

Dim getFormula(Value value) {
  auto op = value.getDefiningOp<dim::ValueOp>();
  return op ? op.getFormula() : Dim();
}

Arguments &Arguments::add(Value value) {
  values.push_back(value);
  groups.push_back(-1);
  return *this;
}

Arguments &Arguments::group(ArrayRef<Dim> sizes, Value first) {
  if (first)
    values.push_back(first);
  for (Dim size : sizes)
    values.push_back(createIndex(b, size));
  groups.push_back(static_cast<int32_t>(sizes.size()) + (first ? 1 : 0));
  return *this;
}

Arguments &Arguments::groupValues(ArrayRef<Value> members) {
  llvm::append_range(values, members);
  groups.push_back(static_cast<int32_t>(members.size()));
  return *this;
}

CallOp Arguments::call(StringRef callee, Type result, unsigned callbacks) {
  while (!groups.empty() && groups.back() < 0)
    groups.pop_back();
  return b.create<CallOp>(result, callee, StringAttr(), values, groups,
                          IntegerAttr(), callbacks);
}

void createExitOnFailure(ImplicitLocOpBuilder &b) {
  Value failed = Arguments(b).call("Failed", b.getI1Type()).getResult();
  b.create<scf::IfOp>(failed).getThenBodyBuilder().create<ExitOp>(b.getLoc());
}

bool canFail(Operation *op) {
  return containsOp(*op, llvm::IsaPred<dim::RequireOp, ExitOp>);
}

} // namespace ingot::kernel
