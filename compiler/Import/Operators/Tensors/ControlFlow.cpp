//===- ControlFlow.cpp - If, Loop and Scan --------------------------------===//

#include "compiler/Import/Control/Fork.h"
#include "compiler/Import/Control/Repeat.h"
#include "compiler/Import/Operators/Support.h"

using namespace ingot;

/// A Bool scalar.
static Expr readCondition(Node &n, Datum datum) {
  if (datum.container && datum.container->rank)
    datum = datum.container->sequence.getItems()->front();
  if (!datum.tensor || datum.tensor.getType() != DType::Bool)
    n.fail("needs a bool tensor as its condition");
  return n.getBuilder().read(requireSingle(datum.tensor, "a condition"), {});
}

/// Even a condition on elements gets a symbol, so that sizes which differ
/// between its cases still have formulas.
static Cond bindCondition(GraphBuilder &b, Expr condition) {
  return b.facts.simplify(
      ne(b.bind(condition, b.dim(0), b.dim(1), "taken"), 0));
}

static void checkOutputCount(Node &n, const GraphDef &graph, size_t needed) {
  if (graph.outputs.size() < needed)
    n.fail("needs " + Twine(needed) + " outputs from a subgraph that gives " +
           Twine(graph.outputs.size()));
}

static void importIf(Node &n, GraphBuilder &b) {
  const GraphDef *graphs[] = {&n.getGraph("else_branch"),
                              &n.getGraph("then_branch")};
  SmallVector<size_t> wanted = llvm::filter_to_vector(
      llvm::seq(n.getNumResults()), [&](size_t i) { return n.wantsResult(i); });
  auto importSide = [&](bool side) {
    checkOutputCount(n, *graphs[side], n.getNumResults());
    Data outputs = n.importGraph(*graphs[side], {});
    return llvm::map_to_vector(wanted, [&](size_t i) { return outputs[i]; });
  };
  auto setResults = [&](ArrayRef<Datum> results) {
    for (auto [i, result] : llvm::zip(wanted, results))
      n.setResult(i, result);
  };

  Cond condition = bindCondition(b, readCondition(n, n.datum(0)));
  if (b.facts.proves(condition) || b.facts.proves(~condition))
    return setResults(importSide(b.facts.proves(condition)));

  Fork fork(b, condition);
  Data results[2];
  for (bool side : {true, false}) {
    try {
      fork.getSide(side).build([&] { results[side] = importSide(side); });
    } catch (const ModelError &error) {
      fork.ruleOut(side, "takes a branch in which", error);
      if (side)
        return setResults(importSide(false));
      fork.getSide(true).commit();
      return setResults(results[1]);
    }
  }
  for (auto [whenTrue, whenFalse] : llvm::zip(results[1], results[0]))
    if (differInRank(whenTrue, whenFalse))
      throw RankSplit(condition, n.getDef().inputs[0]);
  setResults(fork.join(results[1], results[0]));
}

namespace {

/// The results of a Loop or a Scan: states, and then scan outputs, of which
/// only the wanted ones are collected.
class BodyResults {
public:
  BodyResults(Node &n, size_t stateCount) : n(n), stateCount(stateCount) {
    for (size_t i = stateCount; i < n.getNumResults(); ++i)
      if (n.wantsResult(i))
        scans.push_back(i);
  }

  size_t getCount() const { return std::max(stateCount, n.getNumResults()); }

  Turn makeTurn(Expr goesOn, ArrayRef<Datum> outputs) const {
    Turn turn{goesOn, Data(outputs.take_front(stateCount)), {}};
    for (size_t i : scans) {
      ArrayRef<ValueDef> declared = n.getGraph("body").outputs;
      const DeclaredType &type = declared.take_back(outputs.size())[i].type;
      if (!turn.items.emplace_back(requireRank(outputs[i], type).tensor))
        n.fail("has a scan output that is not a tensor");
    }
    return turn;
  }

  void set(const Repeated &result) const {
    for (auto [i, state] : llvm::enumerate(result.states))
      n.setResult(i, state);
    for (auto [i, stack] : llvm::zip_equal(scans, result.stacks))
      n.setResult(i, stack, stack.getType());
  }

