//===- Recurrent.cpp - RNN, GRU and LSTM ----------------------------------===//
//
// The inputs of all steps and directions meet their weights in one product,
// ahead of the loop. A step then multiplies only the hidden state.
//
//===----------------------------------------------------------------------===//

#include "compiler/Import/Operators/Layers/Quantization.h"
#include "compiler/Import/Operators/Math/Activation.h"

using namespace ingot;
using Exprs = GraphBuilder::Exprs;

namespace {

/// What a step of one direction works with.
struct Cell {
  /// Gates `first` to `first + count` of a matrix with a column for each unit.
  Expr getGates(Expr all, int64_t first, int64_t count = 1) const {
    GraphBuilder &b = all.getBuilder();
    return b.slice(all, all.getRank() - 1, hidden * first, hidden * count);
  }
  /// The hidden state's share of all gates.
  Expr multiply(Expr h) const {
    if (!scale)
      return h.getBuilder().matmul(h, weights);
    return multiplyQuantized(quantizeDynamically(h), {weights, scale, zero});
  }
  Expr activate(size_t function, Expr x) const {
    return activations[function](clip ? min(max(x, -*clip), *clip) : x);
  }

  Dim hidden;
  /// Shaped [hidden, gates * hidden].
  Expr weights;
  /// The part of the bias that cannot be added ahead of the loop. May be null.
  Expr lateBias;
  /// May be null.
  Expr peepholes;
  ArrayRef<Activation> activations;
  std::optional<double> clip;
  /// Of `weights`, if they are quantised.
  Expr scale, zero;
};

/// A kind of recurrent layer.
struct Recurrence {
  int64_t gates;
  /// The first is the hidden state.
  size_t stateCount;
  SmallVector<StringRef, 3> activations;
  /// The last gate's recurrent bias goes into `Cell::lateBias`.
  bool hasLateBias;
  /// From the input's share of the gates and the states, to the next states.
  std::function<Exprs(const Cell &, Expr, ArrayRef<Expr>)> step;
};

class RecurrentLayer {
public:
  RecurrentLayer(Node &n, Recurrence kind);
  void build();

private:
  void readActivations();
  void readLengths();
  void projectInput();
  Expr getInitialState(size_t state, int64_t direction);
  /// Gives the final states.
  Exprs run(int64_t direction);

  Expr getDirection(Expr x, int64_t direction) {
    return takeAt(x, 0, b.dim(direction));
  }

  /// Input 1 or 2, as [directions, gates * hidden, depth].
  Expr getWeights(size_t input, Dim depth, StringRef what);
  /// The scale or the zero point of quantised weights, for each column.
  Expr getParameter(size_t input);

  Node &n;
  GraphBuilder &b;
  Recurrence kind;
  /// onnxruntime's DynamicQuantizeLSTM, whose weights are transposed.
  bool isQuantized = n.getDef().op == "DynamicQuantizeLSTM";
  bool isBatchFirst;
  StringRef direction;
  int64_t directions;
  Expr x, recurrent;
  Dim steps, batch, hidden;
  SmallVector<Activation> activations;
  /// Each may be null. `lengths` is a column.
  Expr lengths, lateBias, peepholes;
  /// Shaped [steps, batch, directions, ...]. `output` is a cell, or null.
  Expr projected, output;
};

} // namespace

RecurrentLayer::RecurrentLayer(Node &n, Recurrence given)
    : n(n), b(n.getBuilder()), kind(std::move(given)),
      isBatchFirst(n.getFlag("layout")),
      direction(
          n.getChoice("direction", {"forward", "reverse", "bidirectional"})),
      directions(direction == "bidirectional" ? 2 : 1), x(n.input(0, 3)) {
  n.ignore("output_sequence");
  if (isBatchFirst)
    x = b.moveAxis(x, 0, 1);
  steps = x.getSize(0);
  batch = x.getSize(1);
  hidden = n.has("hidden_size") ? b.dim(n.getInt("hidden_size"))
                                : n.input(2, 3).getSize(isQuantized ? 1 : 2);
  recurrent = getWeights(2, hidden, "recurrent weights");
  if (Expr given = n.optionalInput(7))
    peepholes = widen(
        requireShape(given, {b.dim(directions), hidden * 3}, "peepholes"));
}

Expr RecurrentLayer::getWeights(size_t input, Dim depth, StringRef what) {
  Expr weights = widen(n.input(input, 3));
  return requireShape(isQuantized ? b.moveAxis(weights, 1, 2) : weights,
                      {b.dim(directions), hidden * kind.gates, depth}, what);
}

Expr RecurrentLayer::getParameter(size_t input) {
  Expr given = n.input(input);
  return broadcastTo(given.getRank() == 1 ? unsqueeze(given, 1) : given,
                     {b.dim(directions), hidden * kind.gates},
                     "a scale or zero point");
}

