//===- Repeat.cpp - Loops over whole tensors ------------------------------===//

#include "compiler/Import/Control/Repeat.h"

#include "compiler/Builder/Axes.h"
#include "compiler/Import/Control/Lists.h"
#include "compiler/Import/Control/State.h"

using namespace ingot;
using Exprs = GraphBuilder::Exprs;

/// Whether a count can bound sizes. Exporters write a huge one for "no limit".
static bool isRealistic(const GraphBuilder &b, Dim turns) {
  constexpr int64_t most = 4096;
  Dim bound = b.facts.getUpperBound(turns, std::not_fn(followsFromDimensions));
  auto one = [](Symbol) { return std::optional<int64_t>(1); };
  return bound && bound.evaluate(one).value_or(most + 1) <= most;
}

namespace {

/// Gathers one item from every turn.
class Collector {
public:
  Collector(Expr sample, Draft &trial)
      : b(&sample.getBuilder()), type(sample.getType()),
        sizes(sample.getShape()) {
    for (Dim &size : sizes)
      if (trial.isLocal(size))
        size = {};
  }

  void open(Dim mostTurns, bool mayStop) {
    // Conditions that keep a size from being negative are checked in the body.
    for (Dim &size : sizes)
      if (size && !b->facts.proves(ge(size, 0)))
        size = max(size, 0);
    Shape shape = join({mostTurns}, sizes);
    if (llvm::is_contained(shape, Dim()) ||
        (mayStop && !isWorthReserving(*b, type, shape)))
      list = callFor(*b, rt::Function::NewList, {});
    else
      cell = b->cell(type, shape);
  }

  void put(Dim turn, Expr item) const {
    if (list)
      return insertItem(list, turn, item);
    Shape starts(cell.getRank(), b->dim(0));
    starts[0] = turn;
    b->assign(cell, unsqueeze(item, 0), starts);
  }

  Expr take(Dim turns) const {
    if (list)
      return Sequence::ofList(type, list, turns, ItemShape::of(sizes)).stack(0);
    return b->slice(b->snapshot(cell), 0, b->dim(0), turns);
  }

private:
  GraphBuilder *b;
  DType type;
  /// Null for a size that has no formula outside the loop.
  Shape sizes;
  Expr cell, list;
};

class LoopBuilder {
public:
  LoopBuilder(GraphBuilder &b, Dim count, ArrayRef<Datum> initial,
              LoopBody body)
      : b(b), count(count), body(body) {
    for (const Datum &datum : initial)
      states.emplace_back(b, datum);
  }

  /// Finds the forms of the states and the items. If `wantsLikeTurns`, gives up
  /// once a state's rank changes, or only some turns can be built.
  bool analyze(bool wantsLikeTurns);
  Repeated build();

private:
  bool tryTurn();
  Turn buildTurn(Dim turn);
  /// Gives how many turns ran.
  Dim buildLoop(Dim limit);

  GraphBuilder &b;
  Dim count;
  LoopBody body;
  std::vector<State> states;
  std::vector<Collector> collectors;
  bool mayStop = false, failsInSomeTurn = false;
};

} // namespace

Turn LoopBuilder::buildTurn(Dim turn) {
  return body(turn, llvm::map_to_vector(states, [&](State &state) {
                return state.take(turn);
              }));
}

/// Returns whether the guesses about the states held.
bool LoopBuilder::tryTurn() {
  bool changed = false;
  Draft trial(b);
  trial.build([&] {
    Symbol symbol = b.symbols.next("i");
    Dim turn = Dim::get(symbol);
    bool isBounded = isRealistic(b, count) && !count.is(0);
    b.facts.declare(symbol, b.dim(0), isBounded ? count - 1 : Dim());
    trial.addSymbol(symbol);
    for (State &state : states)
      state.open({}, /*mayStop=*/true);

    Turn result = buildTurn(turn);
    for (auto [state, next] : llvm::zip_equal(states, result.states))
      changed |= state.revise(next, turn, trial);
    collectors.clear();
    for (Expr item : result.items)
      collectors.emplace_back(item, trial);
    std::optional<Number> known =
        result.goesOn ? b.getSplat(result.goesOn) : std::nullopt;
    mayStop = result.goesOn && !(known && known->getBits() != 0);
    failsInSomeTurn = llvm::any_of(
        b.getInsertionBlock()->getOps<dim::RequireOp>(), [&](auto require) {
          return !require.getLimit() &&
                 require.getCondition().usesOnly(
                     [&](Symbol s) { return s == symbol; });
        });
  });
  return !changed;
}

bool LoopBuilder::analyze(bool wantsLikeTurns) {
  while (!tryTurn())
    if (wantsLikeTurns &&
        llvm::any_of(states, [](const State &s) { return s.changesRank(); }))
      return false;
  return !wantsLikeTurns || !failsInSomeTurn;
}