  Node &n;
  size_t stateCount;
  /// The node's outputs that are collected.
  SmallVector<size_t> scans;
};

} // namespace

static unsigned countNestedLoops(const NodeDef &node) {
  unsigned depth = 0;
  for (const GraphDef *graph : node.getSubgraphs())
    for (const NodeDef &inner : graph->nodes)
      depth = std::max(depth, countNestedLoops(inner));
  return depth + (node.op != "If" && !node.getSubgraphs().empty() ? 1 : 0);
}

/// A body is built a few times for each build of the body around it.
static const GraphDef &getBody(Node &n) {
  constexpr unsigned deepest = 8;
  if (countNestedLoops(n.getDef()) > deepest)
    n.fail("holds loops that nest more than " + Twine(deepest) + " deep");
  return n.getGraph("body");
}

static Data getStates(Node &n, size_t begin, size_t end) {
  Data states;
  for (size_t i = begin; i < end; ++i)
    if (!states.emplace_back(n.datum(i)))
      n.fail("lacks the initial value of its state " + Twine(i - begin));
  return states;
}

/// Exporters declare the turn and the condition as scalars or as vectors.
static Expr asDeclared(const GraphDef &body, size_t index, Expr value) {
  bool isVector = index < body.inputs.size() && body.inputs[index].type.shape &&
                  body.inputs[index].type.shape->size() == 1;
  return isVector ? unsqueeze(value, 0) : value;
}

static void importLoop(Node &n, GraphBuilder &b) {
  const GraphDef &body = getBody(n);
  Data states = getStates(n, 2, n.getNumInputs());
  BodyResults results(n, states.size());
  checkOutputCount(n, body, results.getCount() + 1);

  Dim count;
  if (Expr limit = n.optionalInput(0))
    count = max(bindSingle(limit, "a trip count"), 0);
  if (n.datum(1))
    count = select(bindCondition(b, readCondition(n, n.datum(1))),
                   count ? count : b.dim(std::numeric_limits<int64_t>::max()),
                   b.dim(0));

  auto turn = [&](Dim index, ArrayRef<Datum> values) {
    Data inputs = {
        asDeclared(body, 0, b.splat(Number::ofSize(DType::I64, index))),
        asDeclared(body, 1, b.splat(DType::Bool, 1))};
    llvm::append_range(inputs, values);
    Data outputs = n.importGraph(body, inputs);
    // Exporters write `break` so, even in a loop without a condition.
    return results.makeTurn(readCondition(n, outputs[0]),
                            ArrayRef(outputs).drop_front());
  };
  // A body that never runs need not be valid.
  bool isIdle = count && b.facts.proves(le(count, 0)) && results.scans.empty();
  Repeated result =
      isIdle ? Repeated{states, {}} : repeat(b, count, states, turn);
  // A state may start as an optional and end as what that holds.
  for (auto [state, output] :
       llvm::zip(result.states, llvm::drop_begin(body.outputs)))
    state = matchOptional(b, state, output.type);
  results.set(result);
}

static Dim requireSameFirstSize(ArrayRef<Expr> tensors) {
  GraphBuilder &b = tensors.front().getBuilder();
  Dim size = tensors.front().getSize(0);
  for (Expr tensor : tensors)
    size = b.requireEqual(size, tensor.getSize(0),
                          Message() << "scans " << size << " and "
                                    << tensor.getSize(0) << " items together");
  return size;
}

/// Scans along the first axis of each of `sources`.
static Repeated scan(const BodyResults &results, ArrayRef<Datum> states,
                     ArrayRef<Expr> sources, ArrayRef<int64_t> isReversed) {
  Node &n = results.n;
  const GraphDef &body = getBody(n);
  checkOutputCount(n, body, results.getCount());
  Dim length = requireSameFirstSize(sources);
  auto turn = [&](Dim index, ArrayRef<Datum> values) {
    Data inputs(values);
    for (auto [source, reversed] : llvm::zip(sources, isReversed))
      inputs.emplace_back(
          takeAt(source, 0, reversed ? length - 1 - index : index));
    return results.makeTurn({}, n.importGraph(body, inputs));
  };
  return repeat(n.getBuilder(), length, states, turn);
}

