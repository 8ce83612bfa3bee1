//===- State.cpp - Keeping tensors from one run to the next ---------------===//
//
// A run that fails must leave the state as it was. So a cache is extended past
// its length, which changes last, and anything else is computed in the
// workspace and copied once nothing can fail.
//
//===----------------------------------------------------------------------===//

#include "compiler/Transform/State.h"

#include "compiler/Builder/StateCells.h"
#include "dialects/Dim/Symbols.h"
#include "llvm/ADT/MapVector.h"

using namespace ingot;
using namespace ingot::graph;
using Role = StateDim::Role;

static void locate(GraphBuilder &b, const StateTensor &tensor) {
  b.setLoc(NameLoc::get(b.getStringAttr("state '" + tensor.input + "'")));
}

StateBuilder::StateBuilder(GraphBuilder &b, Signature &signature,
                           bool halvesCaches)
    : b(b), signature(signature), state(signature.state) {
  Dim capacity;
  for (auto [index, tensor] : llvm::enumerate(state.tensors)) {
    locate(b, tensor);
    Shape room = tensor.shape;
    tensor.hasLength = false;
    for (Dim &size : room) {
      if (!state.isLength(size))
        continue;
      if (!capacity)
        capacity = Dim::get(
            b.create<dim::BindOp>(
                 b.call(rt::Function::StateCapacity, {}, b.getI64Type())[0],
                 b.symbols.next("capacity"), b.dim(0), Dim())
                .getSymbol());
      b.facts.declare(capacity.getSymbol(), b.dim(0), {});
      size = capacity;
      tensor.hasLength = true;
    }
    bool halves = halvesCaches && tensor.hasLength && tensor.type == DType::F32;
    tensor.storedType = halves ? DType::F16 : tensor.type;
    cells.push_back(b.wrap(b.create<StateOp>(
        CellType::get(b.getContext(), b.getTensorType(tensor.storedType, room)),
        index, tensor.input, tensor.output)));
  }
  for (auto [cell, tensor] : llvm::zip(cells, state.tensors)) {
    locate(b, tensor);
    inputs.push_back(readState(cell, b.simplify(tensor.shape), tensor.type));
  }
}

/// The size that some node needs `symbol` to have, so that it cannot start at
/// 0: another input's dimension, or `next` if that is a constant. May be null.
static Dim findTie(Block &entry, const Signature &signature, Symbol symbol,
                   Dim next) {
  Dim tie;
  entry.walk([&](dim::RequireOp op) {
    SymbolSet others;
    op.getCondition().collectSymbols(others);
    if (tie || !others.remove(symbol) || others.size() > 1)
      return;
    auto holds = [&](int64_t own, int64_t other) {
      return op.getCondition().evaluate(
          [&](Symbol s) { return s == symbol ? own : other; });
    };
    if (others.empty()) {
      if (std::optional<int64_t> size = next.getConstant();
          size && holds(0, 0) == false && holds(*size, 0) == true)
        tie = next;
    } else if (int64_t field = signature.findField(others[0]);
               field >= 0 && !signature.dims[field].isHeld &&
               holds(0, 3) == false && holds(3, 3) == true &&
               holds(4, 3) == false) {
      tie = Dim::get(others[0]);
    }
  });
  return tie;
}

