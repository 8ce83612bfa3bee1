//===- Reduction.cpp - Combining along axes -------------------------------===//

#include "compiler/Import/Operators/Math/AxisSet.h"
#include "compiler/Import/Operators/Support.h"

#include <cmath>

using namespace ingot;

/// Keeps the reduced axes, with a size of 1.
using Reduction = Expr (*)(const AxisSet &axes, Expr x);

static Expr buildReduction(Node &n, int inputOpset, Reduction reduction) {
  GraphBuilder &b = n.getBuilder();
  Expr x = n.input(0), operand = getAxesOperand(n, inputOpset);
  Shape axes = operand ? bindAxes(n, operand, x.getRank()) : Shape();
  if (!n.getFlag("noop_with_empty_axes") && axes.empty())
    axes = b.dims(axisRange(0, x.getRank()));
  AxisSet set(b, axes, x.getRank());
  Expr result = reduction(set, x);
  if (!isFloat(x.getType()))
    result = b.cast(result, x.getType());
  return n.getFlag("keepdims") ? result
                               : b.reshape(result, set.remove(x.getShape()));
}

static Expr toFloat(Expr x) {
  return isFloat(x.getType()) ? widen(x) : x.getBuilder().cast(x, DType::F64);
}

static Expr sumSquares(const AxisSet &axes, Expr x) {
  return axes.reduce(Fn::Add, x * x);
}

static Expr logSumExp(const AxisSet &axes, Expr x) {
  x = toFloat(x);
  Expr peak = axes.reduce(Fn::Max, x);
  peak = select(eq(apply(Fn::Abs, peak), HUGE_VAL), 0.0, peak);
  Expr terms = apply(Fn::Exp, x - x.getBuilder().broadcast(peak, x.getShape()));
  return apply(Fn::Log, axes.reduce(Fn::Add, terms)) + peak;
}

/// The int32 position of the first or the last extreme element. A NaN is the
/// most extreme, as in NumPy.
static Expr findExtreme(Fn fn, Expr x, int64_t axis, bool last) {
  GraphBuilder &b = x.getBuilder();
  requireLimit(b, x.getSize(axis), INT32_MAX);
  x = widen(x);
  Expr isExtreme = eq(x, b.reduce(fn, x, axis));
  if (isFloat(x.getType()))
    isExtreme = isExtreme | ne(x, x);
  Expr positions = b.iota(DType::I32, x.getShape(), axis);
  return b.reduce(last ? Fn::Max : Fn::Min,
                  select(isExtreme, positions, last ? -1 : INT32_MAX), axis);
}

static Expr buildArgExtreme(Node &n, Fn fn) {
  GraphBuilder &b = n.getBuilder();
  Expr x = n.input(0);
  int64_t axis = n.getAxis(x.getRank());
  b.require(gt(x.getSize(axis), 0), Message() << "picks an element along axis "
                                              << Twine(axis) << " of "
                                              << x.getShape());
  Expr result = b.cast(findExtreme(fn, x, axis, n.getFlag("select_last_index")),
                       DType::I64);
  return n.getFlag("keepdims") ? result : squeeze(result, axis);
}

Expr ingot::logSoftmax(Expr x, int64_t axis) {
  GraphBuilder &b = x.getBuilder();
  Expr shifted = x - b.reduce(Fn::Max, x, axis);
  // One largest term, which is 1, stays out of the sum so that the others keep
  // their digits.
  Expr isLargest = eq(shifted, 0.0);
  Expr others =
      b.reduce(Fn::Add, select(isLargest, 0.0, apply(Fn::Exp, shifted)), axis);
  Expr ties =
      b.reduce(Fn::Add, select(isLargest, b.like(shifted, 1), 0.0), axis);
  return shifted - apply(Fn::Log1p, others + (ties - 1.0));
}

/// Before opset 13, a row is all the axes from `axis` on.
static Expr buildOnRows(Node &n, Expr (*function)(Expr x, int64_t axis)) {
  Expr x = n.input(0);
  int64_t axis = n.getAxis(x.getRank());
  if (n.getOpset() >= 13 || axis == x.getRank() - 1)
    return function(x, axis);
  return n.getBuilder().reshape(function(flatten(x, axis), 1), x.getShape());
}

static Expr hardmax(Expr x, int64_t axis) {
  GraphBuilder &b = x.getBuilder();
  return b.cast(eq(b.iota(DType::I32, x.getShape(), axis),
                   findExtreme(Fn::Max, x, axis, false)),
                x.getType());
}

