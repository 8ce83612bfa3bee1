//===- Training.cpp - A step of training around a model -------------------===//
//
// The losses and the optimisers are those of PyTorch, with its defaults.
//
//===----------------------------------------------------------------------===//

#include "compiler/Transform/Training.h"

#include "compiler/Builder/Axes.h"
#include "compiler/Builder/Expr.h"
#include "compiler/Builder/StateCells.h"
#include "compiler/Import/Reader/Reader.h"
#include "compiler/Transform/Gradients/Differentiate.h"
#include "compiler/Transform/Gradients/Rules.h"

#include <deque>

using namespace ingot;

static bool hasMoments(StringRef optimizer) {
  return optimizer.starts_with("adam");
}

/// The weights come first, then all of each moment, then the count of steps.
void ingot::declareOptimizer(StringRef optimizer, StateSignature &state) {
  if (!hasMoments(optimizer))
    return;
  size_t weights = state.tensors.size();
  for (StringRef moment : {"exp_avg.", "exp_avg_sq."})
    for (size_t i : llvm::seq(weights)) {
      StateTensor tensor = state.tensors[i];
      tensor.input = tensor.output =
          (optimizerPrefix + moment + tensor.input).str();
      tensor.start.reset();
      state.tensors.push_back(tensor);
    }
  std::string step = (optimizerPrefix + "step").str();
  state.tensors.push_back({step, step, DType::I64, DType::I64, {}});
}

static void locate(GraphBuilder &b, StringRef name) {
  b.setLoc(NameLoc::get(b.getStringAttr(name)));
}

static void addInput(Signature &signature, StringRef name, DType type,
                     Shape shape) {
  if (llvm::any_of(signature.inputs,
                   [&](const Port &port) { return port.name == name; }))
    throw FileError("--train adds the input '" + name +
                    "', but the model has one of that name");
  signature.inputs.push_back(
      {name.str(), ValueKind::Tensor, type, std::move(shape)});
}

bool ingot::declareTrainingInputs(const ImportOptions &options, Expr subject,
                                  Signature &signature) {
  const auto &[patterns, loss, optimizer] = options.training;
  bool classifies = loss == "cross-entropy";
  if (!subject || !isFloat(subject.getType()) ||
      (classifies && subject.getRank() == 0))
    throw FileError("--loss " + loss + " needs " +
                    (isBuiltInLoss(loss) ? "the first output" : "that") +
                    " to be a tensor of floats" +
                    (classifies ? ", with an axis of classes" : ""));
  GraphBuilder &b = subject.getBuilder();
  if (isBuiltInLoss(loss)) {
    Shape shape = subject.getShape();
    shape.pop_back_n(classifies);
    // An input's size is a number or a dimension, never a formula.
    for (auto [axis, size] : llvm::enumerate(shape)) {
      if (size.getConstant() || signature.findField(size.str()) >= 0)
        continue;
      DimField field;
      field.field = "target_" + std::to_string(axis);
      while (signature.findField(field.field) >= 0)
        field.field += "_";
      for (const ImportOptions::DimBounds &bounds : options.dims)
        if (bounds.name == field.field) {
          field.lower = bounds.lower;
          field.upper = bounds.upper;
        }
      signature.dims.push_back(field);
      size = Dim::get(b.getStringAttr(field.field));
    }
    addInput(signature, "target", classifies ? DType::I64 : subject.getType(),
             shape);
  }
  if (optimizer != "none")
    addInput(signature, "learning_rate", DType::F32, {});
  return isBuiltInLoss(loss) || optimizer != "none";
}

static Expr sumAll(Expr x) {
  GraphBuilder &b = x.getBuilder();
  return b.reshape(b.reduce(Fn::Add, b.reshape(x, x.getCount()), 0), {});
}

static void requireTrue(Expr truth, const Message &message) {
  GraphBuilder &b = truth.getBuilder();
  b.require(eq(b.bind(truth[{}], {}, {}, "holds"), 1), message);
}

static void requireFinite(Expr x, StringRef name) {
  locate(x.getBuilder(), name);
  requireTrue(lt(apply(Fn::Abs, x), INFINITY),
              Message() << "is not finite, so nothing was learned");
}

static Expr fitTarget(Expr target, ArrayRef<Dim> shape) {
  GraphBuilder &b = target.getBuilder();
  for (auto [given, size] : llvm::zip(target.getShape(), shape))
    b.require(eq(given, size), Message()
                                   << "needs a target of the shape " << shape
                                   << ", not " << target.getShape());
  return b.reshape(target, shape);
}

namespace {
/// With its gradient for the model's output.
struct Loss {
  Expr value, seed;
};
} // namespace

static Loss buildSquaredError(Expr output, Expr target) {
  Expr error = output - fitTarget(target, output.getShape());
  return {sumAll(error * error) / error.getCount(),
          error * 2.0 / error.getCount()};
}