bool StateBuilder::revisesLengths(ArrayRef<Expr> outputs) {
  DenseMap<Dim, Dim> nextSizes;
  for (auto [tensor, output] : llvm::zip(state.tensors, outputs)) {
    locate(b, tensor);
    if (!output || output.getType() != tensor.type ||
        output.getRank() != std::ssize(tensor.shape))
      b.fail("is a tensor of " + getName(tensor.type) + " and of rank " +
             Twine(tensor.shape.size()) + ", and '" + tensor.output +
             "' is not");
    for (auto [size, next] : llvm::zip(tensor.shape, output.getShape()))
      nextSizes.try_emplace(size, next);
  }

  bool revises = false;
  for (StateDim &dim : state.dims) {
    Symbol symbol = b.getStringAttr(dim.field);
    Dim size = Dim::get(symbol), next = nextSizes.lookup(size);
    const DimField &field = signature.dims[signature.findField(dim.field)];
    if (dim.role == Role::Fixed) {
      bool grows = !field.isHeld && next != size && next.getStride(symbol) &&
                   next.getStride(symbol).is(1);
      dim.role = grows ? Role::Grows : dim.role;
      revises |= grows;
    } else if (Dim tie = field.isHeld
                             ? findTie(*b.getBlock(), signature, symbol, next)
                             : Dim()) {
      for (StateTensor &tensor : state.tensors)
        llvm::replace(tensor.shape, size, tie);
      signature.dims.erase(signature.dims.begin() +
                           signature.findField(dim.field));
      dim = {tie.getSymbol() ? tie.str() : "", Role::Fixed};
      revises = true;
    } else if (next == size || field.lower.value_or(0) > 0) {
      b.setLoc(b.getUnknownLoc());
      b.fail("the state's dimension '" + dim.field + "' starts at 0, but " +
             (next == size ? "no run changes it; give its size with --dim " +
                                 dim.field + "=SIZE"
                           : "--dim does not allow that"));
    } else if (next.uses(symbol)) {
      dim.role = Role::Grows;
    }
  }
  std::vector<StateDim> unique;
  for (const StateDim &dim : state.dims)
    if (!dim.field.empty() && llvm::none_of(unique, [&](const StateDim &other) {
          return other.field == dim.field;
        }))
      unique.push_back(dim);
  state.dims = unique;
  return revises;
}

bool StateBuilder::appendInPlace(size_t index, Value value) {
  Expr cell = cells[index];
  const StateTensor &tensor = state.tensors[index];
  // The cache may be joined with its axes in another order.
  auto order = llvm::to_vector(llvm::seq(cell.getRank()));
  if (auto transpose = value.getDefiningOp<TransposeOp>()) {
    order = llvm::to_vector(transpose.getPermutation());
    value = transpose.getInput();
  }
  SmallVector<int64_t> inverse(order.size());
  for (auto [axis, from] : llvm::enumerate(order))
    inverse[from] = static_cast<int64_t>(axis);
  auto concat = value.getDefiningOp<ConcatOp>();
  if (!concat)
    return false;
  Value first = concat.getInputs().front();
  if (!llvm::is_sorted(order)) {
    auto transpose = first.getDefiningOp<TransposeOp>();
    if (!transpose || !llvm::equal(transpose.getPermutation(), inverse))
      return false;
    first = transpose.getInput();
  }
  int64_t axis = inverse[concat.getAxis()];
  if (first != inputs[index].getValue() || !state.isLength(tensor.shape[axis]))
    return false;

  OpBuilder::InsertionGuard guard(b);
  LocationScope location(b, concat.getLoc());
  b.setInsertionPoint(concat);
  Shape shape = llvm::map_to_vector<4>(
      order, [&](int64_t from) { return getShape(concat)[from]; });
  reserveState(b, shape[axis]);
  Shape starts(shape.size(), b.dim(0));
  starts[axis] = tensor.shape[axis];
  for (Value part : concat.getInputs().drop_front()) {
    b.assign(cell, b.transpose(b.wrap(part), order), starts);
    concat->getPrevNode()->setAttr(appendsAttribute, b.getUnitAttr());
    starts[axis] = starts[axis] + getShape(part)[concat.getAxis()];
  }
  concat.replaceAllUsesWith(
      b.transpose(readState(cell, shape, tensor.type), inverse).getValue());
  return true;
}

