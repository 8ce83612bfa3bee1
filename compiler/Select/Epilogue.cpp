//===- Epilogue.cpp - Finding the work that follows a product -------------===//

#include "compiler/Select/Epilogue.h"

#include "compiler/Builder/Indexing.h"
#include "compiler/Builder/Quantized.h"
#include "dialects/Runtime/Runtime.h"

using namespace ingot;

/// Bounds the code in one epilogue, and the search for it.
constexpr size_t mostOperations = 64;

Shape ingot::moveIndex(GraphBuilder &b, Operation *view, ArrayRef<Dim> index) {
  if (auto transpose = dyn_cast<graph::TransposeOp>(view))
    return llvm::map_to_vector<4>(transpose.getPermutation(),
                                  [&](int64_t axis) { return index[axis]; });
  return reshapeIndex(index, b.wrap(view->getOperand(0)).getShape(),
                      b.wrap(view->getResult(0)).getShape(), b.getContext(),
                      b.facts);
}

Shape Epilogue::getResultIndex(GraphBuilder &b, ArrayRef<Dim> index) const {
  Shape moved(index);
  for (Operation *view : views)
    moved = moveIndex(b, view, moved);
  return moved;
}

/// The fewest elementwise operations, in order, that use up `start` and leave
/// one result. Empty if there are none.
static SmallVector<Operation *>
findElementwiseStep(Value start, function_ref<bool(Operation *)> accepts) {
  SmallVector<Operation *> step;
  llvm::SmallSetVector<Operation *, 8> waiting(start.user_begin(),
                                               start.user_end());
  while (!waiting.empty() && step.size() < mostOperations) {
    if (!llvm::all_of(waiting, accepts))
      return {};
    Operation *next =
        *llvm::min_element(waiting, [](Operation *x, Operation *y) {
          return x->isBeforeInBlock(y);
        });
    waiting.remove(next);
    step.push_back(next);
    if (waiting.empty())
      return step;
    waiting.insert(next->user_begin(), next->user_end());
  }
  return {};
}

Epilogue ingot::growEpilogue(GraphBuilder &b, Value source,
                             const DenseSet<Operation *> &taken,
                             bool alsoByColumns) {
  Facts::Scope scope(b.facts);
  Shape index;
  for (Dim size : b.wrap(source).getShape())
    index.push_back(Dim::get(b.declareIndex(size)));
  Symbol column = index.back().getSymbol();
  Symbol row;
  if (alsoByColumns) {
    Shape pixels(graph::getShape(source).drop_front().drop_back());
    row = b.declareIndex(product(b.getContext(), pixels));
    llvm::copy(delinearize(Dim::get(row), b.simplify(pixels), b.facts),
               index.begin() + 1);
  }
  unsigned widest = std::max(getBitWidth(graph::getDType(source)), 32U);

  auto isFree = [&](Operation *op) {
    return op->getBlock() == source.getParentBlock() && !taken.contains(op);
  };
  auto takesVectors = [&](Operation *op) {
    return isFree(op) && isa<graph::ElementwiseOp>(op) &&
           (getBitWidth(graph::getDType(op->getResult(0))) <= widest ||
            !rt::targetHas(op, rt::Capability::Vectors));
  };

  Epilogue best{source, source, {}, {}}, trial = best, narrowest = best;
  auto getBits = [](const Epilogue &epilogue) {
    return getBitWidth(graph::getDType(epilogue.result));
  };
  while (trial.operations.size() < mostOperations) {
    Operation *user =
        trial.result.hasOneUse() ? *trial.result.user_begin() : nullptr;
    bool isView = isa_and_present<graph::ReshapeOp, graph::TransposeOp>(user) &&
                  isFree(user);
    if (isView) {
      index = moveIndex(b, user, index);
      trial.views.push_back(user);
    }
    SmallVector<Operation *> step =
        isView ? SmallVector<Operation *>{user}
               : findElementwiseStep(trial.result, takesVectors);
    if (step.empty())
      break;
    trial.operations.append(step);
    trial.result = step.back()->getResult(0);

    Dim offset = b.facts.simplify(
        linearize(b.getContext(), index, b.wrap(trial.result).getShape()));
    Dim stride = offset.getStride(column);
    Dim rowStride = alsoByColumns ? offset.getStride(row) : b.dim(0);
    if (isView) {
      // A view is free for its consumer, so take it only if it costs nothing.
      if (stride && rowStride && (stride.is(1) || rowStride.is(1)))
        best = trial;
      continue;
    }
    bool readsOthers = llvm::any_of(step, [&](Operation *op) {
      return llvm::any_of(op->getOperands(), [&](Value operand) {
        return operand != source && !b.getSplat(operand) &&
               !llvm::is_contained(trial.operations, operand.getDefiningOp());
      });
    });
    if (!stride || !rowStride ||
        (readsOthers && !llvm::all_of(index, [&](Dim position) {
           return static_cast<bool>(position.getStride(column));
         })))
      break;
    best = trial;
    if (getBits(best) <= getBits(narrowest))
      narrowest = best;
  }
  // It ends within a sum of fixed-point terms, which its reader can make.
  if (getBits(best) > widest && isInteger(graph::getDType(best.result)))
    best = narrowest;
  // Its readers can dequantise for themselves, from a quarter of the memory.
  if (std::optional<Dequantized> parts =
          matchDequantized(best.result, /*mostBits=*/16)) {
    auto *last =
        llvm::find(best.operations, parts->centered.values.getDefiningOp());
    if (last != best.operations.end()) {
      best.result = parts->centered.values;
      best.operations.erase(last + 1, best.operations.end());
      llvm::erase_if(best.views, [&](Operation *view) {
        return !llvm::is_contained(best.operations, view);
      });
    }
  }
  return best;
}
