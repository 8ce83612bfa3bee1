//===- Training.cpp - Losses and optimisers -------------------------------===//

#include "compiler/Import/Operators/Support.h"

using namespace ingot;

static Expr buildLoss(Node &n, Expr logProbabilities) {
  GraphBuilder &b = n.getBuilder();
  Shape shape = logProbabilities.getShape();
  Dim classes = shape[1];
  shape.erase(shape.begin() + 1);
  Expr labels = b.cast(requireShape(n.input(1), shape, "labels"), DType::I64);
  Expr counts = b.splat(DType::Bool, 1);
  if (n.has("ignore_index"))
    counts = ne(labels, b.dim(n.getInt("ignore_index")));
  labels = select(counts, labels, 0.0);

  Expr picked = b.generate(shape, [&](GraphBuilder::Index index) {
    Shape source(index);
    source.insert(source.begin() + 1, b.bindIndex(labels[index], classes));
    return logProbabilities[source];
  });
  Expr weights = b.like(picked, 1.0);
  if (Expr given = n.optionalInput(2))
    weights =
        b.gather(widen(requireShape(given, classes, "weights")), labels, 0);
  Expr losses = select(counts, -picked * weights, 0.0);

  StringRef reduction = n.getChoice("reduction", {"mean", "sum", "none"});
  if (reduction == "none")
    return losses;
  auto total = [&](Expr x) {
    x = b.broadcast(x, shape);
    return b.reshape(b.reduce(Fn::Add, x, axisRange(0, x.getRank())), {});
  };
  Expr sum = total(losses);
  return reduction == "sum" ? sum : sum / total(select(counts, weights, 0.0));
}

static Expr importSoftmaxCrossEntropyLoss(Node &n, GraphBuilder &) {
  Expr logProbabilities = logSoftmax(n.inputOfMinRank(0, 2), 1);
  n.setResult(1, logProbabilities);
  return buildLoss(n, logProbabilities);
}

namespace {

/// What an optimiser sees of one tensor. It updates `x` and `states`.
struct Step {
  Expr rate, count;
  Expr x;
  /// With the weight decay added.
  Expr gradient;
  SmallVector<Expr, 2> states;
};

} // namespace

/// The inputs are the rate, the count, and then a list each of tensors,
/// gradients and every state. The results are the tensors and the states.
static void optimize(Node &n, size_t numStates,
                     void (*update)(Node &, Step &)) {
  GraphBuilder &b = n.getBuilder();
  size_t lists = numStates + 2, count = (n.getNumInputs() - 2) / lists;
  if (n.getNumInputs() != 2 + count * lists)
    n.fail("needs " + Twine(lists) + " inputs for each tensor, after the " +
           "learning rate and the count");
  for (size_t i = 0; i < count; ++i) {
    Expr x = n.input(2 + i);
    auto getScalar = [&](size_t index, StringRef what) {
      return b.cast(requireSingle(n.input(index), what), x.getType());
    };
    auto getCompanion = [&](size_t list) {
      return broadcastTo(n.input(2 + list * count + i), x.getShape(),
                         "a gradient or state");
    };
    Step step{getScalar(0, "a learning rate"),
              getScalar(1, "a count"),
              x,
              getCompanion(1),
              {}};
    if (double decay = n.getFloat("norm_coefficient"); decay != 0)
      step.gradient = step.gradient + x * decay;
    for (size_t list = 2; list < lists; ++list)
      step.states.push_back(getCompanion(list));
    update(n, step);
    n.setResult(i, step.x, x.getType());
    for (auto [list, state] : llvm::enumerate(step.states))
      n.setResult((list + 1) * count + i, state, x.getType());
  }
}

static void updateAdagrad(Node &n, Step &s) {
  Expr &squares = s.states[0];
  squares = squares + s.gradient * s.gradient;
  Expr rate = s.rate / (s.count * n.getFloat("decay_factor") + 1.0);
  Expr spread = apply(Fn::Sqrt, squares) + n.getFloat("epsilon");
  s.x = s.x - rate * s.gradient / spread;
}

static void updateAdam(Node &n, Step &s) {
  double alpha = n.getFloat("alpha"), beta = n.getFloat("beta");
  // Updates a running mean, and gives the weight that it has gathered.
  auto average = [&](Expr &state, Expr sample, double kept) {
    state = state * kept;
    state = state + sample * (1 - kept);
    return 1.0 - apply(Fn::Pow, n.getBuilder().like(state, kept), s.count);
  };
  Expr first = average(s.states[0], s.gradient, alpha);
  Expr second = average(s.states[1], s.gradient * s.gradient, beta);
  Expr corrected = s.rate * apply(Fn::Sqrt, second) / first;
  Expr rate = select(gt(s.count, 0.0), corrected, s.rate);
  Expr spread = apply(Fn::Sqrt, s.states[1]) + n.getFloat("epsilon");
  s.x = (s.x - rate * s.states[0] / spread) *
        (1 - n.getFloat("norm_coefficient_post"));
}

static void updateMomentum(Node &n, Step &s) {
  double alpha = n.getFloat("alpha");
  Expr one = n.getBuilder().like(s.x, 1.0);
  Expr added = select(gt(s.count, 0.0), n.getFloat("beta"), one) * s.gradient;
  Expr &velocity = s.states[0];
  velocity = velocity * alpha + added;
  bool looksAhead = n.getChoice("mode", {"standard", "nesterov"}) == "nesterov";
  s.x = s.x - s.rate * (looksAhead ? s.gradient + velocity * alpha : velocity);
}

namespace ingot {
void addTrainingOperators(OperatorTable &table) {
  table.add("NegativeLogLikelihoodLoss", [](Node &n, GraphBuilder &) {
    return buildLoss(n, n.inputOfMinRank(0, 2));
  });
  table.add("SoftmaxCrossEntropyLoss", importSoftmaxCrossEntropyLoss);
  table.add("ai.onnx.preview.training.Adagrad",
            [](Node &n, GraphBuilder &) { optimize(n, 1, updateAdagrad); });
  table.add("ai.onnx.preview.training.Adam",
            [](Node &n, GraphBuilder &) { optimize(n, 2, updateAdam); });
  table.add("ai.onnx.preview.training.Momentum",
            [](Node &n, GraphBuilder &) { optimize(n, 1, updateMomentum); });
}
} // namespace ingot
