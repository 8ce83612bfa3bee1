//===- Limits.cpp - The sizes that a header promises ----------------------===//

#include "compiler/Driver/Limits.h"

#include "compiler/Schedule/Memory/Workspace.h"
#include "dialects/Dim/Symbols.h"
#include "dialects/Kernel/KernelOps.h"

using namespace ingot;

/// Limits beyond this describe no buffer that anyone could declare.
static constexpr int64_t largestLimit = int64_t(1) << 48;

/// As the runtime's PlaceTensors lays it out.
static void boundState(const Signature &signature, SizeLimits &limits) {
  const StateSignature &state = signature.state;
  auto getMost = [&](StringRef field) {
    return signature.dims[signature.findField(field)].upper.value_or(0);
  };
  int64_t capacity = 0;
  for (const StateDim &dim : state.dims)
    if (dim.role != StateDim::Role::Fixed)
      capacity = std::max(capacity, getMost(dim.field));
  uint64_t end = state.dims.size() * sizeof(int64_t);
  for (const StateTensor &tensor : state.tensors) {
    uint64_t bytes = getByteWidth(tensor.storedType);
    for (Dim size : tensor.shape)
      bytes = llvm::SaturatingMultiply<uint64_t>(
          bytes, state.isLength(size) ? capacity
                 : size.getSymbol()   ? getMost(size.getSymbol())
                                      : size.getConstantTerm());
    if (bytes > largestLimit)
      return;
    end = llvm::alignTo(end, kernel::alignment) + bytes;
  }
  limits.stateCapacity = capacity;
  limits.stateBytes = end;
}

void ingot::boundOutputs(ModuleOp module, Library &library) {
  if (!library.signature.isFullyBounded())
    return;
  if (library.signature.state)
    boundState(library.signature, library.limits);
  Facts facts = getEntryFacts(*kernel::getEntry(module));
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
  if (!size.bound || !library.signature.isFullyBounded())
    return;

  Dim linear = size.bound;
  std::optional<int64_t> perThread = linear.getStride(threads).getConstant();
  std::optional<int64_t> fixed =
      linear.substitute(threads, Dim::get(context, 0)).getConstant();
  if (!perThread || !fixed || *perThread > largestLimit ||
      *fixed > largestLimit)
    return;
  library.limits.workspace = fixed;
  library.hasFixedWorkspace =
      size.isExact && size.formula == size.bound && !size.allocates;
  library.limits.workspacePerThread = *perThread;
}

Error ingot::requireBounds(const Signature &signature, StringRef reason) {
  SmallVector<std::string> names, options;
  for (const DimField &dim : signature.dims) {
    if (dim.upper)
      continue;
    names.push_back("'" + dim.field + "'");
    options.push_back("--dim " + dim.field + "=1..MAX");
  }
  if (names.empty())
    return Error::success();
  return makeError(reason + ", but " + llvm::join(names, ", ") +
                   (names.size() == 1 ? " is" : " are") + " unbounded; pass " +
                   llvm::join(options, " ") +
                   ", or one size for a fixed shape");
}

static std::string describeBuffer(const Workspace::Buffer &buffer,
                                  const ImportedModel &model) {
  if (buffer.isScratch)
    return "scratch of " + buffer.nodes;
  for (const NamedTensor &tensor : model.tensors)
    if (!tensor.node.empty() &&
        StringRef(buffer.nodes).starts_with(tensor.node))
      return "'" + tensor.name + "' " + toString(tensor.shape) + ", from " +
             buffer.nodes;
  return "a result of " + buffer.nodes;
}

Error ingot::checkMemory(const ImportedModel &model, const Library &library,
                         std::optional<uint64_t> maxRam) {
  Workspace workspace = getWorkspace(*model.module);
  std::optional<int64_t> bytes =
      library.limits.getWorkspaceBytes(/*threads=*/1);
  StringRef unbounded =
      "the model has sizes that depend on values and have no bound";
  StringRef remedy = "; bound them with --dim, by the names that 'ingot "
                     "inspect --tensors' shows";
  if (maxRam && (workspace.allocates || !bytes))
    return makeError("--max-ram cannot be met: " + unbounded + remedy);
  if (workspace.allocates && !library.target.has(rt::Capability::Heap))
    emitWarning(UnknownLoc::get(model.module.get()->getContext()),
                unbounded + remedy + ", or give the context an allocator");
  if (!maxRam || !bytes || static_cast<uint64_t>(*bytes) <= *maxRam)
    return Error::success();

  llvm::stable_sort(workspace.peak,
                    [](const Workspace::Buffer &x, const Workspace::Buffer &y) {
                      return x.bytes > y.bytes;
                    });
  std::string message =
      llvm::formatv("the model needs {0} bytes of RAM, and --max-ram allows "
                    "{1}; alive at the peak:",
                    *bytes, *maxRam);
  for (const Workspace::Buffer &buffer : workspace.peak)
    message += llvm::formatv("\n  {0,9} bytes  {1}", buffer.bytes,
                             describeBuffer(buffer, model));
  return makeError(message);
}
