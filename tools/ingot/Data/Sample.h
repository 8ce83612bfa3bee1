//===- Sample.h - Inputs made up for a model --------------------*- C++ -*-===//

#ifndef INGOT_TOOLS_INGOT_DATA_SAMPLE_H
#define INGOT_TOOLS_INGOT_DATA_SAMPLE_H

#include "compiler/Import/Import.h"
#include "tools/ingot/Data/DataSet.h"

namespace ingot {

/// A size for each of the model's dimensions: that of a given input, or else
/// the upper end of its `--dim`. Empty where neither says.
Expected<std::vector<std::optional<int64_t>>>
getRequestedSizes(const ingot_model &model, const PortValues &given,
                  ArrayRef<ImportOptions::DimBounds> bounds);

/// Fills in the tensors that are missing: floats at random within (-1, 1), and
/// integers all `integer`, since most are indices or masks.
Error addSampleInputs(const ingot_model &model, ArrayRef<int64_t> sizes,
                      int64_t integer, PortValues &inputs);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_DATA_SAMPLE_H
