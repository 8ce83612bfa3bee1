//===- FusionPlan.cpp - Which tensors are stored, and by which kernels ----===//

#include "compiler/Schedule/Fuse/FusionPlan.h"

#include "compiler/Builder/Element.h"
#include "compiler/Builder/Quantized.h"
#include "compiler/Optimize/Match.h"
#include "compiler/Schedule/Fuse/Reads.h"
#include "compiler/Schedule/Loops/Loops.h"
#include "dialects/ContainsOp.h"
#include "dialects/Runtime/Runtime.h"

using namespace ingot;
using namespace ingot::graph;

/// The most operations that are computed again instead of stored.
constexpr unsigned mostCheapOperations = 12;
/// Bounds the length of a fused chain, and so the recursion that builds it.
constexpr unsigned mostDepth = 128;
/// The most axes in a row. Longer rows would leave threads without work.
constexpr unsigned mostRowAxes = 2;

static unsigned getRank(Value tensor) { return getShape(tensor).size(); }

static bool hasLoops(Operation *op) {
  return isa<ConvOp, MatMulOp, ReduceOp, WindowOp>(op) ||
         containsOp<dim::ForOp>(*op);
}

FusionPlan::FusionPlan(GraphBuilder &b, Block &entry, bool tuned) : b(b) {
  collect(entry);
  assignGroups = groupAssignments(operations);
  for (const AssignGroup &group : assignGroups)
    for (AssignOp assign : group)
      assignGroupOf[assign] = &group;
  if (tuned)
    calls = findTunedCalls(b, entry);
  for (const TunedCall &call : calls) {
    callAt[call.epilogue.result.getDefiningOp()] = &call;
    stored.insert(call.epilogue.result);
    inCalls.insert_range(call.operations);
  }
  for (Operation *op : operations)
    classify(op);
  for (OutputOp output : entry.getOps<OutputOp>())
    placeOutput(output);
  for (Operation *op : llvm::reverse(operations))
    decide(op);
  groupRows();
  shareBuffers();
}

const RowGroup *FusionPlan::getRowGroup(Operation *op) const {
  auto found = groups.find(op);
  return found == groups.end() ? nullptr : &found->second;
}

void FusionPlan::collect(Block &block) {
  for (Operation &op : block) {
    operations.push_back(&op);
    if (isa<dim::ForOp, scf::IfOp>(op))
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          collect(nested);
  }
}

void FusionPlan::classify(Operation *op) {
  if (op->getNumResults() == 0 || isa<dim::ForOp, scf::IfOp>(op))
    return;
  SmallVector<Value> reads = getTensorsRead(op);
  if (!(hasElements(op) || isa<ConstantOp>(op)) ||
      llvm::any_of(reads, [&](Value read) { return data.contains(read); }))
    data.insert_range(op->getResults());

  Value result = op->getResult(0);
  if (!isTensor(result) || inCalls.contains(op))
    return;
  unsigned cost = isView(op) ? 0 : 1;
  for (Value read : reads)
    cost += cheap.lookup(read);
  if (auto sizes = dyn_cast<SizesOp>(op))
    cost = sizes.getValuesAttr().size();
  if (cost > mostCheapOperations || hasLoops(op))
    return;

  auto function = dyn_cast<ElementwiseOp>(op);
  bool isSimple = function && function.getFn() <= Fn::Not &&
                  (function.getFn() < Fn::Div || function.getFn() > Fn::Pow);
  bool isFormula = b.getSplat(result) ||
                   (!isFloat(getDType(result)) &&
                    (isSimple || isView(op) || isa<GenerateOp, SizesOp>(op)) &&
                    llvm::all_of(reads, [&](Value read) {
                      return formulas.contains(read);
                    }));
  // An outer product of small tensors, such as a mask, is far larger than they.
  bool isOuter = isSimple && llvm::all_of(reads, [&](Value read) {
                   return cheap.contains(read);
                 });
  bool repeatsNarrow =
      isa<BroadcastOp>(op) && (getBitWidth(getDType(result)) <= 32 ||
                               !rt::targetHas(op, rt::Capability::Vectors));
  // So that a normalisation reads its input thrice, and stores no copy of it.
  bool centers = function && function.getFn() == Fn::Sub &&
                 isFloat(getDType(result)) &&
                 function.getOperand(1).getDefiningOp<BroadcastOp>() &&
                 !result.hasOneUse();
  if (isFormula)
    formulas.insert(result);
  if (isFormula || isOuter || repeatsNarrow || centers ||
      matchWidening(result, /*mostBits=*/16) ||
      (isView(op) && cheap.contains(reads[0])))
    cheap[result] = cost;
}

