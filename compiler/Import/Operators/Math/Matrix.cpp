//===- Matrix.cpp - Matrix products and determinants ----------------------===//

#include "compiler/Import/Operators/Support.h"

#include <cmath>

using namespace ingot;

/// An integer is scaled exactly by a whole factor, and otherwise in float64.
static Expr scale(Expr x, double factor) {
  if (isFloat(x.getType()) || (factor >= 0 && factor == std::trunc(factor)))
    return x * factor;
  GraphBuilder &b = x.getBuilder();
  return b.cast(b.cast(x, DType::F64) * factor, x.getType());
}

Expr ingot::buildGemm(Node &n, Expr a, Expr b, Expr c) {
  GraphBuilder &builder = n.getBuilder();
  bool takesAnyRank = n.getDef().domain.empty() && n.getOpset() >= 29;
  if ((a.getRank() != 2 && !takesAnyRank) || b.getRank() != 2)
    n.fail("needs two matrices, but gets " + toString(a.getShape()) + " and " +
           toString(b.getShape()));
  if (n.getFlag("transA") && a.getRank() > 1)
    a = builder.moveAxis(a, a.getRank() - 1, a.getRank() - 2);
  if (n.getFlag("transB"))
    b = builder.transpose(b, {1, 0});
  Expr y = scale(builder.matmul(a, b), n.getFloat("alpha", 1));
  double beta = n.getFloat("beta", 1);
  if (!c || beta == 0)
    return y;
  return y + broadcastTo(scale(c, beta), y.getShape(), "a bias");
}

Expr ingot::multiplyByChosen(Expr rows, Expr weights, Expr choices) {
  GraphBuilder &b = rows.getBuilder();
  Dim depth = b.requireEqual(rows.getSize(2), weights.getSize(1),
                             Message() << "multiplies " << rows.getShape()
                                       << " by " << weights.getShape());
  if (!isInteger(choices.getType()))
    b.fail("chooses by " + getName(choices.getType()) + ", not by integers");
  rows = b.broadcast(rows, join(choices.getShape(), depth));
  return b.generate(
      join(choices.getShape(), weights.getSize(2)), [&](ArrayRef<Dim> i) {
        Dim chosen = b.bindIndex(choices[i.drop_back()], weights.getSize(0));
        return b.fold(Fn::Add, depth, [&](ArrayRef<Dim> k) {
          Expr factor = rows[{i[0], i[1], k[0]}];
          return factor * weights[{chosen, k[0], i[2]}];
        });
      });
}

static Expr importGroupedMatMul(Node &n, GraphBuilder &b) {
  Expr rows = n.input(0, 2), weights = n.input(1, 3), groups = n.input(2, 2);
  if (n.getFlag("transB"))
    weights = b.transpose(weights, {0, 2, 1});
  groups =
      requireShape(groups, {rows.getSize(0), groups.getSize(1)}, "indices");
  Expr y = multiplyByChosen(unsqueeze(rows, 1), weights, groups);
  if (Expr bias = n.optionalInput(3))
    y = y +
        b.gather(requireShape(bias, {weights.getSize(0), weights.getSize(2)},
                              "a bias"),
                 groups, 0);
  return y;
}

