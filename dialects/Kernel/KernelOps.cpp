//===- KernelOps.cpp - The kernel dialect ---------------------------------===//

#include "dialects/Kernel/KernelOps.h"

#include "llvm/ADT/StringExtras.h"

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
                          callbacks);
}

void createExitOnFailure(ImplicitLocOpBuilder &b) {
  Value failed = Arguments(b).call("Failed", b.getI1Type()).getResult();
  b.create<scf::IfOp>(failed).getThenBodyBuilder().create<ExitOp>(b.getLoc());
}

bool canFail(Operation *op) {
  return op
      ->walk([](Operation *nested) {
        return isa<dim::RequireOp, ExitOp>(nested) ? WalkResult::interrupt()
                                                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static llvm::SetVector<StringRef> getNodes(Location location) {
  llvm::SetVector<StringRef> names;
  location->walk([&](Location part) {
    if (auto name = dyn_cast<NameLoc>(part))
      names.insert(name.getName());
    return WalkResult::advance();
  });
  return names;
}

std::string describeNodes(Location location) {
  return llvm::join(getNodes(location), ", ");
}

std::string nameAfterNodes(Location location, unsigned count) {
  llvm::SetVector<StringRef> types;
  for (StringRef node : getNodes(location))
    if (StringRef type = node.take_while(llvm::isAlpha);
        !type.empty() && types.size() < count)
      types.insert(type.take_front(24));
  return types.empty() ? "part" : StringRef(llvm::join(types, "_")).lower();
}

std::string nameAfterResult(Location location) {
  constexpr unsigned mostWords = 3;
  llvm::SetVector<StringRef> nodes = getNodes(location);
  std::string name = "data";
  StringRef rest = nodes.empty() ? "" : nodes.front().split(' ').second;
  for (unsigned words = 0; words < mostWords && !rest.empty();) {
    StringRef word = rest.take_back(
        llvm::find_if_not(llvm::reverse(rest), llvm::isAlpha) - rest.rbegin());
    rest = rest.drop_back(std::max<size_t>(word.size(), 1));
    if (!word.empty()) {
      name.insert(0, word.take_front(16).lower() + "_");
      ++words;
    }
  }
  return name;
}

} // namespace ingot::kernel
