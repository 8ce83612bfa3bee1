//===- Compare.h - Results against expected ones ----------------*- C++ -*-===//

#ifndef INGOT_TOOLS_INGOT_DATA_COMPARE_H
#define INGOT_TOOLS_INGOT_DATA_COMPARE_H

#include "tools/ingot/Data/Array.h"

namespace ingot {

/// A float passes if `|got - want| <= absolute + relative * |want|`, and an
/// integer if `|got - want| <= absolute`. NaNs and infinities must match.
struct Tolerance {
  double relative = 1e-3, absolute = 1e-5;
};

struct Comparison {
  /// Empty if the values agree.
  std::string difference;
  double largestError = 0;
};

Comparison compare(const PortData &got, const PortData &want,
                   Tolerance tolerance);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_DATA_COMPARE_H
