//===- Compare.cpp - Results against expected ones ------------------------===//

#include "tools/ingot/Data/Compare.h"

#include "tools/ingot/Text.h"
#include "llvm/ADT/APSInt.h"

#include <cmath>

using namespace ingot;

static double getError(const Array &got, const Array &want, size_t index) {
  if (want.type == DType::String)
    return got.strings[index] == want.strings[index] ? 0 : INFINITY;
  if (!isFloat(want.type))
    return (got.getInteger(index) - want.getInteger(index))
        .abs()
        .roundToDouble();
  double a = got.getReal(index), b = want.getReal(index);
  if (a == b || (std::isnan(a) && std::isnan(b)))
    return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : INFINITY;
}

static std::string formatPosition(ArrayRef<int64_t> shape, int64_t index) {
  std::vector<int64_t> position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    position[axis] = index % shape[axis];
  return formatShape(position);
}

static Comparison compareArrays(const Array &got, const Array &want,
                                Tolerance tolerance) {
  if (got.type != want.type || got.shape != want.shape)
    return {"got " + got.describe() + ", expected " + want.describe()};

  Comparison result;
  size_t wrong = 0, worst = 0;
  double worstError = 0;
  for (size_t i = 0, count = want.size(); i < count; ++i) {
    double error = getError(got, want, i);
    if (error == 0)
      continue;
    result.largestError = std::max(result.largestError, error);
    double allowed = tolerance.absolute;
    if (isFloat(want.type))
      allowed += tolerance.relative * std::abs(want.getReal(i));
    if (std::isfinite(error) && error <= allowed)
      continue;
    ++wrong;
    if (error > worstError) {
      worstError = error;
      worst = i;
    }
  }
  if (wrong > 0)
    result.difference = llvm::formatv(
        "{0} of {1} elements differ; the worst, at {2}, is {3} and should be "
        "{4}",
        wrong, want.size(), formatPosition(want.shape, int64_t(worst)),
        got.format(worst, 9), want.format(worst, 9));
  return result;
}

Comparison ingot::compare(const PortData &got, const PortData &want,
                          Tolerance tolerance) {
  if (got.kind != want.kind || got.arrays.size() != want.arrays.size())
    return {"got " + got.describe() + ", expected " + want.describe()};
  double largestError = 0;
  for (auto [index, a, b] : llvm::enumerate(got.arrays, want.arrays)) {
    Comparison item = compareArrays(a, b, tolerance);
    if (!item.difference.empty()) {
      if (got.kind == INGOT_SEQUENCE)
        item.difference.insert(0, "item " + std::to_string(index) + ": ");
      return item;
    }
    largestError = std::max(largestError, item.largestError);
  }
  return {"", largestError};
}
