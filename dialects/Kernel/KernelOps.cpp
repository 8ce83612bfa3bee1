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
  using enum rt::Kind;
  const rt::FunctionInfo &info = rt::getInfo(getCallee());
  bool takesText =
      info.takes(Message) || info.takes(Node) || info.takes(Operator);
  if (info.has(rt::Arithmetic) || !info.assign(getInputs()) ||
      takesText != getText().has_value() ||
      (info.result == Nothing) != !getResult() ||
      getCallbacks().size() != (info.takes(Callback) ? 1 : 0))
    return emitOpError("does not suit the signature of ") << info.name;
  return success();
}

void CallOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (rt::getInfo(getCallee()).has(rt::Query))
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

LogicalResult ApplyOp::verify() {
  const rt::FunctionInfo &info = rt::getInfo(getCallee());
  if (!info.has(rt::Arithmetic) || !info.assign(getInputs()))
    return emitOpError("does not suit the signature of ") << info.name;
  return success();
}

bool isCallOf(Operation *op, rt::Function function) {
  auto call = dyn_cast<CallOp>(op);
  return call && call.getCallee() == function;
}

DenseSet<Value> findWritten(Operation *op) {
  DenseSet<Value> written;
  op->walk([&](MemoryEffectOpInterface nested) {
    SmallVector<MemoryEffects::EffectInstance> effects;
    nested.getEffects(effects);
    for (const MemoryEffects::EffectInstance &effect : effects) {
      Value buffer = effect.getValue();
      if (!buffer || !isa<MemoryEffects::Write>(effect.getEffect()))
        continue;
      written.insert(buffer);
      while (auto view = buffer.getDefiningOp<ViewOp>())
        written.insert(buffer = view.getSource());
    }
  });
  return written;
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

Arguments &Arguments::add(ArrayRef<Dim> sizes) {
  for (Dim size : sizes)
    add(size);
  return *this;
}

CallOp Arguments::call(rt::Function callee, StringAttr text) {
  using enum rt::Kind;
  const rt::FunctionInfo &info = rt::getInfo(callee);
  Type result = info.result == Nothing ? Type()
                : info.result == Int   ? Type(b.getIndexType())
                : info.result == Truth ? Type(b.getI1Type())
                                       : getBufferType(b.getI8Type());
  return b.create<CallOp>(result, callee, text, values,
                          info.takes(Callback) ? 1 : 0);
}

void createExitOnFailure(ImplicitLocOpBuilder &b) {
  Value failed = Arguments(b).call(rt::Function::Failed).getResult();
  b.create<scf::IfOp>(failed).getThenBodyBuilder().create<ExitOp>(b.getLoc());
}

bool canFail(Operation *op) {
  return containsOp(*op, llvm::IsaPred<dim::RequireOp, ExitOp>);
}

} // namespace ingot::kernel