void RecurrentLayer::readActivations() {
  size_t needed = kind.activations.size() * directions;
  std::vector<std::string> names;
  if (n.has("activations"))
    names = n.getStrings("activations");
  else
    for (size_t i = 0; i < needed; ++i)
      names.emplace_back(kind.activations[i % kind.activations.size()]);
  if (names.size() < needed)
    n.fail("has " + Twine(names.size()) + " activations, but needs " +
           Twine(needed));
  SmallVector<double> allAlphas = n.getFloats("activation_alpha");
  SmallVector<double> allBetas = n.getFloats("activation_beta");
  ArrayRef<double> alphas = allAlphas, betas = allBetas;
  for (const std::string &name : names)
    activations.push_back(parseActivation(n, name, alphas, betas));
}

void RecurrentLayer::readLengths() {
  Expr given = n.optionalInput(4);
  if (!given)
    return;
  given = requireShape(given, {batch}, "sequence lengths");
  lengths = unsqueeze(given, 1);
  auto bindExtreme = [&](Fn fn, StringRef role) {
    return b.bind(b.reduce(fn, given, {0})[{b.dim(0)}], {}, {}, role);
  };
  Dim shortest = bindExtreme(Fn::Min, "shortest");
  Dim longest = bindExtreme(Fn::Max, "longest");
  b.require(ge(shortest, 0) & le(longest, steps),
            Message() << "has sequence lengths from " << shortest << " to "
                      << longest << " for an input of " << steps << " steps");
}

void RecurrentLayer::projectInput() {
  Dim width = hidden * kind.gates, count = b.dim(directions);
  Expr weights = getWeights(1, x.getSize(2), "input weights");
  weights = b.transpose(flatten(weights, 2), {1, 0});
  if (isQuantized) {
    Quantized input = quantizeDynamically(x);
    Expr scale = b.reshape(getParameter(8), count * width);
    Expr zero = b.reshape(getParameter(9), count * width);
    projected = multiplyQuantized(input, {weights, scale, zero});
  } else {
    projected = b.matmul(x, weights);
  }
  if (Expr given = n.optionalInput(3)) {
    Expr biases = widen(requireShape(given, {count, width * 2}, "biases"));
    Expr second = b.slice(biases, 1, width, width);
    if (kind.hasLateBias) {
      lateBias = b.slice(second, 1, width - hidden, hidden);
      second = b.concat({b.slice(second, 1, b.dim(0), width - hidden),
                         b.splat(second.getType(), 0, {count, hidden})},
                        1);
    }
    Expr bias = b.slice(biases, 1, b.dim(0), width) + second;
    projected = projected + b.reshape(bias, {count * width});
  }
  projected = b.reshape(projected, {steps, batch, count, width});
}

Expr RecurrentLayer::getInitialState(size_t state, int64_t index) {
  Expr given = n.optionalInput(5 + state);
  if (!given)
    return b.splat(projected.getType(), 0, {batch, hidden});
  Shape shape = {b.dim(directions), batch, hidden};
  if (isBatchFirst)
    std::swap(shape[0], shape[1]);
  given = widen(requireShape(given, shape, "an initial state"));
  return getDirection(isBatchFirst ? b.moveAxis(given, 0, 1) : given, index);
}

Exprs RecurrentLayer::run(int64_t index) {
  size_t functions = kind.activations.size();
  Cell cell{hidden,
            b.transpose(getDirection(recurrent, index), {1, 0}),
            lateBias ? getDirection(lateBias, index) : Expr(),
            peepholes ? getDirection(peepholes, index) : Expr(),
            ArrayRef(activations).slice(index * functions, functions),
            n.has("clip") ? std::optional(n.getFloat("clip")) : std::nullopt,
            isQuantized ? getDirection(getParameter(10), index) : Expr(),
            isQuantized ? getDirection(getParameter(11), index) : Expr()};
  Exprs cells;
  for (size_t state : llvm::seq(kind.stateCount)) {
    cells.push_back(b.cell(projected.getType(), {batch, hidden}));
    b.assign(cells.back(), getInitialState(state, index));
  }
  auto getStates = [&] {
    return llvm::map_to_vector(cells, [&](Expr c) { return b.snapshot(c); });
  };

  bool isReversed = index == 1 || direction == "reverse";
  Dim zero = b.dim(0), one = b.dim(1);
  b.forEach({steps}, [&](ArrayRef<Dim> turn) {
    Dim step = isReversed ? steps - 1 - turn[0] : turn[0];
    Shape starts = {step, zero, b.dim(index), zero};
    Expr input =
        b.slice(projected, starts, {one, batch, one, projected.getSize(3)},
                Shape(4, one));
    Exprs states = getStates();
    Exprs next = kind.step(cell, squeeze(input, {0, 2}), states);

    Expr y = next[0];
    if (lengths) {
      // A row beyond its length keeps its states, and gives zeros.
      Expr isActive = b.generate({batch, hidden}, [&](ArrayRef<Dim> at) {
        return gt(lengths[{at[0], zero}], step);
      });
      y = select(isActive, y, 0.0);
      for (auto [state, old] : llvm::zip(next, states))
        state = select(isActive, state, old);
    }
    for (auto [target, state] : llvm::zip(cells, next))
      b.assign(target, state);
    if (output)
      b.assign(output, b.reshape(y, {one, batch, one, hidden}), starts);
  });

  Exprs finals = getStates();
  for (Expr &state : finals)
    state = unsqueeze(lengths ? select(gt(lengths, 0.0), state, 0.0) : state,
                      isBatchFirst ? 1 : 0);
  return finals;
}

