//===- Workspace.cpp - What a scheduled model needs -----------------------===//

#include "compiler/Schedule/Memory/Workspace.h"

#include "dialects/Kernel/KernelOps.h"

using namespace ingot;

// The results are kept on the module. Formulas stand in a dictionary of their
// own, since no binder is in scope there.
constexpr StringLiteral attributeName = "kernel.workspace";

void ingot::setWorkspace(ModuleOp module, const Workspace &workspace) {
  NamedAttrList entries;
  auto unit = UnitAttr::get(module.getContext());
  if (workspace.formula)
    entries.set(workspace.isExact ? "bytes" : "at_most", workspace.formula);
  if (workspace.bound)
    entries.set("bound", workspace.bound);
  if (workspace.allocates)
    entries.set("allocates", unit);
  Builder b(module.getContext());
  if (!workspace.peak.empty())
    entries.set(
        "peak",
        b.getArrayAttr(llvm::map_to_vector(
            workspace.peak, [&](const Workspace::Buffer &buffer) -> Attribute {
              return b.getArrayAttr({b.getStringAttr(buffer.nodes),
                                     b.getI64IntegerAttr(buffer.bytes),
                                     b.getBoolAttr(buffer.isScratch)});
            })));
  module->setAttr(attributeName, entries.getDictionary(module.getContext()));
}

Workspace ingot::getWorkspace(ModuleOp module) {
  auto entries = module->getAttrOfType<DictionaryAttr>(attributeName);
  if (!entries)
    return {};
  auto exact = entries.getAs<Dim>("bytes");
  std::vector<Workspace::Buffer> peak;
  if (auto buffers = entries.getAs<ArrayAttr>("peak"))
    for (ArrayAttr buffer : buffers.getAsRange<ArrayAttr>())
      peak.push_back({cast<StringAttr>(buffer[0]).str(),
                      cast<IntegerAttr>(buffer[1]).getInt(),
                      cast<BoolAttr>(buffer[2]).getValue()});
  return {exact ? exact : entries.getAs<Dim>("at_most"), exact != nullptr,
          entries.getAs<Dim>("bound"), entries.contains("allocates"), peak};
}

std::optional<int64_t> ingot::evaluateWorkspace(ModuleOp module,
                                                Valuation values) {
  DenseMap<Symbol, int64_t> bound;
  auto evaluate = [&](Value value) -> std::optional<int64_t> {
    Dim formula = kernel::getFormula(value);
    if (!formula)
      return std::nullopt;
    return formula.evaluate([&](Symbol symbol) {
      auto found = bound.find(symbol);
      return found == bound.end() ? values(symbol) : found->second;
    });
  };
  for (Operation &op :
       module.lookupSymbol<func::FuncOp>(kernel::planName).front()) {
    if (auto bind = dyn_cast<dim::BindOp>(op)) {
      if (std::optional<int64_t> value = evaluate(bind.getValue()))
        bound[bind.getSymbol()] = *value;
    } else if (kernel::isCallOf(&op, rt::Function::SetWorkspaceBytes)) {
      return evaluate(op.getOperand(0));
    }
  }
  return std::nullopt;
}
