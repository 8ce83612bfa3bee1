//===- Activation.cpp - Activation functions ------------------------------===//

#include "compiler/Import/Operators/Math/Activation.h"
#include "compiler/Import/Operators/Math/Random.h"

#include "compiler/Import/Operators/Support.h"

using namespace ingot;

/// Never overflows, and keeps the small values on the left.
static Expr softplus(Expr x) {
  return max(x, 0.0) + apply(Fn::Log1p, apply(Fn::Exp, -apply(Fn::Abs, x)));
}

static Expr hardSigmoid(Expr x, double alpha, double beta) {
  return min(max(x * alpha + beta, 0.0), 1.0);
}

static Expr elu(Expr x, double alpha) {
  return select(lt(x, 0.0), apply(Fn::ExpM1, x) * alpha, x);
}

Activation ingot::parseActivation(Node &n, StringRef name,
                                  ArrayRef<double> &alphas,
                                  ArrayRef<double> &betas) {
  auto take = [](ArrayRef<double> &list, double fallback) {
    return list.empty() ? fallback : list.consume_front();
  };
  auto is = [&](StringRef other) { return name.equals_insensitive(other); };
  if (is("Sigmoid"))
    return [](Expr x) { return apply(Fn::Sigmoid, x); };
  if (is("Tanh"))
    return [](Expr x) { return apply(Fn::Tanh, x); };
  if (is("Relu"))
    return [](Expr x) { return max(x, 0.0); };
  if (is("Softsign"))
    return [](Expr x) { return x / (apply(Fn::Abs, x) + 1.0); };
  if (is("Softplus"))
    return softplus;
  if (is("LeakyRelu"))
    return [a = take(alphas, 0.01)](Expr x) {
      return select(lt(x, 0.0), x * a, x);
    };
  if (is("ThresholdedRelu"))
    return [a = take(alphas, 1)](Expr x) { return select(gt(x, a), x, 0.0); };
  if (is("Elu"))
    return [a = take(alphas, 1)](Expr x) { return elu(x, a); };
  if (is("Affine"))
    return
        [a = take(alphas, 1), c = take(betas, 0)](Expr x) { return x * a + c; };
  if (is("ScaledTanh"))
    return [a = take(alphas, 1), c = take(betas, 1)](Expr x) {
      return apply(Fn::Tanh, x * c) * a;
    };
  if (is("HardSigmoid"))
    return [a = take(alphas, 0.2), c = take(betas, 0.5)](Expr x) {
      return hardSigmoid(x, a, c);
    };
  if (is("ParametricSoftplus"))
    return [a = take(alphas, 1), c = take(betas, 1)](Expr x) {
      return softplus(x * c) * a;
    };
  if (is("Selu"))
    return [a = take(alphas, 1.6732632), c = take(betas, 1.050701)](Expr x) {
      return elu(x, a) * c;
    };
  if (is("Clip") && !alphas.empty() && !betas.empty())
    return [low = take(alphas, 0), high = take(betas, 0)](Expr x) {
      return min(max(x, low), high);
    };
  n.fail("has the unknown activation '" + name + "'");
}

static Expr gelu(Node &n, Expr x) {
  bool exact = n.getChoice("approximate", {"none", "tanh"}) == "none";
  return apply(exact ? Fn::Gelu : Fn::GeluTanh, x);
}

static Expr swish(Node &n, Expr x) {
  return x * apply(Fn::Sigmoid, x * n.getFloat("alpha", 1));
}

static Expr getGated(Node &n) {
  return requireShape(n.input(1), n.input(0).getShape(), "values");
}

static Expr importClip(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  if (n.getOpset() < 11) {
    if (n.has("min"))
      x = max(x, n.getFloat("min"));
    return n.has("max") ? min(x, n.getFloat("max")) : x;
  }
  if (Expr lower = n.optionalInput(1))
    x = max(x, requireSingle(lower, "a minimum"));
  if (Expr upper = n.optionalInput(2))
    x = min(x, requireSingle(upper, "a maximum"));
  return x;
}

static Expr importPRelu(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), slope = n.input(1);
  if (n.getOpset() < 7 && slope.getRank() == 1 && x.getRank() > 1)
    slope = alongAxis(slope, 1, x.getRank());
  return select(lt(x, 0.0), x * broadcastTo(slope, x.getShape(), "a slope"), x);
}

static Expr importShrink(Node &n, GraphBuilder &b) {
  Expr input = n.input(0);
  Expr x = isFloat(input.getType()) ? input : b.cast(input, DType::F64);
  double bias = n.getFloat("bias"), limit = n.getFloat("lambd");
  Expr y = select(lt(x, -limit), x + bias, select(gt(x, limit), x - bias, 0.0));
  return isFloat(input.getType()) ? y : b.cast(y, input.getType());
}

static void importDropout(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  if (Expr mode = n.optionalInput(2)) {
    std::optional<Number> isTraining = b.getSplat(mode);
    if (!isTraining || isTraining->getBits() != 0)
      return buildTrainingDropout(n, requireSingle(mode, "a mode"));
  }
  for (StringRef name : {"is_test", "ratio", "seed"})
    n.ignore(name);
  n.setResult(0, x);
  n.setResult(1, b.splat(n.getOpset() < 10 ? x.getType() : DType::Bool, 1,
                         x.getShape()));
}

namespace ingot {
void addActivationOperators(OperatorTable &table) {
  auto add = [&](StringRef name, Expr (*function)(Node &, Expr)) {
    table.add(name, [function](Node &n, GraphBuilder &) {
      return function(n, n.input(0));
    });
  };
  add("Celu", [](Node &n, Expr x) {
    double alpha = n.getFloat("alpha");
    return max(x, 0.0) + min(apply(Fn::ExpM1, x / alpha) * alpha, 0.0);
  });
  add("Elu", [](Node &n, Expr x) { return elu(x, n.getFloat("alpha")); });
  add("Gelu", gelu);
  add("GeGLU", [](Node &n, Expr x) { return gelu(n, x) * getGated(n); });
  add("HardSigmoid", [](Node &n, Expr x) {
    return hardSigmoid(x, n.getFloat("alpha"), n.getFloat("beta"));
  });
  add("HardSwish",
      [](Node &, Expr x) { return x * hardSigmoid(x, 1.0 / 6, 0.5); });
  add("LeakyRelu", [](Node &n, Expr x) {
    return select(lt(x, 0.0), x * n.getFloat("alpha"), x);
  });
  add("Mish", [](Node &, Expr x) { return x * apply(Fn::Tanh, softplus(x)); });
  add("Relu", [](Node &, Expr x) { return max(x, 0.0); });
  add("Selu", [](Node &n, Expr x) {
    return elu(x, n.getFloat("alpha")) * n.getFloat("gamma");
  });
  add("Softplus", [](Node &, Expr x) { return softplus(x); });
  add("Softsign", [](Node &, Expr x) { return x / (apply(Fn::Abs, x) + 1.0); });
  add("Swish", swish);
  add("SwiGLU", [](Node &n, Expr x) { return swish(n, x) * getGated(n); });
  add("ThresholdedRelu", [](Node &n, Expr x) {
    return select(gt(x, n.getFloat("alpha")), x, 0.0);
  });
  table.add("Clip", importClip);
  table.add("Dropout", importDropout).random();
  table.add("PRelu", importPRelu);
  table.add("Shrink", importShrink);
}
} // namespace ingot