void RecurrentLayer::build() {
  readActivations();
  readLengths();
  projectInput();
  // Exporters go on to put the directions side by side, which is then a view.
  if (n.wantsResult(0))
    output =
        b.cell(projected.getType(), {steps, batch, b.dim(directions), hidden});

  SmallVector<Exprs> finals(kind.stateCount);
  for (int64_t index : llvm::seq(directions))
    for (auto [all, state] : llvm::zip(finals, run(index)))
      all.push_back(state);

  if (output)
    n.setResult(0, isBatchFirst ? b.moveAxis(b.snapshot(output), 0, 1)
                                : b.moveAxis(b.snapshot(output), 1, 2));
  for (auto [i, states] : llvm::enumerate(finals))
    n.setResult(i + 1, b.concat(states, isBatchFirst ? 1 : 0));
}

static void importRnn(Node &n, GraphBuilder &b) {
  auto step = [&](const Cell &cell, Expr input, ArrayRef<Expr> states) {
    return Exprs{cell.activate(0, b.matmul(states[0], cell.weights) + input)};
  };
  RecurrentLayer(n, {1, 1, {"Tanh"}, false, step}).build();
}

static void importGru(Node &n, GraphBuilder &b) {
  bool resetsLate = n.getFlag("linear_before_reset");
  auto step = [&](const Cell &cell, Expr input, ArrayRef<Expr> states) {
    Expr h = states[0];
    Expr product = b.matmul(h, resetsLate ? cell.weights
                                          : cell.getGates(cell.weights, 0, 2));
    auto getGate = [&](int64_t i) {
      return cell.activate(0,
                           cell.getGates(product, i) + cell.getGates(input, i));
    };
    Expr update = getGate(0), reset = getGate(1), memory;
    if (resetsLate) {
      memory = cell.getGates(product, 2);
      memory = reset * (cell.lateBias ? memory + cell.lateBias : memory);
    } else {
      memory = b.matmul(reset * h, cell.getGates(cell.weights, 2));
    }
    Expr candidate = cell.activate(1, memory + cell.getGates(input, 2));
    return Exprs{(1.0 - update) * candidate + update * h};
  };
  RecurrentLayer(n, {3, 1, {"Sigmoid", "Tanh"}, resetsLate, step}).build();
}

static void importLstm(Node &n, GraphBuilder &) {
  bool isCoupled = n.getFlag("input_forget");
  auto step = [&](const Cell &cell, Expr input, ArrayRef<Expr> states) {
    Expr gates = cell.multiply(states[0]) + input;
    // The gates are in the order: input, output, forget, candidate.
    auto getGate = [&](int64_t i, Expr c) {
      Expr gate = cell.getGates(gates, i);
      return cell.activate(0, cell.peepholes
                                  ? gate + cell.getGates(cell.peepholes, i) * c
                                  : gate);
    };
    Expr admit = getGate(0, states[1]);
    Expr keep = isCoupled ? 1.0 - admit : getGate(2, states[1]);
    Expr c =
        keep * states[1] + admit * cell.activate(1, cell.getGates(gates, 3));
    return Exprs{getGate(1, c) * cell.activations[2](c), c};
  };
  RecurrentLayer(n, {4, 2, {"Sigmoid", "Tanh", "Tanh"}, false, step}).build();
}

namespace ingot {
void addRecurrentOperators(OperatorTable &table) {
  StringRef note = "A row whose length is 0 has final states of zeros.";
  table.add("GRU", importGru).note(note);
  table.add("LSTM", importLstm).note(note);
  table.add("com.microsoft.DynamicQuantizeLSTM", importLstm).note(note);
  table.add("RNN", importRnn).note(note);
}
} // namespace ingot
