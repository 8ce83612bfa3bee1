//===- Report.h - What `ingot inspect` finds out ----------------*- C++ -*-===//

#ifndef INGOT_TOOLS_INGOT_INSPECT_REPORT_H
#define INGOT_TOOLS_INGOT_INSPECT_REPORT_H

#include "compiler/Conditions/Diagnose.h"

namespace ingot {

struct ReportedCondition {
  Cond cond;
  /// `Reshape '/m/Reshape_1'`, and what it does.
  std::string node, action;
};

/// An amount that depends on the dimensions. Any part may be unknown.
struct Cost {
  Dim formula;
  /// Whether the formula is the amount itself, and not a bound on it.
  bool isExact = true;
  /// A polynomial that is never below `formula`, for where that is long.
  Dim outline;
  /// At one thread: the amount if all dimensions are fixed, and the most that
  /// it can be if they are bounded.
  std::optional<int64_t> value, most;
};

struct Report {
  Signature signature;
  std::vector<UnsupportedOperator> unsupported;
  std::vector<NamedTensor> tensors;
  std::vector<ImportOptions::StatePattern> stateHints;

  /// If not, the model has an error, and what follows is missing.
  bool isComplete = false;
  std::vector<ReportedCondition> conditions, limits, deferred;
  std::vector<ShapeWarning> warnings;
  /// Small sizes that meet the conditions, one for each dimension.
  std::optional<SmallVector<int64_t>> example;
  /// Null, or the inputs for which the library has a faster version.
  Cond fastFor;
  int64_t weightBytes = 0;
  Cost workspace, flops;
  /// Whether a run may need the context's allocator.
  bool allocates = false;
  /// Empty if the model has no mask. The second names what needs every token.
  std::optional<bool> skipsPadding;
  std::string needsPadding;
  /// The nodes of quantised products that no integer kernel takes.
  std::vector<std::string> floatProducts, loopProducts;
};

/// Errors in the model go to the context as diagnostics.
Report makeReport(StringRef path, const ImportOptions &options,
                  MLIRContext &context);

void printText(raw_ostream &os, const Report &report, bool withTensors);
void printJson(raw_ostream &os, const Report &report);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_INSPECT_REPORT_H