void FusionPlan::placeOutput(OutputOp output) {
  Value tensor = output.getValue();
  if (output.isWrittenByRuntime())
    return;
  auto isComputed = [&](Value value) {
    return !homes.contains(value) &&
           !isa<ConstantOp, InputOp, SnapshotOp>(value.getDefiningOp());
  };
  // A reshape shares its operand's memory.
  if (auto reshape = tensor.getDefiningOp<ReshapeOp>();
      reshape && !stored.contains(tensor) && isComputed(reshape.getInput()))
    tensor = reshape.getInput();
  if (isComputed(tensor)) {
    homes[tensor] = output;
    stored.insert(tensor);
  } else {
    copied.insert(output);
  }
}

void FusionPlan::addAccess(Value tensor, const Access &access) {
  SmallVector<Access, 1> &known = accesses[tensor];
  for (Access &other : llvm::reverse(known)) {
    if (other.root == access.root && other.path == access.path) {
      other.rows = std::min(other.rows, access.rows);
      other.depth = std::max(other.depth, access.depth);
      other.repeats |= access.repeats;
      other.needsMemory |= access.needsMemory;
      return;
    }
  }
  known.push_back(access);
}

void FusionPlan::addMemoryAccess(Value tensor, Operation *root) {
  addAccess(tensor,
            {.root = root, .path = 1, .repeats = true, .needsMemory = true});
}

void FusionPlan::addReads(Operation *op, const Access &access) {
  for (auto [number, read] : llvm::enumerate(describeReads(op))) {
    Access inner = access;
    if (!isa<ElementwiseOp>(op))
      inner.path = llvm::hash_combine(access.path, op, number);
    inner.rows = std::min(access.rows, read.rows);
    inner.depth += 1;
    inner.repeats |= read.repeats;
    // No order of the loops makes such rows contiguous.
    inner.needsMemory |= read.looksUpRows && transposesRows(read.tensor) &&
                         rt::targetHas(op, rt::Capability::Vectors);
    addAccess(read.tensor, inner);
  }
}

/// Whether the loop that computes `op` works on one element at a time, which
/// the work around it should not have to.
static bool isScalarWork(Operation *op, const DenseSet<Value> &formulas) {
  if (!rt::targetHas(op, rt::Capability::Vectors))
    return false;
  if (auto gather = dyn_cast<GatherOp>(op))
    return gather.getAxis() + 1 == getRank(gather.getInput());
  if (auto generate = dyn_cast<GenerateOp>(op);
      generate && !generate.getSymbols().empty() &&
      findVaryingSymbols(op,
                         cast<Symbol>(generate.getSymbols().getValue().back()))
              .size() > 1)
    return true;
  return getBitWidth(getDType(op->getResult(0))) <= 32 &&
         llvm::any_of(getTensorsRead(op), [&](Value read) {
           return getBitWidth(getDType(read)) > 32 && !formulas.contains(read);
         });
}

bool FusionPlan::shouldStore(Operation *op, ArrayRef<Access> readers) const {
  if (!isa<ReshapeOp>(op) &&
      llvm::any_of(readers, [](const Access &a) { return a.needsMemory; }))
    return true;
  if (isView(op) || cheap.contains(op->getResult(0)))
    return false;
  const Access &reader = readers.front();
  if (readers.size() > 1 || reader.repeats || reader.depth > mostDepth ||
      reader.root->getBlock() != op->getBlock() || isScalarWork(op, formulas))
    return true;
  // If it were not, the wider values before it might be.
  bool quantizes = isa<ElementwiseOp>(op) &&
                   getBitWidth(getDType(op->getResult(0))) == 8 &&
                   getBitWidth(getDType(op->getOperand(0))) == 32;
  // Padding leaves its loops as they are.
  if (isa<WindowOp>(op) && isa<PadOp>(reader.root) && op->hasOneUse() &&
      *op->user_begin() == reader.root)
    return false;
  return (hasLoops(op) || quantizes) &&
         (reader.path != 0 || callAt.contains(reader.root));
}

bool FusionPlan::isOverwrittenWhileRead(SnapshotOp snapshot) const {
  Block *block = snapshot->getBlock();
  for (Operation *user : snapshot.getCell().getUsers()) {
    if (isa<SnapshotOp, ReadOp>(user) || user->hasAttr(appendsAttribute))
      continue;
    auto assign = dyn_cast<AssignOp>(user);
    Operation *kernel = assign ? AssignOp(getAssignGroup(assign).back()) : user;
    Operation *writer = block->findAncestorOpInBlock(*kernel);
    if (!writer || writer->isBeforeInBlock(snapshot))
      continue;
    for (const Access &access : accesses.lookup(snapshot.getResult())) {
      bool inPlace = access.root == writer && writer == kernel && assign &&
                     access.path == 0 && !access.needsMemory &&
                     getShape(assign.getValue()) == getShape(assign.getCell());
      if (!inPlace &&
          !block->findAncestorOpInBlock(*access.root)->isBeforeInBlock(writer))
        return true;
    }
  }
  return false;
}

