//===- SignalWindows.cpp - Window functions and mel filters ---------------===//

#include "compiler/Import/Operators/Support.h"

#include <numbers>

using namespace ingot;

static Dim getCount(Node &n, size_t index, StringRef what) {
  Dim count = bindSingle(n.input(index), what);
  n.getBuilder().require(ge(count, 0),
                         Message() << "has " << count << " as " << what);
  return count;
}

/// Coefficient k weighs the cosine that makes k turns over the window.
static void importCosineSum(Node &n, ArrayRef<double> coefficients) {
  GraphBuilder &b = n.getBuilder();
  Dim size = getCount(n, 0, "a size");
  Expr turns = b.iota(DType::F64, size, 0);
  turns = turns / (n.getFlag("periodic") ? size : size - 1);
  Expr y = b.like(turns, coefficients[0]);
  for (size_t k = 1; k < coefficients.size(); ++k) {
    double frequency = 2 * std::numbers::pi * static_cast<double>(k);
    y = y + apply(Fn::Cos, turns * frequency) * coefficients[k];
  }
  n.setResult(0, y, n.getDType("output_datatype"));
}

static void importHammingWindow(Node &n, GraphBuilder &) {
  if (n.getOpset() < 29)
    return importCosineSum(n, {25.0 / 46, -21.0 / 46});
  importCosineSum(n, {n.getFloat("alpha", 0.54), -n.getFloat("beta", 0.46)});
}

static void importMelWeightMatrix(Node &n, GraphBuilder &b) {
  Dim filters = getCount(n, 0, "a number of mel bins");
  Dim length = getCount(n, 1, "a length");
  auto getReal = [&](size_t index, StringRef what) {
    return b.cast(requireSingle(n.input(index), what), DType::F64);
  };
  // The mel scale, but for a factor that cancels.
  auto getPitch = [&](size_t index) {
    return apply(Fn::Log1p, getReal(index, "a frequency") / 700.0);
  };
  Expr rate = getReal(2, "a sample rate"), lowest = getPitch(3);
  Expr step = (getPitch(4) - lowest) / (filters + 2);
  Expr hertz =
      apply(Fn::ExpM1, b.iota(DType::F64, filters + 2, 0) * step + lowest) *
      700.0;
  Expr edges = apply(Fn::Floor, hertz * (length + 1) / rate);

  // Each filter is a triangle over three edges, whose sides may have no width.
  auto getEdge = [&](int64_t i) {
    return b.slice(edges, 0, b.dim(i), filters);
  };
  Expr left = getEdge(0), peak = getEdge(1), right = getEdge(2);
  Expr bin = b.iota(DType::F64, {floorDiv(length, 2) + 1, b.dim(1)}, 0);
  Expr foot = select(lt(bin, peak), left, right);
  Expr offset = bin - foot;
  Expr slope = select(eq(foot, peak), 0.0, max(offset / (peak - foot), 0.0));
  n.setResult(0, select(eq(bin, peak), 1.0, slope),
              n.getDType("output_datatype"));
}

namespace ingot {
void addSignalWindowsOperators(OperatorTable &table) {
  auto add = [&](StringRef name, const SmallVector<double> &coefficients) {
    auto build = [coefficients](Node &n, GraphBuilder &) {
      importCosineSum(n, coefficients);
    };
    table.add(name, build).sizedBy({0}).scalar();
  };
  add("BlackmanWindow", {0.42, -0.5, 0.08});
  table.add("HammingWindow", importHammingWindow).sizedBy({0}).scalar();
  add("HannWindow", {0.5, -0.5});
  table.add("MelWeightMatrix", importMelWeightMatrix).sizedBy({0, 1}).scalar();
}
} // namespace ingot