static Loss buildCrossEntropy(Expr logits, Expr target) {
  constexpr double ignored = -100;
  GraphBuilder &b = logits.getBuilder();
  int64_t last = logits.getRank() - 1;
  Dim classes = logits.getSize(last);
  Expr labels = unsqueeze(
      fitTarget(target, ArrayRef<Dim>(logits.getShape()).drop_back()), last);
  Expr counts = ne(labels, ignored);
  Expr strays =
      b.cast(counts & (lt(labels, 0.0) | ge(labels, classes)), DType::I64);
  requireTrue(eq(sumAll(strays), 0.0),
              Message() << "has a target that is neither -100 nor one of its "
                        << classes << " classes");

  Expr shifted = logits - b.reduce(Fn::Max, logits, last);
  Expr powers = apply(Fn::Exp, shifted),
       total = b.reduce(Fn::Add, powers, last);
  Expr isLabel = eq(b.iota(DType::I64, logits.getShape(), last), labels);
  Expr picked = b.reduce(Fn::Add, select(isLabel, shifted, 0.0), last);
  Expr count = sumAll(b.cast(counts, shifted.getType()));
  return {sumAll(select(counts, apply(Fn::Log, total) - picked, 0.0)) / count,
          select(counts,
                 (powers / total - b.cast(isLabel, shifted.getType())) / count,
                 0.0)};
}

static Loss buildLoss(StringRef kind, Expr subject, ArrayRef<Expr> inputs) {
  GraphBuilder &b = subject.getBuilder();
  locate(b, "loss");
  if (isBuiltInLoss(kind))
    return (kind == "mse" ? buildSquaredError
                          : buildCrossEntropy)(widen(subject), inputs[0]);
  b.require(eq(subject.getCount(), 1), Message() << "must be one number, but '"
                                                 << kind << "' has the shape "
                                                 << subject.getShape());
  return {b.reshape(widen(subject), {}), b.splat(getGradientType(subject), 1)};
}

/// If so, a run that has a finite loss cannot fail any more.
static bool hasPlannedSizes(Block &entry) {
  return llvm::all_of(entry, [](Operation &op) {
    return isa<dim::RequireOp>(op) ||
           llvm::all_of(getFreeSymbols(&op), followsFromDimensions);
  });
}

namespace {
/// Updates the tensors of one weight at a time where they lie.
class Updates {
public:
  Updates(ArrayRef<Expr> state, MutableArrayRef<Expr> next)
      : state(state), next(next) {}

  /// A kernel that reads a weight may take in the operations after it. So each
  /// update waits for a few more, lest the weight has to be copied.
  void add(SmallVector<size_t, 3> tensors) {
    constexpr size_t mostWaiting = 6;
    waiting.push_back(std::move(tensors));
    flush(mostWaiting);
  }
  void flush(size_t kept = 0) {
    for (; waiting.size() > kept; waiting.pop_front())
      for (size_t i : waiting.front()) {
        GraphBuilder &b = state[i].getBuilder();
        b.assign(b.wrap(matchState(state[i])),
                 std::exchange(next[i], state[i]));
      }
  }

private:
  ArrayRef<Expr> state;
  MutableArrayRef<Expr> next;
  std::deque<SmallVector<size_t, 3>> waiting;
};
} // namespace

TrainingStep ingot::buildTrainingStep(const ImportOptions::Training &options,
                                      Expr subject, ArrayRef<Expr> inputs,
                                      ArrayRef<Expr> state) {
  constexpr double firstDecay = 0.9, secondDecay = 0.999, epsilon = 1e-8,
                   weightDecay = 0.01;
  GraphBuilder &b = subject.getBuilder();
  StringRef optimizer = options.optimizer;
  Loss loss = buildLoss(options.loss, subject, inputs);
  requireFinite(loss.value, "the loss");
  if (optimizer != "none")
    requireFinite(inputs.back(), "input 'learning_rate'");

  size_t count = hasMoments(optimizer) ? state.size() / 3 : state.size();
  TrainingStep step{loss.value,
                    SmallVector<Expr>(optimizer == "none" ? count : 0),
                    llvm::to_vector(state)};
  if (hasMoments(optimizer))
    step.nextState.back() = state.back() + 1.0;
  auto optimize = [&](size_t i, Expr g) -> SmallVector<size_t, 3> {
    Expr weight = state[i], rate = b.cast(inputs.back(), weight.getType());
    if (optimizer == "sgd") {
      step.nextState[i] = weight - rate * g;
      return {i};
    }
    Expr first = state[count + i], second = state[2 * count + i];
    step.nextState[count + i] = first = first + (g - first) * (1 - firstDecay);
    step.nextState[2 * count + i] = second =
        second * secondDecay + g * g * (1 - secondDecay);
    auto getCorrection = [&](double decay) {
      return -apply(Fn::ExpM1, b.cast(step.nextState.back(), weight.getType()) *
                                   std::log(decay));
    };
    if (optimizer == "adamw")
      weight = weight * (1.0 - rate * weightDecay);
    Expr spread = apply(Fn::Sqrt, second) *
                  (1.0 / apply(Fn::Sqrt, getCorrection(secondDecay)));
    step.nextState[i] = weight - (rate / getCorrection(firstDecay)) *
                                     (first / (spread + epsilon));
    return {i, count + i, 2 * count + i};
  };

  bool learns = false, isInPlace = hasPlannedSizes(*b.getBlock());
  Updates updates(state, step.nextState);
  differentiate(subject, loss.seed, state.take_front(count),
                [&](size_t i, Expr g) {
                  locate(b, "optimizer");
                  learns |= static_cast<bool>(g);
                  if (optimizer == "none") {
                    step.gradients[i] = g ? g : getZeroGradient(b, state[i]);
                  } else if (g) {
                    SmallVector<size_t, 3> changed = optimize(i, g);
                    if (isInPlace)
                      updates.add(changed);
                  }
                });
  updates.flush();
  if (!learns)
    throw FileError(
        "the loss depends on none of the weights that --train names");
  return step;
}