Dim LoopBuilder::buildLoop(Dim limit) {
  auto turn = [&](Dim index, ArrayRef<Expr>) -> Exprs {
    Block *block = b.getInsertionBlock();
    Operation *mark = block->empty() ? nullptr : &block->back();
    if (limit)
      b.require(lt(index, limit), Message() << "takes more than the " << limit
                                            << " turns that --dim allows");
    Turn result = buildTurn(index);
    for (auto [collector, item] : llvm::zip_equal(collectors, result.items))
      collector.put(index, item);
    for (auto [state, next] : llvm::zip_equal(states, result.states))
      state.put(next);
    releaseLists(b, mark);
    return mayStop ? Exprs{result.goesOn, b.scalar(index + 1)} : Exprs();
  };
  if (count.is(0))
    return count;
  if (!mayStop) {
    b.loop(b.dim(0), count, {}, turn);
    return count;
  }
  Exprs last =
      b.loop(b.dim(0), count, {b.scalar(DType::Bool, 1), b.scalar(b.dim(0))},
             turn, dim::LoopKind::Conditional);
  return b.bind(last[1], b.dim(0), isRealistic(b, count) ? count : Dim(),
                "turns");
}

Repeated LoopBuilder::build() {
  Dim mostTurns = !mayStop || isRealistic(b, count) ? count : Dim(), limit;
  std::optional<int64_t> allowed =
      mayStop ? b.sizeNames.getLimits("turns").upper : std::nullopt;
  if (allowed) {
    limit = b.dim(*allowed);
    mostTurns = b.facts.simplify(min(count, limit));
  }
  for (State &state : states)
    state.open(mostTurns, mayStop);
  for (Collector &collector : collectors)
    collector.open(mostTurns, mayStop);

  Dim turns = buildLoop(limit);
  Repeated result;
  for (State &state : states)
    result.states.push_back(state.take(turns));
  for (const Collector &collector : collectors)
    result.stacks.push_back(collector.take(turns));
  return result;
}

namespace {

/// Builds the first turns one by one, for as long as they differ in a way that
/// one body cannot cover.
class Peeler {
public:
  Peeler(GraphBuilder &b, Dim count, ArrayRef<Datum> states, LoopBody body)
      : b(b), remaining(count), states(states), body(body) {}

  Repeated run();

private:
  std::optional<Repeated> tryLoop();
  void peel();
  bool canUnroll() const {
    constexpr int64_t mostUnrolled = 256;
    std::optional<int64_t> count = remaining.getConstant();
    return count && *count > 0 && *count + done <= mostUnrolled;
  }

  GraphBuilder &b;
  Dim remaining;
  Data states;
  LoopBody body;
  int64_t done = 0;
  /// Once set, all turns are peeled if they can be.
  bool unrolls = false;
  /// For each scan output, the items so far, each with a leading 1.
  SmallVector<SmallVector<Expr>> parts;
};

} // namespace

std::optional<Repeated> Peeler::tryLoop() {
  auto later = [&](Dim turn, ArrayRef<Datum> values) {
    return body(turn + done, values);
  };
  LoopBuilder loop(b, remaining, states, later);
  // A state often starts as a placeholder of another rank.
  bool canPeel = canUnroll() || (done == 0 && b.facts.proves(ge(remaining, 1)));
  try {
    if (!loop.analyze(/*wantsLikeTurns=*/canPeel)) {
      unrolls = done > 0;
      return std::nullopt;
    }
  } catch (const ModelError &) {
    if (!canUnroll())
      throw;
    unrolls = true;
    return std::nullopt;
  }
  return loop.build();
}

void Peeler::peel() {
  Turn turn = body(b.dim(done++), states);
  states = turn.states;
  parts.resize(turn.items.size());
  for (auto [items, item] : llvm::zip_equal(parts, turn.items))
    items.push_back(unsqueeze(item, 0));
  remaining = remaining - 1;
  if (turn.goesOn)
    remaining = select(ne(b.bind(turn.goesOn, b.dim(0), b.dim(1), "taken"), 0),
                       remaining, b.dim(0));
  remaining = b.facts.simplify(remaining);
}

Repeated Peeler::run() {
  std::optional<Repeated> rest;
  do {
    if (!unrolls || !canUnroll())
      rest = tryLoop();
    if (!rest)
      peel();
  } while (!rest && !remaining.is(0));

  if (rest && done == 0)
    return *rest;
  Repeated result{rest ? rest->states : states, {}};
  for (auto [i, items] : llvm::enumerate(parts)) {
    if (rest)
      items.push_back(rest->stacks[i]);
    result.stacks.push_back(concatSkippingEmpty(items, 0));
  }
  return result;
}

Repeated ingot::repeat(GraphBuilder &b, Dim count, ArrayRef<Datum> states,
                       LoopBody body) {
  count = count ? b.facts.simplify(count)
                : b.dim(std::numeric_limits<int64_t>::max());
  return Peeler(b, count, states, body).run();
}
