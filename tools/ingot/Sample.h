//===- Sample.h - Inputs made up for a model --------------------*- C++ -*-===//

#ifndef INGOT_TOOLS_INGOT_SAMPLE_H
#define INGOT_TOOLS_INGOT_SAMPLE_H

#include "tools/ingot/Session.h"

namespace ingot {

/// An entry for each of the model's dimensions.
using DimSizes = std::vector<int64_t>;
using RequestedSizes = std::vector<std::optional<int64_t>>;

/// The size that a given input has, or else the upper end of a `--dim`.
Expected<RequestedSizes>
getRequestedSizes(const ingot_model &model, const PortValues &given,
                  ArrayRef<ImportOptions::DimBounds> bounds);

/// What is requested, and the nearest to 1 that is allowed for the rest.
DimSizes getSmallestSizes(const ingot_model &model,
                          const RequestedSizes &requested);

bool isValid(const ingot_model &model, const DimSizes &sizes);

/// Looks for up to `count` different choices that the model accepts, with small
/// sizes first. It finds the same ones every time.
std::vector<DimSizes> findValidSizes(const ingot_model &model,
                                     const RequestedSizes &requested,
                                     size_t count);

/// Completes `given` with tensors on which the model runs, and leaves the
/// session with the results. Floats are random within (-1, 1). Integers, which
/// are mostly indices or masks, vary as far as the model allows.
Expected<std::vector<PortData>>
runOnSample(Session &session, const PortValues &given, const DimSizes &sizes);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_SAMPLE_H