void FusionPlan::decideCall(const TunedCall &call, Operation *root) {
  for (const StridedMatrices &operand : call.operands)
    addMemoryAccess(operand.base, root);
  if (call.zero)
    addAccess(call.zero, {.root = root, .path = 1, .repeats = true});
  for (const Epilogue *epilogue : {&call.scores, &call.epilogue})
    for (Operation *op : epilogue->operations)
      for (Value operand : op->getOperands())
        if (operand != epilogue->source &&
            !llvm::is_contained(epilogue->operations, operand.getDefiningOp()))
          addAccess(operand, {.root = root, .path = llvm::hash_value(op)});
}

void FusionPlan::decide(Operation *op) {
  if (const TunedCall *call = getTunedCall(op))
    return decideCall(*call, op);
  if (inCalls.contains(op))
    return;

  auto readWhole = [&](Value tensor, size_t path) {
    addAccess(tensor, {.root = op, .path = path, .rows = getRank(tensor)});
  };
  if (auto output = dyn_cast<OutputOp>(op)) {
    if (output.isWrittenByRuntime())
      addMemoryAccess(output.getValue(), op);
    else if (needsCopy(output))
      readWhole(output.getValue(), 0);
  } else if (auto assign = dyn_cast<AssignOp>(op)) {
    Value source = getAssignedSource(assign);
    addAccess(source, {.root = AssignOp(getAssignGroup(assign).back()),
                       .rows = getRank(source)});
  } else if (auto snapshot = dyn_cast<SnapshotOp>(op)) {
    if (isOverwrittenWhileRead(snapshot))
      stored.insert(snapshot);
  } else if (auto read = dyn_cast<ReadOp>(op)) {
    if (isTensor(read.getSource()) && dependsOnData(read.getSource()))
      addAccess(read.getSource(), {.root = op, .path = 1, .repeats = true});
  } else if (isa<CallOp>(op)) {
    for (Value tensor : getTensorsRead(op))
      addMemoryAccess(tensor, op);
  } else if (isa<UpdateOp>(op)) {
    for (auto [number, init] : llvm::enumerate(op->getOperands()))
      readWhole(init, number + 2);
    op->walk([&](ReadOp nested) {
      if (isTensor(nested.getSource()))
        addAccess(nested.getSource(), {.root = op, .path = 1, .repeats = true});
    });
  } else if (hasElements(op)) {
    Value result = op->getResult(0);
    SmallVector<Access, 1> readers = accesses.lookup(result);
    if (!readers.empty() && shouldStore(op, readers))
      stored.insert(result);
    if (stored.contains(result))
      readers = {{.root = op, .rows = getRank(result)}};
    for (const Access &reader : readers)
      addReads(op, reader);
  }
}

void FusionPlan::closeGroup(RowGroup &group) {
  if (group.tensors.empty())
    return;
  if (group.tensors.size() == 1)
    group.rowRank = 0;
  for (Value tensor : ArrayRef(group.tensors).drop_back())
    if (!homes.contains(tensor) &&
        llvm::all_of(accesses[tensor], [&](const Access &access) {
          return access.root->getNumResults() == 1 &&
                 llvm::is_contained(group.tensors, access.root->getResult(0));
        }))
      rowLocal.insert(tensor);
  Operation *last = group.tensors.back().getDefiningOp();
  groups[last] = std::exchange(group, {});
}

void FusionPlan::groupRows() {
  constexpr size_t mostTensors = 16;
  RowGroup group;
  for (Operation *op : operations) {
    bool isMember = hasElements(op) && !inCalls.contains(op) &&
                    stored.contains(op->getResult(0));
    if (!isMember) {
      // The group runs where its last member stands, so only what may read it
      // or end its block has to close it.
      if (callAt.contains(op) || op->hasTrait<OpTrait::IsTerminator>() ||
          isa<AssignOp, CallOp, OutputOp, ReadOp, UpdateOp, dim::ForOp,
              scf::IfOp>(op))
        closeGroup(group);
      continue;
    }

    Value tensor = op->getResult(0);
    unsigned ownRank = std::max(getRank(tensor), 1U) - 1;
    unsigned rank = std::min(group.rowRank, ownRank);
    bool follows = false;
    for (Value member : group.tensors) {
      for (const Access &access : accesses[member]) {
        if (access.root == op) {
          follows = true;
          rank = std::min(rank, access.rows);
        }
      }
    }
    auto fits = [&](Value member) {
      return getRank(member) <= rank + mostRowAxes &&
             getShape(member).take_front(rank) ==
                 getShape(tensor).take_front(rank);
    };
    if (!follows || rank == 0 || group.tensors.size() == mostTensors ||
        !fits(tensor) || !llvm::all_of(group.tensors, fits)) {
      closeGroup(group);
      rank = ownRank;
    }
    group.tensors.push_back(tensor);
    group.rowRank = rank;
  }
}
