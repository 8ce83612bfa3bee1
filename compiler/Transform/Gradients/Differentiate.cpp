//===- Differentiate.cpp - The backward pass of a graph -------------------===//
//
// Operations are visited last to first. A cell has a cell for its gradient, and
// a loop or a branch gets a twin that builds its body again and then goes back
// through it.
//
//===----------------------------------------------------------------------===//

#include "compiler/Transform/Gradients/Differentiate.h"

#include "compiler/Builder/Axes.h"
#include "compiler/Builder/Element.h"
#include "compiler/Builder/Expr.h"
#include "compiler/Transform/Gradients/Activity.h"
#include "compiler/Transform/Gradients/Recompute.h"
#include "compiler/Transform/Gradients/Rules.h"
#include "dialects/ContainsOp.h"
#include "llvm/ADT/MapVector.h"

using namespace ingot;
using namespace ingot::graph;
using Exprs = GraphBuilder::Exprs;

Expr ingot::copyOpaquely(Expr tensor) {
  GraphBuilder &b = tensor.getBuilder();
  Expr cell = b.cell(tensor.getType(), tensor.getShape());
  b.assign(cell, tensor);
  return b.snapshot(cell);
}

static bool isCell(Value value) { return isa<CellType>(value.getType()); }

static bool isReadIn(Value cell, Operation *op) {
  return llvm::any_of(cell.getUsers(), [&](Operation *user) {
    return !isa<AssignOp>(user) && op->isAncestor(user);
  });
}

static Expr getBlock(Expr cell, ArrayRef<Dim> starts, ArrayRef<Dim> sizes) {
  GraphBuilder &b = cell.getBuilder();
  return b.slice(b.snapshot(cell), starts, sizes,
                 Shape(sizes.size(), b.dim(1)));
}

namespace {

class Differentiator {
public:
  explicit Differentiator(GraphBuilder &b) : b(b) {}

  void add(Value tensor, Expr gradient);
  void reverse(Operation *op, Scores &scores);

  Activity activity;
  DenseMap<Value, Expr> gradients;

private:
  /// For cells that are read, what they held when a region was entered.
  using Contents = llvm::MapVector<Value, Expr>;

  Expr getSum(Value value);
  void addToBlock(Expr sum, Expr gradient, ArrayRef<Dim> starts = {});
  void reverseAssign(AssignOp op);
  void reverseControl(Operation *op);
  void reverseLoop(dim::ForOp op, ArrayRef<Value> cells);
  void reverseBranch(scf::IfOp op, ArrayRef<Value> cells);
  void reverseBlock(Block &block, const Contents &contents,
                    const DenseMap<Symbol, Dim> &symbols);

  GraphBuilder &b;
  /// Cells with the gradients of cells, and of the tensors that the region at
  /// hand captures.
  DenseMap<Value, Expr> sums;
};

} // namespace

Expr Differentiator::getSum(Value value) {
  Expr &sum = sums[value];
  if (!sum) {
    Expr zeros = getZeroGradient(b, value);
    sum = b.cell(zeros.getType(), zeros.getShape());
    b.assign(sum, zeros);
  }
  return sum;
}

void Differentiator::addToBlock(Expr sum, Expr gradient, ArrayRef<Dim> starts) {
  b.assign(sum,
           gradient + (starts.empty()
                           ? b.snapshot(sum)
                           : getBlock(sum, starts, gradient.getShape())),
           starts);
}

void Differentiator::add(Value tensor, Expr gradient) {
  gradient = b.reshape(gradient, b.wrap(tensor).getShape());
  if (Expr sum = sums.lookup(tensor))
    return addToBlock(sum, gradient);
  Expr &whole = gradients[tensor];
  whole = whole ? whole + gradient : gradient;
}

void Differentiator::reverseAssign(AssignOp op) {
  Expr sum = sums.lookup(op.getCell());
  if (!sum)
    return;
  if (activity.contains(op.getValue()))
    add(op.getValue(),
        getBlock(sum, op.getStarts(), b.wrap(op.getValue()).getShape()));
  b.assign(sum, getZeroGradient(b, op.getValue()), op.getStarts());
}

