//===- Derivatives.cpp - The derivative of each function ------------------===//

#include "compiler/Builder/Expr.h"
#include "compiler/Transform/Gradients/Rules.h"

#include <numbers>

using namespace ingot;
using namespace std::numbers;

/// For a slope that may be infinite where nothing depends on the function, as
/// on the side of a `Select` that is not taken.
static Expr scale(Expr g, Expr slope) {
  return select(eq(g, 0.0), 0.0, g * slope);
}

static Expr derivePower(size_t index, Expr base, Expr power, Expr y, Expr g) {
  if (index == 1)
    return scale(g, select(eq(base, 0.0), 0.0, y * apply(Fn::Log, base)));
  std::optional<Number> known = g.getBuilder().getSplat(power);
  if (known && known->getReal() == 2)
    return g * (base * 2.0);
  if (known && known->getReal() == 3)
    return g * (base * base * 3.0);
  return scale(g, select(eq(power, 0.0), 0.0,
                         power * apply(Fn::Pow, base, power - 1.0)));
}

static Expr deriveGeluTanh(Expr x) {
  constexpr double outer = sqrt2 * inv_sqrtpi, cubic = 0.044715;
  Expr t = apply(Fn::Tanh, x * (x * x * cubic + 1.0) * outer);
  return (t + 1.0 + x * (1.0 - t * t) * (x * x * (3 * cubic) + 1.0) * outer) *
         0.5;
}

Expr ingot::derive(Fn fn, size_t index, ArrayRef<Expr> operands, Expr y, Expr g,
                   double ofTie) {
  Expr x = operands[index];
  switch (fn) {
  case Fn::Add:
    return g;
  case Fn::Sub:
    return index == 0 ? g : -g;
  case Fn::Mul:
    return g * operands[1 - index];
  case Fn::Div:
    return scale(g, index == 0 ? 1.0 / operands[1] : -y / x);
  case Fn::Rem:
  case Fn::Mod:
    return index == 0 ? g
                      : -g * apply(fn == Fn::Rem ? Fn::Trunc : Fn::Floor,
                                   operands[0] / x);
  case Fn::Pow:
    return derivePower(index, operands[0], operands[1], y, g);
  case Fn::Min:
  case Fn::Max: {
    Expr wins = ne(y, operands[1 - index]);
    return ofTie == 0 ? select(wins, g, 0.0)
                      : select(wins, g, select(eq(y, x), g * ofTie, 0.0));
  }
  case Fn::Select:
    return index == 1 ? select(operands[0], g, 0.0)
                      : select(operands[0], 0.0, g);
  case Fn::Cast:
  case Fn::Narrow:
    return g.getBuilder().cast(g, getGradientType(x));
  case Fn::Neg:
    return -g;
  case Fn::Abs:
    return select(lt(x, 0.0), -g, select(gt(x, 0.0), g, 0.0));
  case Fn::Sqrt:
    return scale(g, 0.5 / y);
  case Fn::Exp:
    return scale(g, y);
  case Fn::ExpM1:
    return scale(g, y + 1.0);
  case Fn::Log:
    return scale(g, 1.0 / x);
  case Fn::Log1p:
    return scale(g, 1.0 / (x + 1.0));
  case Fn::Tanh:
    return g * (1.0 - y * y);
  case Fn::Erf:
    return g * apply(Fn::Exp, -(x * x)) * (2 * inv_sqrtpi);
  case Fn::Sigmoid:
    return g * y * (1.0 - y);
  case Fn::Gelu:
    return g * ((apply(Fn::Erf, x * (1 / sqrt2)) + 1.0) * 0.5 +
                x * apply(Fn::Exp, x * x * -0.5) * (inv_sqrtpi / sqrt2));
  case Fn::GeluTanh:
    return g * deriveGeluTanh(x);
  case Fn::Sin:
    return g * apply(Fn::Cos, x);
  case Fn::Cos:
    return -g * apply(Fn::Sin, x);
  case Fn::Tan:
    return scale(g, y * y + 1.0);
  case Fn::Asin:
    return scale(g, 1.0 / apply(Fn::Sqrt, 1.0 - x * x));
  case Fn::Acos:
    return scale(g, -1.0 / apply(Fn::Sqrt, 1.0 - x * x));
  case Fn::Atan:
    return g / (x * x + 1.0);
  case Fn::Sinh:
    return scale(g, apply(Fn::Cosh, x));
  case Fn::Cosh:
    return scale(g, apply(Fn::Sinh, x));
  case Fn::Asinh:
    return g / apply(Fn::Sqrt, x * x + 1.0);
  case Fn::Acosh:
    return scale(g, 1.0 / apply(Fn::Sqrt, x * x - 1.0));
  case Fn::Atanh:
    return scale(g, 1.0 / (1.0 - x * x));
  case Fn::Floor:
  case Fn::Ceil:
  case Fn::Round:
  case Fn::Trunc:
    return {};
  default:
    refuseGradient(g.getBuilder(), "it works on the bits of a float");
  }
}