/// Combines each element with the result for the one before it, starting from
/// `first` if the prefixes are exclusive. The axis may be known only at run
/// time, so the input is viewed as [before the axis, along it, after it].
static Expr buildPrefixes(Expr x, Dim axis, bool reverse,
                          std::optional<double> first,
                          function_ref<Expr(Expr, Expr)> combine) {
  GraphBuilder &b = x.getBuilder();
  Dim zero = b.dim(0), one = b.dim(1), outer = one, inner = one;
  for (int64_t i : llvm::seq(x.getRank())) {
    outer = outer * select(gt(axis, i), x.getSize(i), one);
    inner = inner * select(lt(axis, i), x.getSize(i), one);
  }
  Dim length = pick(x.getShape(), axis);
  Expr terms = b.reshape(x, {outer, length, inner});
  if (first) {
    Dim shift = reverse ? -one : one;
    terms = b.pad(terms, b.like(x, *first), {zero, shift, zero},
                  {zero, -shift, zero});
  }
  auto place = [&](Dim row, Dim step, Dim column) -> Shape {
    return {row, reverse ? length - 1 - step : step, column};
  };
  Expr result = b.fill(x.getType(), terms.getShape(), [&](Expr cell) {
    auto forColumns = [&](Dim row, Dim step, bool isFirst) {
      auto column = [&](ArrayRef<Dim> index) {
        Shape here = place(row, step, index[0]);
        b.write(cell, here,
                isFirst ? terms[here]
                        : combine(cell[place(row, step - 1, index[0])],
                                  terms[here]));
      };
      b.forEach(inner, column, dim::LoopKind::Parallel);
    };
    b.forEach({outer, min(length, 1)}, [&](ArrayRef<Dim> index) {
      Dim row = index[0];
      forColumns(row, zero, /*isFirst=*/true);
      if (!b.provesEqual(inner, one))
        return b.forEach(max(length - 1, 0), [&](ArrayRef<Dim> step) {
          forColumns(row, step[0] + 1, /*isFirst=*/false);
        });
      // A lone column keeps its last result in a register.
      b.loop(one, length, terms[place(row, zero, zero)],
             [&](Dim step, ArrayRef<Expr> before) {
               Shape here = place(row, step, zero);
               Expr next = b.cast(combine(before[0], terms[here]), x.getType());
               b.write(cell, here, next);
               return GraphBuilder::Exprs{next};
             });
    });
  });
  return b.reshape(result, x.getShape());
}

static Expr buildPrefix(Node &n, Fn fn) {
  Expr x = widen(n.inputOfMinRank(0, 1));
  Dim axis =
      bindAxes(n, requireSingle(n.input(1), "an axis"), x.getRank()).front();
  std::optional<double> first;
  if (n.getFlag("exclusive"))
    first = fn == Fn::Mul;
  return buildPrefixes(
      x, axis, n.getFlag("reverse"), first,
      [&](Expr sum, Expr term) { return apply(fn, sum, term); });
}

static Expr importLogCumSumExp(Node &n, GraphBuilder &b) {
  Expr x = widen(n.floatInput(0));
  auto combine = [](Expr p, Expr q) {
    Expr high = max(p, q);
    return select(eq(apply(Fn::Abs, high), HUGE_VAL), high,
                  high + apply(Fn::Log1p, apply(Fn::Exp, min(p, q) - high)));
  };
  // Each step rounds a logarithm, so float32 would soon stop growing.
  return b.cast(buildPrefixes(b.cast(x, DType::F64),
                              b.dim(n.getAxis(x.getRank(), 0)),
                              /*reverse=*/false, std::nullopt, combine),
                x.getType());
}

namespace ingot {
void addReductionOperators(OperatorTable &table) {
  auto add = [&](StringRef name, Reduction reduction, int inputOpset = 18) {
    table
        .add(name,
             [=](Node &n, GraphBuilder &) {
               return buildReduction(n, inputOpset, reduction);
             })
        .sizedBy({1});
  };
  using Axes = const AxisSet &;
  add("ReduceL1", [](Axes axes, Expr x) {
    return axes.reduce(Fn::Add, apply(Fn::Abs, x));
  });
  add("ReduceL2", [](Axes axes, Expr x) {
    return apply(Fn::Sqrt, sumSquares(axes, toFloat(x)));
  });
  add("ReduceLogSum", [](Axes axes, Expr x) {
    return apply(Fn::Log, axes.reduce(Fn::Add, toFloat(x)));
  });
  add("ReduceLogSumExp", logSumExp);
  add("ReduceMax", [](Axes axes, Expr x) { return axes.reduce(Fn::Max, x); });
  add("ReduceMean", [](Axes axes, Expr x) {
    return axes.reduce(Fn::Add, x) / axes.getCount(x.getShape());
  });
  add("ReduceMin", [](Axes axes, Expr x) { return axes.reduce(Fn::Min, x); });
  add("ReduceProd", [](Axes axes, Expr x) { return axes.reduce(Fn::Mul, x); });
  add(
      "ReduceSum", [](Axes axes, Expr x) { return axes.reduce(Fn::Add, x); },
      /*inputOpset=*/13);
  add("ReduceSumSquare", sumSquares);

  table.add("ArgMax", [](Node &n, GraphBuilder &) {
    return buildArgExtreme(n, Fn::Max);
  });
  table.add("ArgMin", [](Node &n, GraphBuilder &) {
    return buildArgExtreme(n, Fn::Min);
  });
  constexpr StringLiteral prefixNote = "A scalar loop along the last axis.";
  table
      .add("CumProd",
           [](Node &n, GraphBuilder &) { return buildPrefix(n, Fn::Mul); })
      .note(prefixNote);
  table
      .add("CumSum",
           [](Node &n, GraphBuilder &) { return buildPrefix(n, Fn::Add); })
      .note(prefixNote);
  table.add("Hardmax",
            [](Node &n, GraphBuilder &) { return buildOnRows(n, hardmax); });
  table.add("LogCumSumExp", importLogCumSumExp).scalar();
  table.add("LogSoftmax",
            [](Node &n, GraphBuilder &) { return buildOnRows(n, logSoftmax); });
  table.add("Softmax", [](Node &n, GraphBuilder &) {
    return buildOnRows(n, [](Expr x, int64_t axis) {
      return x.getBuilder().softmax(x, axis);
    });
  });
}
} // namespace ingot