void Differentiator::reverseBlock(Block &block, const Contents &contents,
                                  const DenseMap<Symbol, Dim> &symbols) {
  IRMapping values;
  for (auto [cell, held] : contents) {
    Expr own = b.cell(held.getType(), held.getShape());
    b.assign(own, held);
    values.map(cell, own.getValue());
    if (Expr sum = sums.lookup(cell)) {
      activity.insert(own);
      sums[own] = sum;
    }
  }
  SmallVector<Operation *> copies = copyBlock(b, block, values, symbols);
  // These would change what the forward pass has left.
  SmallVector<AssignOp> outward;
  for (Operation *copy : copies)
    copy->walk([&](AssignOp assign) {
      if (!b.getInsertionBlock()->getParent()->isAncestor(
              assign.getCell().getParentRegion()))
        outward.push_back(assign);
    });
  activity.propagate(copies);
  Scores scores(b, {});
  for (Operation *copy : llvm::reverse(copies))
    reverse(copy, scores);
  for (AssignOp assign : outward)
    assign.erase();
}

/// The forward loop records the cells that it reads, turn by turn.
void Differentiator::reverseLoop(dim::ForOp op, ArrayRef<Value> cells) {
  if (op.getNumResults() > 0)
    refuseGradient(b, "its loop ends on a condition, or changes the shape of "
                      "what it carries");
  Dim turns = max(op.getEnd() - op.getBegin(), 0);
  Exprs records;
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(op);
    for (Value cell : cells)
      records.push_back(b.cell(getDType(cell), join(turns, getShape(cell))));
  }
  // A region of its own, also for a single turn.
  auto backward = b.create<dim::ForOp>(b.symbols.next("i"), b.dim(0), turns,
                                       ValueRange(), dim::LoopKind::Sequential);
  OpBuilder::InsertionGuard guard(b);
  Facts outer = b.facts;
  b.setInsertionPointToEnd(backward.getBody());
  learnOnEntry(backward.getRegion(), b.facts);
  Dim turn = turns - 1 - Dim::get(backward.getSymbol());
  Contents contents;
  for (auto [cell, record] : llvm::zip(cells, records))
    contents[cell] = takeAt(b.snapshot(record), 0, turn);
  reverseBlock(*op.getBody(), contents,
               {{op.getSymbol(), op.getBegin() + turn}});
  b.create<dim::YieldOp>();
  b.facts = outer;

  b.setInsertionPointToStart(op.getBody());
  for (auto [cell, record] : llvm::zip(cells, records))
    b.assign(record, unsqueeze(b.snapshot(b.wrap(cell)), 0),
             withEntry(Shape(record.getRank(), b.dim(0)), 0,
                       Dim::get(op.getSymbol()) - op.getBegin()));
}

void Differentiator::reverseBranch(scf::IfOp op, ArrayRef<Value> cells) {
  Contents contents;
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(op);
    for (Value cell : cells)
      contents[cell] = b.snapshot(b.wrap(cell));
  }
  auto reverseSide = [&](Block *side) {
    if (side)
      reverseBlock(*side, contents, DenseMap<Symbol, Dim>());
    return Exprs();
  };
  b.branch(
      b.wrap(op.getCondition()), [&] { return reverseSide(op.thenBlock()); },
      [&] { return reverseSide(op.elseBlock()); });
}