static size_t getSourceCount(Node &n, size_t inputs) {
  int64_t count = n.getInt("num_scan_inputs");
  if (count < 1 || std::cmp_greater(count, inputs))
    n.fail("cannot scan " + Twine(count) + " of its " + Twine(inputs) +
           " inputs");
  return count;
}

/// At opset 8 every input has a batch axis, and each row a length of its own.
static void importBatchedScan(Node &n, GraphBuilder &b) {
  size_t sourceCount = getSourceCount(n, n.getNumInputs() - 1);
  BodyResults results(n, n.getNumInputs() - 1 - sourceCount);
  SmallVector<int64_t> directions = n.getInts("directions", sourceCount, 0);
  SmallVector<Expr> inputs;
  for (size_t i : llvm::seq(n.getNumInputs() - 1))
    inputs.push_back(n.inputOfMinRank(i + 1, i < results.stateCount ? 1 : 2));
  Dim batch = requireSameFirstSize(inputs);
  Expr lengths = n.optionalInput(0);
  if (lengths)
    lengths = requireShape(lengths, {batch}, "sequence lengths");

  Repeated rows = repeat(b, batch, {}, [&](Dim row, ArrayRef<Datum>) {
    auto items =
        llvm::map_to_vector(inputs, [&](Expr x) { return takeAt(x, 0, row); });
    Data states(items.begin(), items.begin() + results.stateCount);
    MutableArrayRef<Expr> sources =
        MutableArrayRef(items).take_back(sourceCount);
    Dim longest = requireSameFirstSize(sources), length = longest;
    if (lengths) {
      Dim given = b.bind(lengths[{row}]);
      b.require(ge(given, 0) & le(given, longest),
                Message() << "scans " << given << " of " << longest
                          << " items");
      length = b.bind(lengths[{row}], b.dim(0), longest);
    }
    for (Expr &source : sources)
      source = b.slice(source, 0, b.dim(0), length);

    Repeated scanned = scan(results, states, sources, directions);
    Turn turn;
    for (const Datum &state : scanned.states) {
      if (!state.tensor)
        n.fail("has a state that is not a tensor");
      turn.items.push_back(state.tensor);
    }
    for (Expr stack : scanned.stacks) {
      Shape before(stack.getRank(), b.dim(0)), after = before;
      after[0] = longest - length;
      turn.items.push_back(
          b.pad(stack, b.splat(stack.getType(), 0), before, after));
    }
    return turn;
  });
  ArrayRef<Expr> stacks = rows.stacks;
  results.set({llvm::to_vector_of<Datum>(stacks.take_front(results.stateCount)),
               SmallVector<Expr>(stacks.drop_front(results.stateCount))});
}

static void importScan(Node &n, GraphBuilder &b) {
  if (n.getOpset() < 9)
    return importBatchedScan(n, b);
  size_t sourceCount = getSourceCount(n, n.getNumInputs());
  BodyResults results(n, n.getNumInputs() - sourceCount);
  SmallVector<Expr> sources = n.inputs(results.stateCount);
  for (auto [source, axis] :
       llvm::zip(sources, n.getInts("scan_input_axes", sourceCount, 0)))
    source = b.moveAxis(source, n.normalizeAxis(axis, source.getRank()), 0);

  Repeated result = scan(results, getStates(n, 0, results.stateCount), sources,
                         n.getInts("scan_input_directions", sourceCount, 0));
  size_t scanCount = n.getGraph("body").outputs.size() - results.stateCount;
  SmallVector<int64_t> axes = n.getInts("scan_output_axes", scanCount, 0);
  SmallVector<int64_t> directions =
      n.getInts("scan_output_directions", scanCount, 0);
  for (auto [output, stack] : llvm::zip(results.scans, result.stacks)) {
    size_t i = output - results.stateCount;
    stack = b.moveAxis(directions[i] ? flip(stack, 0) : stack, 0,
                       n.normalizeAxis(axes[i], stack.getRank()));
  }
  results.set(result);
}

namespace ingot {
void addControlFlowOperators(OperatorTable &table) {
  table.add("If", importIf)
      .sizedByValues()
      .note("A branch that no input makes valid fails the runs that take it.");
  table.add("Loop", importLoop).sizedByValues();
  table.add("Scan", importScan).sizedByValues();
}
} // namespace ingot