/// A value leaves a branch through a cell, which it need not be copied to.
Cond StateBuilder::placeInBranches(size_t index, Value value,
                                   bool isOnlyReader) {
  Cond placed = Cond::get(b.getContext(), false);
  isOnlyReader &= value.use_empty();
  if (auto slice = value.getDefiningOp<SliceOp>()) {
    if (!llvm::all_of(slice.getStarts(), [](Dim x) { return x.is(0); }) ||
        !llvm::all_of(slice.getSteps(), [](Dim x) { return x.is(1); }))
      return placed;
    value = slice.getInput();
    isOnlyReader &= value.hasOneUse();
  }
  auto snapshot = value.getDefiningOp<SnapshotOp>();
  if (!snapshot || !snapshot.getCell().getDefiningOp<CellOp>())
    return placed;
  SmallVector<AssignOp> assigns;
  for (Operation *user : snapshot.getCell().getUsers()) {
    auto assign = dyn_cast<AssignOp>(user);
    if (user != snapshot && (!assign || !isa<scf::IfOp>(user->getParentOp()) ||
                             user->getParentOp()->getBlock() != b.getBlock() ||
                             llvm::any_of(assigns, [&](AssignOp other) {
                               return other->getParentOp() !=
                                          user->getParentOp() ||
                                      other->getBlock() == user->getBlock();
                             })))
      return placed;
    if (assign)
      assigns.push_back(assign);
  }
  for (AssignOp assign : assigns) {
    auto branch = cast<scf::IfOp>(assign->getParentOp());
    auto test = branch.getCondition().getDefiningOp<dim::TestOp>();
    if (!test || (assign.getValue() != inputs[index].getValue() &&
                  !appendInPlace(index, assign.getValue())))
      continue;
    placed = placed |
             (assign->getBlock() == branch.thenBlock() ? test.getCondition()
                                                       : ~test.getCondition());
    if (isOnlyReader)
      assign.erase();
  }
  return placed;
}

Cond StateBuilder::place(size_t index, Value value, bool isOnlyReader) {
  if (matchState(value) == cells[index].getValue().getDefiningOp() ||
      appendInPlace(index, value))
    return Cond::get(b.getContext(), true);
  return placeInBranches(index, value, isOnlyReader);
}

void StateBuilder::update(ArrayRef<Expr> outputs) {
  struct Copy {
    Cond happens;
    Expr value;
  };
  SmallVector<Copy> copies;
  llvm::MapVector<Dim, Dim> lengths;
  for (auto [index, tensor, output] : llvm::enumerate(state.tensors, outputs)) {
    locate(b, tensor);
    Shape shape = output.getShape();
    Cond fits = Cond::get(b.getContext(), true);
    for (auto [size, next] : llvm::zip(tensor.shape, shape))
      if (!state.isLength(size))
        fits = fits & eq(size, next);
    // A merged decoder gives an empty tensor for a cache that it leaves alone.
    Cond stays = Cond::get(b.getContext(), false);
    if (skipViews(output).getDefiningOp<SnapshotOp>())
      stays = b.facts.simplify(~fits & eq(output.getCount(), 0));
    b.require(fits | stays, Message()
                                << "has the shape " << tensor.shape << ", and '"
                                << tensor.output << "' gives " << shape);
    for (auto [size, next] : llvm::zip(tensor.shape, shape)) {
      if (!state.isLength(size))
        continue;
      Dim length = b.facts.simplify(select(stays, size, next));
      Dim common = lengths.try_emplace(size, length).first->second;
      b.require(eq(common, length),
                Message() << "gets a length of " << length
                          << ", and another with its dimension " << common);
    }

    bool isOnlyReader = llvm::count_if(outputs, [&](Value other) {
                          return other == output.getValue();
                        }) == 1;
    Cond placed = place(index, output, isOnlyReader);
    tensor.isInPlace = !placed.isFalse() || !stays.isFalse();
    Cond happens = b.facts.simplify(~placed & ~stays);
    copies.push_back({happens, happens.isFalse()
                                   ? Expr()
                                   : b.cast(output, tensor.storedType)});
  }

  for (auto [size, length] : lengths)
    reserveState(b, length);
  for (auto [index, tensor, copy] : llvm::enumerate(state.tensors, copies)) {
    locate(b, tensor);
    b.when(b.scalar(copy.happens), [&] {
      b.call(rt::Function::WriteState,
             {cells[index], b.dim(static_cast<int64_t>(index)), copy.value,
              copy.value.getShape()});
    });
  }
  for (auto [index, dim] : llvm::enumerate(state.dims))
    if (dim.role != Role::Fixed)
      b.call(rt::Function::SetStateLength,
             {b.dim(static_cast<int64_t>(index)),
              lengths.lookup(Dim::get(b.getStringAttr(dim.field)))});
}
