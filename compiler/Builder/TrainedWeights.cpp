//===- TrainedWeights.cpp - Weights whose sums round anyway ---------------===//

#include "compiler/Builder/TrainedWeights.h"

#include <cmath>

using namespace ingot;
using namespace ingot::graph;

namespace {
/// Float weights as a matrix, with a column for each index of the last axis.
class Matrix {
public:
  explicit Matrix(ConstantOp weights)
      : columns(getShape(weights).back().getConstantTerm()),
        rows(weights.getType().getCount().getConstantTerm() /
             std::max<int64_t>(columns, 1)),
        isDouble(getDType(weights) == DType::F64),
        bytes(weights.getBlob()->read()) {}

  double getMagnitude(int64_t row, int64_t column) const {
    int64_t index = row * columns + column;
    return std::abs(isDouble ? load<double>(index) : load<float>(index));
  }

  const int64_t columns, rows;

private:
  template <class T>
  T load(int64_t index) const {
    T value;
    std::memcpy(&value, &bytes.data[index * sizeof(T)], sizeof(T));
    return value;
  }

  bool isDouble;
  Bytes bytes;
};
} // namespace

/// The largest power of two that divides a positive number.
static double getUnit(double magnitude) {
  int exponent = 0;
  auto digits =
      static_cast<uint64_t>(std::ldexp(std::frexp(magnitude, &exponent), 53));
  return std::ldexp(1.0, exponent - 53 + llvm::countr_zero(digits));
}

static bool looksDesigned(const Matrix &matrix, int64_t column) {
  // Half the digits of a float32, which leaves the rest to the inputs.
  constexpr double mostUnits = 0x1p12;
  double least = HUGE_VAL, most = 0, unit = HUGE_VAL;
  for (int64_t row : llvm::seq(matrix.rows)) {
    double magnitude = matrix.getMagnitude(row, column);
    if (magnitude == 0)
      continue;
    least = std::min(least, magnitude);
    most = std::max(most, magnitude);
    unit = std::min(unit, getUnit(magnitude));
    if (least < most && most > unit * mostUnits)
      return false;
  }
  // Training can leave a column with nothing but the dregs of an underflow.
  return most > 0x1p-100;
}

bool ingot::looksTrained(ConstantOp weights) {
  if (!weights.hasData())
    return false;
  Matrix matrix(weights);
  for (int64_t row : llvm::seq(matrix.rows))
    for (int64_t column : llvm::seq(matrix.columns))
      if (!std::isfinite(matrix.getMagnitude(row, column)))
        return false;
  return llvm::none_of(llvm::seq(matrix.columns), [&](int64_t column) {
    return looksDesigned(matrix, column);
  });
}

bool ingot::isSparse(ConstantOp weights) {
  Matrix matrix(weights);
  // All the taps of one input channel count as one row.
  int64_t channels = getShape(weights).drop_back().back().getConstantTerm();
  llvm::BitVector usedChannels(channels), usedColumns(matrix.columns);
  size_t used = 0;
  for (int64_t row : llvm::seq(matrix.rows))
    for (int64_t column : llvm::seq(matrix.columns))
      if (matrix.getMagnitude(row, column) != 0) {
        usedChannels.set(row % channels);
        usedColumns.set(column);
        ++used;
      }
  size_t room =
      matrix.rows / channels * usedChannels.count() * usedColumns.count();
  return used < room - room / 16;
}
