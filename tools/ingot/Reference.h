//===- Reference.h - onnxruntime's results, by way of Python ----*- C++ -*-===//

#ifndef INGOT_TOOLS_INGOT_REFERENCE_H
#define INGOT_TOOLS_INGOT_REFERENCE_H

#include "tools/ingot/Data/Compare.h"
#include "tools/ingot/Session.h"

namespace ingot {

/// What the ONNX file at `path` gives for the outputs of `model`.
Expected<PortValues> computeReference(StringRef path, const ingot_model &model,
                                      ArrayRef<PortData> inputs);

/// Compiles the model again with every tensor as an output. The error names the
/// first that differs from onnxruntime's.
Error findFirstDeparture(SessionOptions options, const ingot_model &model,
                         ArrayRef<PortData> inputs, Tolerance tolerance);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_REFERENCE_H