/// Clears the column below row `k` of one matrix, after moving the largest
/// element of that column up. Gives the factor that this adds to the
/// determinant.
static Expr eliminateColumn(Expr cell, Dim matrix, Dim k) {
  GraphBuilder &b = cell.getBuilder();
  Dim size = cell.getSize(1), width = cell.getSize(2);
  auto at = [&](Dim row, Dim column) { return cell[{matrix, row, column}]; };
  auto forEachIn = [&](Dim begin, Dim end, function_ref<void(Dim)> body) {
    b.forEach(end - begin,
              [&](ArrayRef<Dim> index) { body(begin + index[0]); });
  };

  auto keepLarger = [&](Dim row, ArrayRef<Expr> best) {
    Expr magnitude = apply(Fn::Abs, at(row, k)), wins = gt(magnitude, best[0]);
    return GraphBuilder::Exprs{select(wins, magnitude, best[0]),
                               select(wins, b.scalar(row), best[1])};
  };
  Expr found = b.loop(k, size, {b.scalar(cell.getType(), -1), b.scalar(k)},
                      keepLarger)[1];
  Dim largest = b.bind(found, k, size - 1, "pivot");
  forEachIn(k, width, [&](Dim column) {
    Expr upper = at(k, column), lower = at(largest, column);
    b.write(cell, {matrix, k, column}, lower);
    b.write(cell, {matrix, largest, column}, upper);
  });

  Expr pivot = at(k, k);
  forEachIn(k + 1, size, [&](Dim row) {
    Expr factor = select(eq(pivot, 0.0), 0.0, at(row, k) / pivot);
    forEachIn(k + 1, width, [&](Dim column) {
      b.write(cell, {matrix, row, column},
              at(row, column) - factor * at(k, column));
    });
  });
  return select(b.scalar(eq(largest, k)), pivot, -pivot);
}

/// The first input as a stack of square matrices.
static Expr getSquares(Node &n, GraphBuilder &b) {
  Expr x = widen(n.inputOfMinRank(0, 2));
  Dim size = b.requireEqual(x.getSize(-2), x.getSize(-1),
                            Message() << "needs square matrices, and gets "
                                      << x.getShape());
  Shape shape = x.getShape();
  return b.reshape(
      x, {product(b.getContext(), ArrayRef(shape).drop_back(2)), size, size});
}

/// Eliminates beside an identity matrix, and then substitutes backwards.
static Expr importInverse(Node &n, GraphBuilder &b) {
  n.floatInput(0);
  Expr x = getSquares(n, b);
  Shape shape = x.getShape();
  Dim count = shape[0], size = shape[1];
  Expr identity =
      b.cast(eq(b.iota(DType::I32, shape, 1), b.iota(DType::I32, shape, 2)),
             x.getType());
  Expr solved = b.update(b.concat({x, identity}, 2), [&](ArrayRef<Expr> cells) {
    Expr cell = cells[0];
    b.forEach({count, size},
              [&](ArrayRef<Dim> i) { eliminateColumn(cell, i[0], i[1]); });
    b.forEach(shape, [&](ArrayRef<Dim> i) {
      Dim row = size - 1 - i[1], column = size + i[2];
      Expr known = b.fold(Fn::Add, row + 1, size, [&](ArrayRef<Dim> k) {
        Expr factor = cell[{i[0], row, k[0]}];
        return factor * cell[{i[0], k[0], column}];
      });
      Expr rest = cell[{i[0], row, column}] - known;
      b.write(cell, {i[0], row, column}, rest / cell[{i[0], row, row}]);
    });
  })[0];
  return b.reshape(b.slice(solved, 2, size, size), n.input(0).getShape());
}

static Expr importDet(Node &n, GraphBuilder &b) {
  Expr x = getSquares(n, b);
  Dim count = x.getSize(0), size = x.getSize(1);
  Shape batch = n.input(0).getShape();
  batch.pop_back_n(2);
  Expr determinants =
      b.update({x, b.splat(x.getType(), 1, count)}, [&](ArrayRef<Expr> cells) {
        b.forEach({count, size}, [&](ArrayRef<Dim> index) {
          Expr factor = eliminateColumn(cells[0], index[0], index[1]);
          b.write(cells[1], index[0], cells[1][index[0]] * factor);
        });
      })[1];
  return b.reshape(determinants, batch);
}

namespace ingot {
void addMatrixOperators(OperatorTable &table) {
  table.add("Det", importDet).scalar();
  table.add("com.microsoft.Inverse", importInverse).scalar();
  table.add("Gemm", [](Node &n, GraphBuilder &) {
    if (n.getOpset() < 7)
      n.ignore("broadcast");
    return buildGemm(n, n.input(0), n.input(1), n.optionalInput(2));
  });
  table.add("GroupedMatMul", importGroupedMatMul);
  table.add("MatMul", [](Node &n, GraphBuilder &b) {
    return b.matmul(n.input(0), n.input(1));
  });
}
} // namespace ingot