void Differentiator::reverseControl(Operation *op) {
  llvm::SetVector<Value> used = getValuesUsed(op);
  if (llvm::none_of(used,
                    [&](Value x) { return isCell(x) && sums.contains(x); }))
    return;
  if (containsOp(*op, [](Operation *nested) {
        return isa<CallOp>(nested) && !isMemoryEffectFree(nested);
      }))
    refuseGradient(b, "its body draws random numbers or works on sequences");
  SmallVector<Value> cells, tensors;
  for (Value value : used) {
    if (isCell(value) && isReadIn(value, op))
      cells.push_back(value);
    if (!activity.contains(value) || sums.contains(value))
      continue;
    if (isTensor(value))
      tensors.push_back(value);
    if (isTensor(value) || isCell(value))
      getSum(value);
  }
  if (auto loop = dyn_cast<dim::ForOp>(op))
    reverseLoop(loop, cells);
  else
    reverseBranch(cast<scf::IfOp>(op), cells);
  for (Value tensor : tensors) {
    Expr sum = b.snapshot(sums[tensor]);
    sums.erase(tensor);
    add(tensor, sum);
  }
}

void Differentiator::reverse(Operation *op, Scores &scores) {
  LocationScope location(b, op->getLoc());
  if (auto assign = dyn_cast<AssignOp>(op))
    return reverseAssign(assign);
  if (isa<dim::ForOp, scf::IfOp>(op))
    return reverseControl(op);
  auto given = llvm::map_to_vector(
      op->getResults(), [&](Value x) { return gradients.lookup(x); });
  auto isWanted = [&](Value value) { return activity.contains(value); };
  if (llvm::none_of(given, [](Expr g) { return static_cast<bool>(g); }) ||
      llvm::none_of(getValuesUsed(op), isWanted))
    return;
  if (std::optional<Location> node = activity.findQuantization(op)) {
    b.setLoc(*node);
    refuseGradient(b, "it turns floats into integers");
  }
  if (auto snapshot = dyn_cast<SnapshotOp>(op))
    return addToBlock(getSum(snapshot.getCell()), given[0]);
  // A turn of a loop that reads a row must not cost a pass over all rows.
  if (auto slice = dyn_cast<SliceOp>(op);
      slice && sums.contains(slice.getInput()) &&
      llvm::all_of(slice.getSteps(), [](Dim step) { return step.is(1); }))
    return addToBlock(sums[slice.getInput()], given[0], slice.getStarts());

  auto recall = [&](Value value) { return scores.recall(value); };
  auto addTo = [&](Value tensor, Expr gradient) { add(tensor, gradient); };
  Flow flow{b, isWanted, recall, addTo};
  if (applyTensorRule(flow, op, given[0]) || reverseFourier(flow, op, given))
    return;
  if (!isa<UpdateOp>(op) && !hasElements(op))
    refuseGradient(b, "it runs in a function of the runtime, or of yours");
  reverseScalarCode(flow, op, given);
}

void ingot::differentiate(Expr result, Expr seed, ArrayRef<Expr> weights,
                          function_ref<void(size_t, Expr)> take) {
  GraphBuilder &b = result.getBuilder();
  auto operations =
      llvm::to_vector(llvm::make_pointer_range(*b.getInsertionBlock()));
  Differentiator differentiator(b);
  DenseMap<Value, size_t> unread;
  for (auto [index, weight] : llvm::enumerate(weights)) {
    differentiator.activity.insert(weight);
    unread[weight] = index;
  }
  differentiator.activity.propagate(operations);
  DenseMap<Operation *, SmallVector<size_t>> firstReadBy;
  for (Operation *op : operations)
    for (Value value : getValuesUsed(op))
      if (auto found = unread.find(value); found != unread.end()) {
        firstReadBy[op].push_back(found->second);
        unread.erase(found);
      }

  auto finish = [&](size_t index) {
    Expr gradient = differentiator.gradients.lookup(weights[index]);
    if (std::optional<Location> node =
            gradient ? std::nullopt
                     : findFlatNode(operations, weights[index], result)) {
      b.setLoc(*node);
      refuseGradient(b, "its result changes in steps");
    }
    take(index, gradient);
  };
  differentiator.add(result, seed);
  Scores scores(b, operations);
  for (Operation *op : llvm::reverse(operations)) {
    differentiator.reverse(op, scores);
    llvm::for_each(firstReadBy.lookup(op), finish);
  }
  for (auto [index, weight] : llvm::enumerate(weights))
    if (unread.contains(weight))
      finish(index);
}
