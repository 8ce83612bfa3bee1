//===- Limits.cpp - The sizes that a header promises ----------------------===//

#include "compiler/Driver/Limits.h"

#include "compiler/Schedule/Workspace.h"
#include "dialects/Dim/Symbols.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace ingot;

/// Limits beyond this describe no buffer that anyone could declare.
static constexpr int64_t largestLimit = int64_t(1) << 48;

/// A header has constants only where the options ask for them, and never
/// because the compiler happened to prove a bound.
static bool isFullyBounded(const Signature &signature) {
  return llvm::all_of(signature.dims, [](const DimField &dim) {
    return dim.upper.has_value();
  });
}

void ingot::boundOutputs(ModuleOp module, Library &library) {
  if (!isFullyBounded(library.signature))
    return;
  Facts facts =
      getEntryFacts(module.lookupSymbol<func::FuncOp>("main").front());
  for (const Port &port : library.signature.outputs) {
    std::optional<int64_t> &limit =
        library.limits.outputElements.emplace_back();
    if (port.kind != ValueKind::Tensor || llvm::is_contained(port.shape, Dim()))
      continue;
    limit = facts.getRange(product(module.getContext(), port.shape)).upper;
    if (limit > largestLimit)
      limit.reset();
  }
}

void ingot::describeWorkspace(ModuleOp module, Library &library) {
  MLIRContext *context = module.getContext();
  Workspace size = getWorkspace(module);
  Symbol threads = getThreadsSymbol(context);
  library.workspaceFormula = "what the plan call gives";
  if (size.formula)
    library.workspaceFormula =
        (size.isExact ? "" : "at most ") +
        size.formula
            .substitute(threads, Dim::get(Symbol::get(context, "threads")))
            .str();
  if (!size.bound || !isFullyBounded(library.signature))
    return;

  Dim linear = size.bound;
  std::optional<int64_t> perThread = linear.getStride(threads).getConstant();
  std::optional<int64_t> fixed =
      linear.substitute(threads, Dim::get(context, 0)).getConstant();
  if (!perThread || !fixed || *perThread > largestLimit ||
      *fixed > largestLimit)
    return;
  library.limits.workspace = fixed;
  library.limits.workspacePerThread = *perThread;
}
